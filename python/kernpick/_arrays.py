"""NumPy's and PyOpenCL's arrays as the C interface's tensors. None is ever copied here."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _c
from ._context import Context

if TYPE_CHECKING:
    import pyopencl.array

Array: TypeAlias = "NDArray[Any] | pyopencl.array.Array"
MOST_MARKERS = 1024  # that a context knows as its own, and so need not wait for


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


def place_of(name: str, array: Any, context: Context) -> tuple[int, int, int]:
    """Its buffer, its offset and its address on the host."""
    if isinstance(array, np.ndarray):
        return 0, 0, array.ctypes.data
    queue, buffer = array.queue, array.base_data
    if queue is not None and queue is not context._same_queue:
        if queue != context.queue:
            raise _c.Error(f".{name} is on another queue than the context's")
        context._same_queue = queue
    # PyOpenCL's own work on it may be on any queue.
    for event in array.events:
        if id(event) not in context._markers:
            sys.modules["pyopencl"].enqueue_barrier(context.queue, wait_for=array.events)
            break
    return (0, 0, 0) if buffer is None else (buffer.int_ptr, array.offset, 0)


def mark_written(arrays: list[Any], context: Context) -> None:
    """Makes PyOpenCL's later work on its arrays wait for ours, whatever its queue."""
    marker = sys.modules["pyopencl"].enqueue_marker(context.queue)
    if len(context._markers) >= MOST_MARKERS:
        context._markers.clear()
    context._markers[id(marker)] = marker
    # The marker comes after the events that it replaces. add_event would wait for old ones.
    for array in arrays:
        array.events[:] = [marker]
