"""Runs kernpick_bench and the PyTorch peer, and gathers what they measured."""

import functools
import importlib.util
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from peers import PEERS, TORCH_PEERS
from results import Results, Row


def show_progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\033[K{text[:79]}", end="", file=sys.stderr, flush=True)


def run_benchmarks(program: str, arguments: list[str]) -> Results:
    # These would hold OpenBLAS to the kernels of some other processor.
    pinned = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    environment = {name: value for name, value in os.environ.items() if name not in pinned}
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "results.json")
        command = [program, f"--benchmark_out={output}", *arguments]
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as run:
            for line in run.stdout or []:
                show_progress(line.partition("/min_time")[0].strip())
        show_progress("")
        # After a problem that failed, the program goes on with the others and then exits with 1.
        if run.returncode not in (0, 1) or not output.exists():
            raise ValueError(f"{program} stopped with status {run.returncode}")
        return parse_benchmarks(json.loads(output.read_bytes()))


def parse_benchmarks(output: dict[str, Any]) -> Results:
    """From Google Benchmark's JSON, in which each problem's own runs precede its peers'."""
    context = output["context"]
    results = Results(
        **{key: context[key] for key in ("device", "vendor", "driver", "precision", "search")},
        memory_bytes_per_second=float(context.get("memory_bytes_per_second", 0)),
        layout=context.get("layout", "nchw"),
        disabled=os.environ.get("KERNPICK_DISABLE", ""),
    )
    repetitions: dict[int, list[dict[str, Any]]] = {}
    for run in output["benchmarks"]:
        if run["run_type"] == "iteration":
            repetitions.setdefault(run["family_index"], []).append(run)

    for runs in repetitions.values():
        last = runs[-1]
        name, _, contender = last["run_name"].rpartition("/min_time")[0].rpartition("/")
        if last.get("error_occurred"):
            results.failures.append(f"{name} by {contender}: {last['error_message']}")
            continue
        seconds = statistics.median(run["real_time"] for run in runs) / 1e6
        if contender == "kernpick":
            text, _, pick = last["label"].partition("; ")
            sizes = int(last["scratch_bytes"]), int(last["tensor_bytes"])
            results.rows.append(Row(name, text, seconds, pick, *sizes))
        elif results.rows and results.rows[-1].name == name:
            results.rows[-1].peer_seconds[contender] = seconds
            results.rows[-1].peer_errors[contender] = last["error"]
    return results


def add_torch_peers(results: Results, named: list[str] | None, duration: float) -> None:
    """Times cuDNN and cuBLAS where they can run. It is a failure if a named one cannot."""
    wanted = [peer for peer in TORCH_PEERS if named is None or peer in named]
    if not wanted:
        return
    if obstacle := torch_obstacle(results.device, results.vendor):
        if named:
            results.failures.append(f"{' and '.join(wanted)}: {obstacle}")
        return

    import torch_peer

    results.peer_versions = torch_peer.versions()
    # Replays vary so little that half the time is enough.
    timer = torch_peer.Timer(duration / 2)
    for row in results.rows:
        measure = functools.cache(functools.partial(timer.measure, row.problem))
        for name in wanted:
            peer = PEERS[name]
            if peer.torch_operation != row.problem.operation:
                continue
            show_progress(f"{row.name}/{name}")
            precision = peer.precision or results.precision
            try:
                timings = [measure(precision, layout) for layout in peer.layouts]
            except RuntimeError as error:
                results.failures.append(f"{row.name} by {name}: {error}")
                continue
            fastest = min(timings, key=lambda timing: timing.seconds)
            row.peer_seconds[name], row.peer_errors[name] = fastest.seconds, fastest.error
            if fastest.own_kernels:
                row.own_kernels.append(name)
    show_progress("")


def torch_obstacle(device: str, vendor: str) -> str | None:
    if "NVIDIA" not in vendor:
        return f"{device} is no NVIDIA device"
    if importlib.util.find_spec("torch") is None:
        return "PyTorch is not installed"

    import torch_peer

    return None if torch_peer.available() else "PyTorch finds no CUDA device"
