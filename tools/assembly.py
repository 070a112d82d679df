"""Reads the assembly that Intel's and AMD's compilers write: a kernel's main loop, what it is made
of, and how near to the peak those instructions let it come."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Loop:
    """One turn of a main loop, with both sides of each branch in it."""

    counts: Counter[str]  # by kind: matrix, multiply-add, vector, local, global, other
    ceiling: float  # the share of the peak that it could reach if nothing ever waited

    @property
    def work(self) -> int:
        return self.counts["matrix"] or self.counts["multiply-add"]

    @property
    def share_of_work(self) -> float:
        return self.work / self.counts.total()

    def __str__(self) -> str:
        kinds = ", ".join(f"{count} {kind}" for kind, count in self.counts.most_common())
        return f"{self.counts.total()} instructions ({kinds}), ceiling {self.ceiling:.0%}"


def busiest(loops: Iterable[Loop]) -> Loop | None:
    """Among loops of equal work the shortest, since a branch leads the usual case there."""
    return max(
        (loop for loop in loops if loop.work),
        key=lambda loop: (loop.counts["matrix"], loop.work, loop.share_of_work),
        default=None,
    )


# Cycles for a wave's matrix instruction, from AMD's matrix instruction calculator.
AMD_MATRIX_CYCLES = {"gfx1100": 32, "gfx1201": 16, "gfx90a": 32, "gfx942": 16}
AMD_FLOAT_MFMA_CYCLES = 32
AMD_LOCAL_BYTES_PER_CYCLE = 128  # of a compute unit


def amd_kind(name: str) -> str:
    if re.match(r"v_(wmma|mfma)", name):
        return "matrix"
    if re.match(r"v_(pk_|dual_)?(fma|fmac|mac|mad)_f32", name):
        return "multiply-add"
    if re.match(r"(global|flat|buffer)_", name):
        return "global"
    return {"v_": "vector", "ds": "local"}.get(name[:2], "other")


def amd_local_bytes(name: str) -> int:
    """For one lane."""
    bits = re.search(r"_[bu](\d+)", name)
    return int(bits[1]) // 8 * (2 if re.search(r"(read|write|_)2", name) else 1) if bits else 0


def amd_loop(names: list[str], device: str) -> Loop:
    """RDNA runs WMMA on its vector unit, so their cycles add up. CDNA runs MFMA beside it, and each
    instruction of either kind takes four cycles to issue. Local memory and the scalar unit work
    beside both; two SIMDs share the first on RDNA, and four on CDNA."""
    counts = Counter(map(amd_kind, names))
    is_rdna = device.startswith("gfx1")
    issue, lanes, simds = (1, 32, 2) if is_rdna else (4, 64, 4)
    matrix = sum(
        AMD_FLOAT_MFMA_CYCLES if "x4f32" in name or "x4_f32" in name else AMD_MATRIX_CYCLES[device]
        for name in names
        if amd_kind(name) == "matrix"
    )
    vector = issue * (counts["vector"] + counts["multiply-add"])
    local = sum(amd_local_bytes(name) for name in names if amd_kind(name) == "local")
    cycles = max(
        matrix + vector if is_rdna else max(matrix, vector + issue * counts["matrix"]),
        local * lanes * simds / AMD_LOCAL_BYTES_PER_CYCLE,
        issue * counts["other"],
    )
    return Loop(counts, (matrix or issue * counts["multiply-add"]) / max(cycles, 1))


def amd_main_loop(assembly: str, device: str) -> Loop | None:
    """LLVM says in a comment which loop each block belongs to."""
    loops: dict[str, list[str]] = {}
    for block in re.split(r"^(?=\.LBB\w+:|; %bb\.\d+:)", assembly, flags=re.MULTILINE):
        heading = re.match(r"\.L(BB\w+):(?:\s*;.*)*?Inner Loop Header", block)
        if header := heading or re.match(r".*in Loop: Header=(\w+)", block):
            names = re.findall(r"^\t([a-z]\w+)", block, flags=re.MULTILINE)
            loops.setdefault(header[1], []).extend(names)
    return busiest(amd_loop(names, device) for names in loops.values())


def intel_kind(instruction: str) -> str:
    if instruction.startswith("dpas"):
        return "matrix"
    if re.match(r"mad +\(\S+\) +\S+:f ", instruction):
        return "multiply-add"
    if re.match(r"send|load|store", instruction):
        return "local" if re.search(r"slm|bti 254", instruction) else "global"
    return "other" if re.match(r"sync|jmpi|goto|join|nop|wait", instruction) else "vector"


def intel_loop(instructions: list[str], device: str) -> Loop:
    """A vector engine issues an instruction a cycle. By the published peaks, a dpas keeps its unit
    busy for 8 cycles on PVC, and for 16 elsewhere."""
    counts = Counter(map(intel_kind, instructions))
    work = (8 if device == "pvc" else 16) * counts["matrix"] or counts["multiply-add"]
    return Loop(counts, work / max(work, counts.total(), 1))


def intel_main_loop(assembly: str, device: str) -> Loop | None:
    """A loop is the blocks from the target of a backward edge to its source."""
    pieces = re.split(r"^// B(\d+):.* Preds:.*Succs:\{(.*)\}", assembly, flags=re.MULTILINE)[1:]
    numbers = [int(number) for number in pieces[::3]]
    instruction = re.compile(r"^(?:\(\S+\))? +([a-z].*)", re.MULTILINE)
    blocks = [instruction.findall(text) for text in pieces[2::3]]
    spans = [
        (first, last)
        for last, successors in enumerate(pieces[1::3])
        for first in (numbers.index(int(each)) for each in re.findall(r"\d+", successors))
        if first <= last
    ]
    return busiest(
        intel_loop([each for block in blocks[first : last + 1] for each in block], device)
        for first, last in spans
    )
