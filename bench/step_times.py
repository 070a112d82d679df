"""What bench/models measured: each network's step, by kernpick's layers and by PyTorch."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

# Each of our modes, with the flags of `kernpick tune` that give it.
OUR_MODES = {
    "float32": ["--precision", "float32"],
    "tf32": ["--precision", "tf32"],
    "bfloat16": ["--type", "bfloat16", "--layout", "nhwc"],
}
# Each of PyTorch's, with the mode of ours that comes nearest.
TORCH_MODES = {"float32": "float32", "tf32": "tf32", "bfloat16": "bfloat16", "compiled": "bfloat16"}


@dataclass
class Pick:
    name: str
    count: int
    problem: str
    selected: str
    seconds: float  # of one call
    flops: float
    bytes: float

    @property
    def step_seconds(self) -> float:
        return self.count * self.seconds


@dataclass
class Step:
    seconds: float
    ran: list[str]  # the layout and the implementations


@dataclass
class Model:
    name: str
    lacking: list[str]
    picks: dict[str, list[Pick]] = field(default_factory=dict)  # by mode, if every layer has one
    torch_steps: dict[str, Step] = field(default_factory=dict)  # by mode

    def seconds(self, mode: str) -> float:
        return sum(pick.step_seconds for pick in self.picks[mode])


@dataclass
class StepTimes:
    models: list[Model]
    device: str = ""
    vendor: str = ""
    driver: str = ""
    peer_versions: str = ""
    failures: list[str] = field(default_factory=list)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n", encoding="utf-8")
