"""How near each problem of a sweep comes to its peer, or else to the device's limits."""

import csv
import math
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from layers import bytes_moved
from peers import PEERS
from problem import Problem
from results import Row
from tables import Table

SHORT = 10e-6  # below this, a peer that pays for no launch is charged with one
LARGE_BYTES = 64e6
DIRECTION_NAMES = {"backprop_weights": "weights"}


@dataclass(frozen=True)
class Finding:
    problem: str
    pick: str
    seconds: float
    against: str  # a peer, or the limit that binds it
    ratio: float
    bytes: float


def against_peers(row: Row, launch: float) -> Finding:
    """The fastest of them counts."""
    seconds, peer = min((seconds, peer) for peer, seconds in row.peer_seconds.items())
    if seconds < SHORT:
        seconds += launch
    library = "PyTorch" if peer in row.own_kernels else PEERS[peer].library
    return Finding(
        row.text, row.pick, row.seconds, library, seconds / row.seconds, row.tensor_bytes
    )


def against_limits(report: dict[str, Any], limits: dict[str, float]) -> Finding:
    """From the JSON of `kernpick tune`."""
    seconds, limit = max(
        (bytes_moved(report) / limits["memory_bytes_per_second"], "bandwidth"),
        (report["flops"] / limits["flops_per_second"], "arithmetic"),
    )
    if seconds < SHORT:
        seconds += limits["launch_seconds"]
    ratio = seconds / report["seconds"]
    return Finding(
        report["problem"], report["selected"], report["seconds"], limit, ratio, report["bytes"]
    )


def shape_columns(problem: Problem) -> dict[str, int]:
    """As a suite has them."""
    number = problem.number
    if problem.operation == "matmul":
        flags = {f"trans_{operand}": int(problem.flag(f"transpose_{operand}")) for operand in "ab"}
        return {name: number(name) for name in ("batch", "m", "n", "k")} | flags
    columns = {"n": number("batch"), "c": number("in_channels"), "k": number("out_channels")}
    pairs = {
        "input": ("h", "w"),
        "filter": ("r", "s"),
        "padding": ("pad_h", "pad_w"),
        "stride": ("stride_h", "stride_w"),
        "dilation": ("dilation_h", "dilation_w"),
    }
    for field, names in pairs.items():
        columns |= zip(names, problem.size(field), strict=True)
    return columns | {"groups": number("groups")}


def write_suite(path: Path, problems: list[Problem]) -> str:
    """Of one operation. Returns the filter that keeps each shape's own direction."""
    rows = [{"name": f"p{index}", **shape_columns(each)} for index, each in enumerate(problems)]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0].keys())
        writer.writeheader()
        writer.writerows(rows)
    names = (
        f"p{index}/{DIRECTION_NAMES.get(each.direction, each.direction)}"
        for index, each in enumerate(problems)
    )
    return f"^({'|'.join(names)})$"


def index_of(row: Row) -> int:
    """Among the problems that write_suite was given."""
    return int(row.name.removeprefix("p").partition("/")[0])


def distribution_table(findings: list[Finding]) -> Table:
    groups: dict[str, list[float]] = {}
    for each in findings:
        groups.setdefault(each.against, []).append(each.ratio)
        if each.against == "bandwidth" and each.bytes >= LARGE_BYTES:
            groups.setdefault("bandwidth, 64 MB or more", []).append(each.ratio)
    rows = []
    for against, ratios in sorted(groups.items()):
        ratios.sort()
        figures = (
            statistics.geometric_mean(ratios),
            ratios[math.floor(0.05 * len(ratios))],
            ratios[0],
        )
        rows.append([against, str(len(ratios)), *(f"{figure:.2f}" for figure in figures)])
    return Table(["against", "count", "geometric mean", "95% reach", "worst"], "<>>>>", rows)


def worst_lines(findings: list[Finding], count: int) -> list[str]:
    """No table, since a problem's text is to be copied whole."""
    return [
        f"{each.ratio:.2f} of {each.against}, {each.seconds * 1e6:.0f} us by {each.pick}\n"
        f"  {each.problem}"
        for each in sorted(findings, key=lambda each: each.ratio)[:count]
    ]
