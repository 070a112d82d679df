"""Runs kernpick_bench and the PyTorch peer, and gathers what they measured."""

import importlib.util
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from results import Results, Row

TORCH_PEERS = {"conv2d": "cudnn", "matmul": "cublas"}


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
    return results


def add_torch_peers(results: Results, named: list[str] | None, duration: float) -> None:
    """Times cuDNN and cuBLAS where they can run. It is a failure if a named one cannot."""
    wanted = [peer for peer in TORCH_PEERS.values() if named is None or peer in named]
    if not wanted:
        return
    if obstacle := torch_obstacle(results):
        if named:
            results.failures.append(f"{' and '.join(wanted)}: {obstacle}")
        return

    import torch_peer

    torch_peer.configure(results.precision)
    results.peer_versions = torch_peer.versions()
    timer = torch_peer.Timer()
    for row in results.rows:
        if (peer := TORCH_PEERS[row.problem.operation]) in wanted:
            show_progress(f"{row.name}/{peer}")
            try:
                # Replays vary so little that half the time is enough.
                row.peer_seconds[peer] = timer.seconds(row.problem, duration / 2)
            except RuntimeError as error:
                results.failures.append(f"{row.name} by {peer}: {error}")
    show_progress("")


def torch_obstacle(results: Results) -> str | None:
    if "NVIDIA" not in results.vendor:
        return f"{results.device} is no NVIDIA device"
    if importlib.util.find_spec("torch") is None:
        return "PyTorch is not installed"

    import torch_peer

    return None if torch_peer.available() else "PyTorch finds no CUDA device"
