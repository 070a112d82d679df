"""What a comparison measured, and the figures that follow from it."""

import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path

from peers import PEERS, PRECISIONS
from problem import Problem


@dataclass
class Row:
    name: str  # "shape/direction"
    text: str
    seconds: float
    pick: str = ""
    scratch_bytes: int = 0
    tensor_bytes: int = 0
    peer_seconds: dict[str, float] = field(default_factory=dict)
    peer_errors: dict[str, float] = field(default_factory=dict)  # over sqrt(L) * rms(a) * rms(b)
    own_kernels: list[str] = field(default_factory=list)  # peers in whose place PyTorch ran its own

    @property
    def problem(self) -> Problem:
        return Problem.parse(self.text)

    @property
    def direction(self) -> str:
        return self.name.rpartition("/")[2]

    def ratio(self, peer: str) -> float | None:
        """Above 1, kernpick is the faster."""
        return self.peer_seconds[peer] / self.seconds if peer in self.peer_seconds else None


@dataclass
class Results:
    device: str
    vendor: str = ""
    driver: str = ""
    precision: str = "float32"
    search: str = "standard"
    memory_bytes_per_second: float = 0
    peer_versions: str = ""
    rows: list[Row] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    disabled: str = ""  # families, as in KERNPICK_DISABLE
    layout: str = "nchw"

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n", encoding="utf-8")

    @staticmethod
    def load(path: Path) -> "Results":
        try:
            saved = json.loads(path.read_bytes())
            return Results(**saved | {"rows": [Row(**row) for row in saved["rows"]]})
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{path} holds no results that --json saved: {error!r}") from error

    def setting(self) -> str:
        storage = PRECISIONS[self.precision] + " NHWC" * (self.layout == "nhwc")
        return storage + (f" without {self.disabled}" if self.disabled else "")

    def caption(self) -> str:
        setting = f"{self.device}, driver {self.driver}, {self.setting()}, {self.search} search"
        return ", ".join(filter(None, [setting, self.peer_versions]))

    def by_operation(self) -> dict[str, list[Row]]:
        operations: dict[str, list[Row]] = {}
        for row in self.rows:
            operations.setdefault(row.problem.operation, []).append(row)
        return operations


@dataclass(frozen=True)
class Summary:
    count: int
    mean: float  # geometric
    worst: float
    worst_name: str
    below_half: int


def peers_of(rows: list[Row]) -> list[str]:
    return [peer for peer in PEERS if any(peer in row.peer_seconds for row in rows)]


def run_by(rows: list[Row], peer: str) -> list[Row]:
    """The rows that the peer's library itself ran."""
    return [row for row in rows if peer in row.peer_seconds and peer not in row.own_kernels]


def summarise(rows: list[Row], peer: str) -> Summary | None:
    """Of the ratios to a peer, over those rows that it ran."""
    ratios = [(ratio, row.name) for row in rows if (ratio := row.ratio(peer)) is not None]
    if not ratios:
        return None
    mean = statistics.geometric_mean(ratio for ratio, _ in ratios)
    return Summary(len(ratios), mean, *min(ratios), sum(ratio < 0.5 for ratio, _ in ratios))


def subsets(rows: list[Row]) -> dict[str, list[Row]]:
    """All the rows, then each part that is worth a mean of its own."""
    directions = dict.fromkeys(row.direction for row in rows)
    parts = {each: [row for row in rows if row.direction == each] for each in directions}
    parts["ungrouped"] = [row for row in rows if not row.problem.grouped]
    parts["grouped"] = [row for row in rows if row.problem.grouped]
    return {"all": rows} | {name: part for name, part in parts.items() if 0 < len(part) < len(rows)}
