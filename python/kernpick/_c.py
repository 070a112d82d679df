"""kernpick.h, through ctypes."""

import ctypes
import functools
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_void_p
from importlib.resources import files
from typing import Any

TEXT, JSON = 0, 1
TYPES = ("float32", "float16", "bfloat16", "int32", "int64", "bool", "uint8")  # NumPy's names
CODES = ("bad_input", "out_of_memory", "device_lost", "no_device", "no_candidate", "driver")


class Error(RuntimeError):
    """`code` is bad_input, out_of_memory, device_lost, no_device, no_candidate or driver."""

    def __init__(self, message: str, code: str = "bad_input") -> None:
        super().__init__(message)
        self.code = code


# As `struct` spells kernpick_tensor and kernpick_scalar. Packing them is quicker than ctypes' own.
TENSOR, SCALAR = "PPNP", "PQd"


class TensorInfo(ctypes.Structure):
    _fields_ = [
        ("bytes", c_size_t),
        ("is_written", c_int),
        ("is_int32", c_int),
        ("has_gaps", c_int),
    ]


_FILE = "bin/libkernpick.dll" if sys.platform == "win32" else "libkernpick.so"
_library = ctypes.CDLL(str(files("kernpick") / _FILE))


def _function(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.CFUNCTYPE(result, *arguments)(("kernpick_" + name, _library))


def raise_failure(status: int, *_: object) -> None:
    if status != 0:
        raise Error(last_error().decode(errors="replace"), CODES[status - 1])


def _checked(name: str, *arguments: Any) -> Any:
    function = _function(name, c_int, *arguments)
    function.errcheck = raise_failure
    return function


_out = POINTER(c_void_p)
_tensors = _scalars = (c_char_p, c_size_t)
Allocate = ctypes.CFUNCTYPE(c_void_p, c_void_p, c_void_p, c_size_t, POINTER(c_size_t))
Release = ctypes.CFUNCTYPE(None, c_void_p, c_void_p, c_size_t)
OnProgress = ctypes.CFUNCTYPE(None, c_void_p, c_char_p, c_char_p, c_size_t, c_size_t)
_GoOn = ctypes.CFUNCTYPE(c_int, c_void_p)

last_error = _function("last_error", c_char_p)
text_destroy = _function("text_destroy", None, c_void_p)
options_create = _checked("options_create", _out)
options_destroy = _function("options_destroy", None, c_void_p)
options_set = _checked("options_set", c_void_p, c_char_p, c_char_p)
options_set_allocator = _checked("options_set_allocator", c_void_p, Allocate, Release, c_void_p)
options_set_progress = _checked("options_set_progress", c_void_p, OnProgress, c_void_p)
context_create = _checked("context_create", c_void_p, c_void_p, _out)
context_destroy = _function("context_destroy", None, c_void_p)
context_queue = _function("context_queue", c_void_p, c_void_p)
context_export_picks = _checked("context_export_picks", c_void_p, _out)
context_import_picks = _checked("context_import_picks", c_void_p, c_char_p, POINTER(c_size_t))
context_finish = _checked("context_finish", c_void_p)
context_wait_for_searches = _checked("context_wait_for_searches", c_void_p, _GoOn, c_void_p)
operation_create = _checked("operation_create", c_void_p, c_char_p, c_char_p, _out)
operation_destroy = _function("operation_destroy", None, c_void_p)
operation_prepare_while = _checked("operation_prepare_while", c_void_p, _GoOn, c_void_p)
# Its caller checks the status, which is quicker.
operation_run = _function("operation_run", c_int, c_void_p, *_tensors, *_scalars)
operation_tensor = _checked("operation_tensor", c_void_p, c_char_p, *_scalars, POINTER(TensorInfo))
operation_tensor_type = _checked("operation_tensor_type", c_void_p, c_char_p, POINTER(c_int))
operation_report = _checked("operation_report", c_void_p, c_int, _out)


def encoded(text: str) -> bytes:
    if "\0" in text:
        raise Error(f"{text[:80]!r} has a NUL character, at which C would end it")
    return text.encode(errors="surrogateescape")


_names: list[object] = []  # of arguments, which are few


@functools.cache
def address_of(name: str) -> int:
    """Of its C text, which lasts for good."""
    _names.append(text := ctypes.create_string_buffer(encoded(name)))
    return ctypes.addressof(text)


def until_interrupted(search: Any, handle: c_void_p) -> None:
    """Python handles a signal only between its own instructions, so another thread searches."""
    stopped = threading.Event()
    go_on = _GoOn(lambda _: not stopped.is_set())
    with ThreadPoolExecutor(1) as searcher:
        try:
            searcher.submit(search, handle, go_on, None).result()
        finally:
            stopped.set()


def handle_from(create: Any, *arguments: object) -> c_void_p:
    handle = c_void_p()
    create(*arguments, ctypes.byref(handle))
    return handle


def text_from(give: Any, *arguments: object) -> str:
    text = handle_from(give, *arguments)
    try:
        return ctypes.string_at(text).decode(errors="replace")
    finally:
        text_destroy(text)
