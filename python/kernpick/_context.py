from __future__ import annotations

import ctypes
import os
import weakref
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _c

if TYPE_CHECKING:
    import pyopencl

Option = str | float | os.PathLike[str] | Sequence[str] | None


class Progress(NamedTuple):
    """A search is about to try candidate `done` of `total`. At the total, this is its pick."""

    problem: str
    candidate: str
    done: int
    total: int


def _set_progress(settings: ctypes.c_void_p, on_progress: Callable[[Progress], object]) -> object:
    def tell(_user: object, problem: bytes, candidate: bytes, done: int, total: int) -> None:
        on_progress(Progress(problem.decode(), candidate.decode(), done, total))

    callback = _c.OnProgress(tell)
    _c.options_set_progress(settings, callback, None)
    return callback


def _set_allocator(settings: ctypes.c_void_p, allocator: Callable[[int], Any]) -> object:
    lent = {}  # PyOpenCL gives a buffer back when its last reference goes

    def allocate(_user: object, _context: object, size: int, _offset: object) -> int | None:
        try:
            buffer = allocator(size)
            lent[buffer.int_ptr] = buffer
        except Exception:  # the search takes any failure to mean that there is no room
            return None
        return int(buffer.int_ptr)

    def release(_user: object, mem: int, _offset: int) -> None:
        del lent[mem]

    callbacks = _c.Allocate(allocate), _c.Release(release)
    _c.options_set_allocator(settings, *callbacks, None)
    return callbacks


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
    are in seconds, and None turns one off. An allocator takes bytes and gives a PyOpenCL buffer, as
    a MemoryPool does.
    """

    def __init__(
        self,
        queue: pyopencl.CommandQueue | None = None,
        *,
        allocator: Callable[[int], Any] | None = None,
        on_progress: Callable[[Progress], object] | None = None,
        **options: Option,
    ) -> None:
        self._events_behind: dict[int, object] = {}  # by id
        self._same_queue: object = None  # comparing queues is slow, so one that is ours is kept
        settings = _c.handle_from(_c.options_create)
        try:
            for name, value in options.items():
                if value is not None or name in ("zero_time", "budget"):
                    _c.options_set(settings, _c.encoded(name), _c.encoded(_text_of(value)))
            self._callbacks = [
                allocator and _set_allocator(settings, allocator),
                on_progress and _set_progress(settings, on_progress),
            ]
            given = None if queue is None else queue.int_ptr
            self._handle = _c.handle_from(_c.context_create, given, settings)
        finally:
            _c.options_destroy(settings)
        self._destroy_with(self, _c.context_destroy, self._handle)

    def _destroy_with(self, owner: object, destroy: Callable[[Any], None], handle: object) -> None:
        """The library may call back until the last of its handles is gone."""
        weakref.finalize(owner, lambda _callbacks: destroy(handle), self._callbacks)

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
