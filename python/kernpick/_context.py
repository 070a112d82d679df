from __future__ import annotations

import ctypes
import os
import weakref
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from . import _c

if TYPE_CHECKING:
    import pyopencl

Option = str | float | os.PathLike[str] | Sequence[str] | None


def _text_of(value: Option) -> str:
    if value is None:
        return "off"
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Sequence) and not isinstance(value, str):
        return ",".join(value)
    return str(value)


class Context:
    """A device and an in-order queue: the given one, or its own on the best device.

    The options are the fields of the C++ Options, such as precision="tf32" or cache="off". Times
    are in seconds, and None turns one off.
    """

    def __init__(self, queue: pyopencl.CommandQueue | None = None, **options: Option) -> None:
        settings = _c.handle_from(_c.options_create)
        try:
            for name, value in options.items():
                if value is not None or name in ("zero_time", "budget"):
                    _c.options_set(settings, _c.encoded(name), _c.encoded(_text_of(value)))
            given = None if queue is None else queue.int_ptr
            self._handle = _c.handle_from(_c.context_create, given, settings)
        finally:
            _c.options_destroy(settings)
        weakref.finalize(self, _c.context_destroy, self._handle)

    @cached_property
    def queue(self) -> pyopencl.CommandQueue:
        """For making PyOpenCL arrays that this context's operations can use."""
        import pyopencl

        return pyopencl.CommandQueue.from_int_ptr(_c.context_queue(self._handle))

    def finish(self) -> None:
        """Waits for the queue. Raises if an operation has met an index out of range."""
        _c.context_finish(self._handle)

    def export_picks(self) -> str:
        """The picks that this context's operations have made or reused, as JSON."""
        return _c.text_from(_c.context_export_picks, self._handle)

    def import_picks(self, exported: str) -> int:
        """Spares later operations their search. Returns how many picks are for this device."""
        count = ctypes.c_size_t()
        _c.context_import_picks(self._handle, _c.encoded(exported), ctypes.byref(count))
        return count.value

    def wait_for_searches(self) -> None:
        """Finishes the searches that background=True has left pending. Ctrl-C leaves the rest."""
        _c.until_interrupted(_c.context_wait_for_searches, self._handle)
