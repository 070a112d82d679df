"""Times layers of ours beside calls of PyTorch, on a CUDA GPU or on the CPU."""

import argparse
import json
import re
import statistics
import timeit
from collections.abc import Callable
from dataclasses import dataclass

import torch
from command import add_storage_flags, base_parser, built, output_of
from tables import Table
from torch_peer import SAMPLES, Timer, configure

Run = Callable[[], torch.Tensor]


@dataclass(frozen=True)
class Case:
    shape: str
    kind: str  # the cases of a kind are summed up together
    problems: list[str]  # whose times add up to ours
    peers: dict[str, Callable[[], Run]]  # each makes its tensors, and returns its call


@dataclass(frozen=True)
class Setting:
    is_cpu: bool
    dtype: torch.dtype
    layout: str

    def uniform(self, *shape: int) -> torch.Tensor:
        values = torch.empty(shape, device="cpu" if self.is_cpu else "cuda").uniform_(-1, 1)
        return values.to(self.dtype)


def peer_seconds(make: Callable[[], Run], is_cpu: bool) -> float:
    if is_cpu:
        return statistics.median(timeit.repeat(make(), number=1, repeat=3 * SAMPLES))
    timer = Timer(0.05)
    with torch.cuda.stream(timer.stream):
        return timer.replay(make())[0]


def tables_of(cases: list[Case], command: list[str], is_cpu: bool) -> list[Table]:
    problems = list(dict.fromkeys(text for case in cases for text in case.problems))
    # A helper that opens the GPU stalls whatever is being timed on it, so they compile first.
    output_of([command[0], "tune", *command[2:], *problems])
    run = json.loads(output_of(command + problems, {"KERNPICK_HELPER": "off"}))
    reports = dict(zip(problems, run["results"], strict=True))
    rows, ratios = [], dict[tuple[str, str], list[float]]()
    for case in cases:
        seconds = sum(reports[text]["seconds"] for text in case.problems)
        cells = [f"{case.shape}/{case.kind}", f"{seconds * 1e6:.1f}"]
        for peer, make in case.peers.items():
            try:
                ratio = peer_seconds(make, is_cpu) / seconds
            except RuntimeError as error:
                print(f"{peer} did not run {cells[0]}: {str(error).splitlines()[0]}")
                cells.append("")
                continue
            ratios.setdefault((case.kind, peer), []).append(ratio)
            cells.append(f"{ratio:.2f}")
        rows.append([*cells, reports[case.problems[-1]]["selected"]])
    peers = list(cases[0].peers)
    means = [
        [*key, str(len(each)), f"{statistics.geometric_mean(each):.2f}", f"{min(each):.2f}"]
        for key, each in ratios.items()
    ]
    return [
        Table(["layer", "us", *peers, "pick"], "<>" + ">" * len(peers) + "<", rows),
        Table(["", "peer", "layers", "geometric mean", "worst"], "<<>>>", means),
    ]


def compare(description: str, examples: str, cases_for: Callable[[Setting], list[Case]]) -> int:
    """A command's whole work. Ratios are the peer's time over ours."""
    parser: argparse.ArgumentParser = base_parser(description, examples)
    parser.add_argument("--filter", default="", type=re.compile, help="to find in a layer's name")
    add_storage_flags(parser)
    flags = parser.parse_args()
    command = [
        built("kernpick", flags),
        "bench",
        "--json",
        f"--type={flags.type}",
        f"--layout={flags.layout}",
    ]
    device = json.loads(output_of([*command, "forward add batch=1 size=1"]))["device"]
    if not device["is_cpu"] and not torch.cuda.is_available():
        raise ValueError(f"PyTorch cannot use {device['name']}")
    configure(flags.type)
    cases = cases_for(Setting(device["is_cpu"], getattr(torch, flags.type), flags.layout))
    cases = [case for case in cases if flags.filter.search(f"{case.shape}/{case.kind}")]
    if not cases:
        raise ValueError(f"no layer matches '{flags.filter.pattern}'")
    tables = (table.text() for table in tables_of(cases, command, device["is_cpu"]))
    print(*tables, f"{device['name']}, {flags.type}, PyTorch {torch.__version__}", sep="\n\n")
    return 0
