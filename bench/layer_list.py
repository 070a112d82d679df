"""The files of suites/models: a network's training step as problems, each with its count."""

import csv
import json
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from pathlib import Path

from command import ROOT

FOLDER = ROOT / "suites" / "models"
HEADER = ["name", "count", "problem"]
LACKING = "lacking.json"


@dataclass
class Layer:
    name: str  # of the first module that has this problem
    count: int  # calls in a step
    problem: str


def stored_as(problem: str, element_type: str, layout: str) -> str:
    """Only the operations on images have a layout."""
    return f"{problem} type={element_type}" + (f" layout={layout}" if " input=" in problem else "")


def write_layers(path: Path, layers: Iterable[Layer]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([HEADER, *map(astuple, layers)])


def read_layers(path: Path) -> list[Layer]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))
    if rows[:1] != [HEADER] or len(rows) == 1:
        raise ValueError(f"{path} must have the header {','.join(HEADER)}, and then layers")
    for line, row in enumerate(rows[1:], start=2):
        if len(row) != len(HEADER) or not row[1].isdecimal():
            raise ValueError(f"{path}, line {line}: expected a name, a count and a problem")
    return [Layer(name, int(count), problem) for name, count, problem in rows[1:]]


def write_lacking(folder: Path, lacking: dict[str, list[str]]) -> None:
    (folder / LACKING).write_text(json.dumps(lacking, indent=2) + "\n", encoding="utf-8")


def read_lacking(folder: Path) -> dict[str, list[str]]:
    """For each list in the folder, its network's layers that the library does not have."""
    path = folder / LACKING
    return dict(json.loads(path.read_bytes())) if path.exists() else {}
