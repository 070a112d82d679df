"""How soon training starts and reaches its speed, and what new sizes cost, from kernpick_steps."""

import random
import statistics
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from caches import json_from
from layer_list import stored_as
from resnet18 import resnet18_step
from tables import Table

Step = list[str]  # a problem for each call
CLOSE = 1.03  # times the tuned step


@dataclass(frozen=True)
class Pick:
    problem: str
    basis: str
    slowdown: float | None  # of a shared pick, where it was compared with an exact one


@dataclass(frozen=True)
class Run:
    seconds: list[float]  # of each step
    ends: list[float]  # since the start
    tuned_seconds: list[float]  # of each step, once all searches have ended
    picks: list[Pick]


def run_steps(program: str, caches: Path, steps: list[Step], *flags: str) -> Run:
    output = json_from([program, *flags], caches, steps)
    return Run(**output | {"picks": [Pick(**pick) for pick in output["picks"]]})


def first_close_step(run: Run) -> str:
    """When the first of three steps in a row ended that took little longer than a tuned one.
    A single step may just have had no turn."""
    limit = CLOSE * statistics.median(run.tuned_seconds)
    ends = [end for i, end in enumerate(run.ends[:-2]) if max(run.seconds[i : i + 3]) <= limit]
    return f"{ends[0]:.1f}" if ends else f"over {run.ends[-1]:.0f}"


def longest_stall(run: Run) -> str:
    stalls = [seconds - statistics.median(run.tuned_seconds) for seconds in run.seconds[1:]]
    return f"{1e3 * max(stalls):.0f}" if stalls else "-"


def start_table(program: str, networks: dict[str, Step], seconds: float) -> Table:
    """Each network from cold caches: in the background, without it, and then a second time."""
    rows = []
    for name, step in networks.items():
        with tempfile.TemporaryDirectory() as folder:
            flags = ["--beforehand", "--background", f"--train={seconds}", "--tuned=9"]
            turns = run_steps(program, Path(folder, "background"), [step], *flags)
            cold, warm = (run_steps(program, Path(folder), [step], flags[0]) for _ in range(2))
        firsts = [f"{run.ends[0]:.2f}" for run in (cold, warm, turns)]
        rows.append([name, *firsts, first_close_step(turns), longest_stall(turns)])
    header = ["first step, s", "cold", "warm", "background", "within 3% at", "longest stall, ms"]
    return Table(header, "<>>>>>", rows)


def first_calls_table(program: str, problems: Step) -> Table:
    seconds = []
    for flags in ([], ["--background"]):
        with tempfile.TemporaryDirectory() as folder:
            seconds += run_steps(program, Path(folder), [problems], "--beforehand", *flags).ends
    row = ["cold", *(f"{each:.2f}" for each in (*seconds, seconds[1] / seconds[0]))]
    return Table(["first calls, s", "searching at once", "background", "ratio"], "<>>>", [row])


def sizes_rows(run: Run) -> list[list[str]]:
    """The first two steps are those that tune two sizes."""
    first, second = sum(run.seconds[2:]), sum(run.tuned_seconds[2:])
    bases = Counter(pick.basis for pick in run.picks)
    rows = [
        ["first pass, s", f"{first:.2f}"],
        ["second pass, s", f"{second:.2f}"],
        ["first over second", f"{first / second:.2f}"],
        ["problems searched", str(len(run.picks) - bases["shared"])],
        ["problems that share a pick", str(bases["shared"])],
    ]
    if compared := sorted((pick.slowdown, pick.problem) for pick in run.picks if pick.slowdown):
        mean = statistics.geometric_mean(slowdown for slowdown, _ in compared)
        rows.append([f"{len(compared)} shared picks' time over exact ones'", f"{mean:.3f}"])
        rows.append([f"the worst, {compared[-1][1]}", f"{compared[-1][0]:.2f}"])
    return rows


def sizes_table(program: str, batch: int, count: int, element_type: str, layout: str) -> Table:
    draw = random.Random(1)
    images = draw.sample(range(200, 321), 2) + [draw.randint(200, 320) for _ in range(count)]
    steps = [
        [stored_as(problem, element_type, layout) for problem in resnet18_step(batch, image)]
        for image in images
    ]
    with tempfile.TemporaryDirectory() as folder:
        run = run_steps(program, Path(folder), steps, "--beforehand", "--tuned=1", "--compare=60")
    title = f"ResNet-18 at batch {batch}: {count} images' sizes, after {images[0]} and {images[1]}"
    return Table([title, ""], "<>", sizes_rows(run))
