"""What tuning costs and how well it picks, each figure from a process of its own."""

import statistics
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from caches import json_from
from tables import Table

Times = dict[str, float]  # of one problem's candidates, all from one report


@dataclass(frozen=True)
class Pick:
    name: str
    candidate: str
    by_zero_time: bool
    problem: str = ""


@dataclass(frozen=True)
class Start:
    device: str
    context_seconds: float
    ready_seconds: float  # the context's included
    programs_compiled: int
    programs_loaded: int
    candidates_tried: int
    picks: list[Pick]


class Trials:
    """Runs kernpick_startup. Starts that name the same caches share them; a new name is cold."""

    def __init__(self, command: list[str], folder: Path) -> None:
        self.command = command
        self.folder = folder

    def run(self, caches: str, *flags: str) -> Any:
        program, *arguments = self.command
        return json_from([program, *flags, *arguments], self.folder / caches)

    def start(self, caches: str, *flags: str) -> Start:
        output = self.run(caches, *flags)
        return Start(**output | {"picks": [Pick(**pick) for pick in output["picks"]]})

    @cached_property
    def cold(self) -> Start:
        return self.start("default")

    @cached_property
    def times(self) -> list[Times]:
        return list(self.run("default", "--candidates"))


def slowdowns(start: Start, reports: list[Times]) -> list[tuple[float, Pick]]:
    """Each pick's time over that of the best candidate in the same report."""
    for pick, times in zip(start.picks, reports, strict=True):
        if pick.candidate not in times:
            raise ValueError(f"{pick.name}: the pick, {pick.candidate}, was not timed")
    return [
        (times[pick.candidate] / min(times.values()), pick)
        for pick, times in zip(start.picks, reports, strict=True)
    ]


def mean_slowdown(start: Start, reports: list[Times]) -> float:
    return statistics.geometric_mean(ratio for ratio, _ in slowdowns(start, reports))


def cache_table(cold: Start, warm: Start) -> Table:
    return Table(
        ["caches", "ready, s", "of which context", "compiled", "loaded", "trials"],
        "<>>>>>",
        [
            [
                name,
                f"{start.ready_seconds:.2f}",
                f"{start.context_seconds:.2f}",
                *map(str, [start.programs_compiled, start.programs_loaded, start.candidates_tried]),
            ]
            for name, start in {"cold": cold, "warm": warm}.items()
        ],
    )


def zero_time_table(starts: dict[str, Start], reports: list[Times]) -> Table:
    """Savings and losses are against the start named "off"."""
    off = starts["off"]
    return Table(
        ["zero time", "ready, s", "saved, s", "trials", "picks by the rule", "speed lost"],
        "<>>>>>",
        [
            [
                name,
                f"{start.ready_seconds:.2f}",
                f"{off.ready_seconds - start.ready_seconds:.2f}",
                str(start.candidates_tried),
                str(sum(pick.by_zero_time for pick in start.picks)),
                f"{1 - mean_slowdown(off, reports) / mean_slowdown(start, reports):.1%}",
            ]
            for name, start in starts.items()
        ],
    )


def picks_table(search: str, start: Start, reports: list[Times]) -> Table:
    worst, pick = max(slowdowns(start, reports), key=lambda each: each[0])
    mean = mean_slowdown(start, reports)
    return Table(
        ["picks' time over the best of", "candidates", "geometric mean", "worst", "at"],
        "<>>><",
        [[search, str(sum(map(len, reports))), f"{mean:.3f}", f"{worst:.2f}", pick.name]],
    )


def cache(trials: Trials) -> Table:
    return cache_table(trials.cold, trials.start("default"))


def zero_time(trials: Trials) -> Table:
    starts = {
        "off": trials.start("off", "--no-zero-time"),
        "default": trials.cold,
        "1 ms": trials.start("1ms", "--zero-time=0.001"),
    }
    return zero_time_table(starts, trials.times)


def picks(trials: Trials) -> Table:
    return picks_table("the standard search", trials.cold, trials.times)


def thorough(trials: Trials) -> Table:
    start = trials.cold
    reports = trials.run("default", "--candidates", "--thorough", "--no-zero-time")
    return picks_table("the thorough search", start, reports)


def planning(trials: Trials) -> Table:
    seconds: dict[str, float] = trials.run("default", "--planning")
    slowest = max(seconds, key=lambda name: seconds[name])
    figures = (statistics.median(seconds.values()), seconds[slowest])
    return Table(
        ["listing and planning", "median, ms", "worst, ms", "at"],
        "<>><",
        [["each problem", *(f"{figure * 1e3:.2f}" for figure in figures), slowest]],
    )


PARTS = {
    "cache": cache,
    "zero-time": zero_time,
    "picks": picks,
    "thorough": thorough,
    "planning": planning,
}
