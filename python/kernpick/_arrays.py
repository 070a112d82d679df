"""NumPy's and PyOpenCL's arrays as the C interface's tensors. None is ever copied here."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _c
from ._context import Context

if TYPE_CHECKING:
    import pyopencl.array

Array: TypeAlias = "NDArray[Any] | pyopencl.array.Array"
WHOLE = (int, Integral, np.bool_)
MOST_EVENTS = 1024  # that a context remembers


def is_array(value: object) -> bool:
    return isinstance(value, np.ndarray) or hasattr(value, "base_data")


def require_fit(
    name: str, array: Array, dtype: str, needed: _c.TensorInfo, tuned: _c.TensorInfo
) -> None:
    """An array may keep the size that it has in the problem, where a call uses less of it."""
    buffer = getattr(array, "base_data", None)
    if buffer is not None and not isinstance(buffer, sys.modules["pyopencl"].MemoryObjectHolder):
        raise _c.Error(f".{name} is in shared virtual memory, and a buffer is needed")
    if needed.bytes == 0:
        return
    # By name, so that only those who use bfloat16 need ml_dtypes.
    if array.dtype.name != dtype or not array.dtype.isnative:
        raise _c.Error(f".{name} is {array.dtype}, and {dtype} is needed")
    if not array.flags.c_contiguous:
        raise _c.Error(f".{name} is not contiguous in row-major order")
    if needed.is_written and isinstance(array, np.ndarray) and not array.flags.writeable:
        raise _c.Error(f".{name} is read-only, and the call writes it")
    may_be_larger = needed.has_gaps or array.nbytes == tuned.bytes
    if array.nbytes < needed.bytes or (array.nbytes > needed.bytes and not may_be_larger):
        count = needed.bytes // array.dtype.itemsize
        raise _c.Error(f".{name} has shape {array.shape}, and {count} elements are needed")


def _put_behind(event: object, context: Context) -> None:
    """The context's queue is in order, so no later call need wait for this event."""
    if len(context._events_behind) >= MOST_EVENTS:
        context._events_behind.clear()
    context._events_behind[id(event)] = event


def _wait_for(event: object, context: Context) -> None:
    """PyOpenCL's own work on an array may be on any queue."""
    sys.modules["pyopencl"].enqueue_barrier(context.queue, wait_for=[event])
    _put_behind(event, context)


def _require_on_queue(name: str, queue: object, context: Context) -> None:
    if queue is None:
        return
    if queue != context.queue:
        raise _c.Error(f".{name} is on another queue than the context's")
    context._same_queue = queue


def described(arguments: Mapping[str, Any], context: Context) -> tuple[tuple[Any, ...], list[int]]:
    """All of them that the checks depend on, and the fields of a kernpick_tensor for each array.

    Every call comes through here, so it is one loop.
    """
    kinds: list[object] = []
    places: list[int] = []
    for name, value in arguments.items():
        if (buffer := getattr(value, "base_data", value)) is not value:
            if value.queue is not context._same_queue:
                _require_on_queue(name, value.queue, context)
            for event in value.events:
                if id(event) not in context._events_behind:
                    _wait_for(event, context)
            kinds += name, value.dtype, value.shape, value.strides, type(buffer)
            places += _c.address_of(name), getattr(buffer, "int_ptr", 0), value.offset, 0
        elif isinstance(value, np.ndarray):
            kinds += name, value.dtype, value.shape, value.strides, value.flags.writeable
            places += _c.address_of(name), 0, 0, value.ctypes.data
        elif type(value) is float or name in ("seed", "step") or not isinstance(value, WHOLE):
            kinds += name, type(value)
        else:
            kinds += name, value
    return tuple(kinds), places


def mark_written(names: list[str], arrays: Mapping[str, Any], context: Context) -> None:
    """Makes PyOpenCL's later work on those arrays wait for ours, whatever its queue."""
    marker = sys.modules["pyopencl"].enqueue_marker(context.queue)
    _put_behind(marker, context)
    # The marker comes after the events that it replaces. add_event would wait for old ones.
    for name in names:
        arrays[name].events[:] = [marker]
