"""NumPy's and PyOpenCL's arrays as the C interface's tensors. None is ever copied here."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _c
from ._context import Context

if TYPE_CHECKING:
    import pyopencl.array

Array: TypeAlias = "NDArray[Any] | pyopencl.array.Array"


def is_array(value: object) -> bool:
    return isinstance(value, np.ndarray) or hasattr(value, "base_data")


def require_fit(
    name: str, array: Array, dtype: str, needed: _c.TensorInfo, tuned: _c.TensorInfo
) -> None:
    """An array may keep the size that it has in the problem, where a call uses less of it."""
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


def tensor_of(name: str, array: Array, context: Context) -> _c.Tensor:
    if isinstance(array, np.ndarray):
        return _c.Tensor(name=_c.encoded(name), host=array.ctypes.data)

    import pyopencl

    if array.queue is not None and array.queue != context.queue:
        raise _c.Error(f".{name} is on another queue than the context's")
    if array.base_data is None:
        return _c.Tensor(name=_c.encoded(name))
    if not isinstance(array.base_data, pyopencl.MemoryObjectHolder):
        raise _c.Error(f".{name} is in shared virtual memory, and a buffer is needed")
    if array.events:  # PyOpenCL's own work on it, which may be on any queue
        pyopencl.enqueue_barrier(context.queue, wait_for=array.events)
    return _c.Tensor(name=_c.encoded(name), mem=array.base_data.int_ptr, offset=array.offset)


def mark_written(array: Array, context: Context) -> None:
    """Makes PyOpenCL's later work on the array wait for ours, whatever its queue."""
    if not isinstance(array, np.ndarray):
        import pyopencl

        # The marker comes after the events that it replaces. add_event would wait for old ones.
        array.events[:] = [pyopencl.enqueue_marker(context.queue)]
