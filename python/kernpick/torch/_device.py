"""torch.kernpick: what torch.cuda is for CUDA."""

import json
from typing import TypeAlias

import torch
from torch.accelerator import current_device_index as current_device
from torch.accelerator import (
    current_stream,
    empty_cache,
    max_memory_allocated,
    max_memory_reserved,
    memory_allocated,
    memory_reserved,
    memory_stats,
    reset_peak_memory_stats,
    synchronize,
)
from torch.accelerator import set_device_index as set_device

__all__ = [
    "current_device",
    "current_stream",
    "device",
    "device_count",
    "empty_cache",
    "get_device_name",
    "get_rng_state",
    "host_calls",
    "is_available",
    "manual_seed",
    "manual_seed_all",
    "max_memory_allocated",
    "max_memory_reserved",
    "memory_allocated",
    "memory_reserved",
    "memory_stats",
    "report",
    "reset_peak_memory_stats",
    "set_device",
    "set_rng_state",
    "synchronize",
    "wait_for_searches",
]

Which: TypeAlias = torch.device | str | int | None


def _index_of(which: Which) -> int:
    index = which if isinstance(which, int | None) else torch.device(which).index
    return int(current_device() if index is None else index)


def device(which: Which) -> torch.accelerator.device_index:
    """A context in which this device is the current one."""
    return torch.accelerator.device_index(_index_of(which))


def device_count() -> int:
    return int(torch.ops.kernpick.device_count())


def is_available() -> bool:
    return device_count() > 0


def get_device_name(which: Which = None) -> str:
    return str(torch.ops.kernpick.device_name(_index_of(which)))


def wait_for_searches(which: Which = None) -> None:
    """Finishes those in the background. Call it before you measure."""
    torch.ops.kernpick.wait_for_searches(_index_of(which))


def host_calls() -> dict[str, int]:
    """How often each operation has run on the host."""
    return dict(torch.ops.kernpick.host_calls())


def report(which: Which = None) -> str:
    """A line for each layer with its kernel, and one for each operation that ran on the host."""
    wait_for_searches(which)
    lines = [get_device_name(which)]
    for exported in torch.ops.kernpick.picks(_index_of(which)):
        for pick in json.loads(exported)["picks"]:
            lines.append(f"{pick['selected']:28} {pick['basis']:10} {pick['problem']}")
    lines += [f"{'the host':28} {count:<10} {name}" for name, count in host_calls().items()]
    return "\n".join(lines)


def _generator(which: Which) -> torch.Generator:
    return torch.ops.kernpick.default_generator(_index_of(which))


def manual_seed(seed: int) -> None:
    _generator(None).manual_seed(seed)


def manual_seed_all(seed: int) -> None:
    """It lists no devices, so a script may still fork after it has set its seed."""
    for index in range(torch.ops.kernpick.most_devices()):
        _generator(index).manual_seed(seed)


def get_rng_state(device: Which = None) -> torch.Tensor:
    return _generator(device).get_state()


def set_rng_state(new_state: torch.Tensor, device: Which = None) -> None:
    _generator(device).set_state(new_state)


# PyTorch asks for the rest.


def _lazy_init() -> None:
    """Without this, PyTorch takes the device to be unused, and synchronize() does nothing."""


def is_initialized() -> bool:
    return True


def is_bf16_supported() -> bool:
    return True


def get_amp_supported_dtype() -> list[torch.dtype]:
    return [torch.bfloat16, torch.float16]


def _is_in_bad_fork() -> bool:
    return False
