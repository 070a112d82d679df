from __future__ import annotations

import ctypes
import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, cast

import numpy as np

from . import _c
from ._arrays import WHOLE, Array, described, is_array, mark_written, require_fit
from ._context import Context
from ._report import Report, read_report

Field = str | float | Sequence[int] | type[np.generic] | np.dtype[Any]
MOST_KINDS_OF_CALL = 256  # whose checks an operation keeps
_SCALAR = struct.Struct(_c.SCALAR)


def _word_of(name: str, value: Field) -> str:
    if isinstance(value, type | np.dtype):
        value = np.dtype(value).name
    is_size = isinstance(value, Sequence) and not isinstance(value, str)
    word = f"{name}={'x'.join(map(str, cast(Sequence[int], value))) if is_size else value}"
    if len(word.split()) != 1:
        raise _c.Error(f"the field {word!r} has a space in it")
    return word


def _number_of(name: str, value: object) -> tuple[int, float]:
    """As an integer or as a real number, and the other is 0."""
    if type(value) is float:
        return 0, value
    if isinstance(value, WHOLE):
        if not -(2**63) <= int(value) < (2**64 if name == "seed" else 2**63):
            raise _c.Error(f".{name} is {value}, which does not fit in 64 bits")
        return int(value) % 2**64, 0
    if isinstance(value, Real):
        return 0, float(value)
    raise _c.Error(f".{name} is a {type(value).__name__}, and an array or a number is needed")


@dataclass(frozen=True, slots=True)
class _Checked:
    """What calls with the same kinds of arguments have in common."""

    arrays: int
    pack_tensors: Callable[..., bytes]
    numbers: list[str]
    written_on_device: list[str]
    reads: bool


def _packed_numbers(names: Iterable[str], given: Mapping[str, object]) -> bytes:
    return b"".join(
        [_SCALAR.pack(_c.address_of(name), *_number_of(name, given[name])) for name in names]
    )


class Operation:
    """One direction of one layer, on the fastest right kernel, or on the named `candidate`.

    Fields go in the problem text or after it: Operation(context, "forward dense batch=64",
    inputs=256, outputs=150).
    """

    def __init__(
        self, context: Context, problem: str, *, candidate: str | None = None, **fields: Field
    ) -> None:
        text = " ".join([problem, *(_word_of(*each) for each in fields.items())])
        name = None if candidate is None else _c.encoded(candidate)
        self._handle = _c.handle_from(_c.operation_create, context._handle, _c.encoded(text), name)
        context._destroy_with(self, _c.operation_destroy, self._handle)
        self._context = context
        self._has_pick = candidate is not None
        self._final_report: Report | None = None
        self._checked: dict[tuple[object, ...], _Checked] = {}
        self._types: dict[str, str] = {}

    def prepare(self) -> Report:
        """Searches now, so that the first run need not. Ctrl-C stops the search."""
        _c.until_interrupted(_c.operation_prepare_while, self._handle)
        self._has_pick = True
        return self.report()

    def run(self, **arguments: Array | float | None) -> Report:
        """Takes the fields of the C++ Args by name, results included.

        With PyOpenCL arrays alone, it enqueues and returns. With any NumPy array, it waits.
        """
        kinds, places = described(arguments, self._context)
        call = self._checked.get(kinds) or self._check(kinds, arguments)
        scalars = _packed_numbers(call.numbers, arguments) if call.numbers else b""
        # A call with a size of 0 reads nothing, and needs no pick.
        if not self._has_pick and call.reads:
            self.prepare()
        if status := _c.operation_run(
            self._handle, call.pack_tensors(*places), call.arrays, scalars, len(call.numbers)
        ):
            _c.raise_failure(status)
        if call.written_on_device:
            mark_written(call.written_on_device, arguments, self._context)
        return self._final_report or self.report()

    def _check(self, kinds: tuple[object, ...], arguments: Mapping[str, Any]) -> _Checked:
        arrays = {name: value for name, value in arguments.items() if is_array(value)}
        numbers = {
            name: value
            for name, value in arguments.items()
            if value is not None and name not in arrays
        }
        needs = {name: self._info(name, numbers) for name in arrays}
        for name, array in arrays.items():
            require_fit(name, array, self.dtype(name), needs[name], self._info(name, {}))
        if len(self._checked) >= MOST_KINDS_OF_CALL:
            self._checked.clear()
        checked = self._checked[kinds] = _Checked(
            len(arrays),
            struct.Struct(_c.TENSOR * len(arrays)).pack,
            list(numbers),
            [
                name
                for name, array in arrays.items()
                if needs[name].is_written and not isinstance(array, np.ndarray)
            ],
            any(each.bytes and not each.is_written for each in needs.values()),
        )
        return checked

    def size(self, tensor: str, **scalars: float) -> int:
        """The elements that a call with these scalars needs in the named tensor."""
        dtype = self.dtype(tensor)
        element_bytes = 2 if dtype == "bfloat16" else np.dtype(dtype).itemsize
        return int(self._info(tensor, scalars).bytes // element_bytes)

    def dtype(self, tensor: str) -> str:
        """The name of the named tensor's dtype."""
        if tensor not in self._types:
            found = ctypes.c_int()
            _c.operation_tensor_type(self._handle, _c.encoded(tensor), ctypes.byref(found))
            self._types[tensor] = _c.TYPES[found.value]
        return self._types[tensor]

    def report(self) -> Report:
        if self._final_report:
            return self._final_report
        document, text = (
            _c.text_from(_c.operation_report, self._handle, form) for form in (_c.JSON, _c.TEXT)
        )
        report = read_report(document, text)
        if report.selected and report.basis != "provisional":
            self._final_report = report
        return report

    def _info(self, tensor: str, numbers: Mapping[str, object]) -> _c.TensorInfo:
        info = _c.TensorInfo()
        _c.operation_tensor(
            self._handle,
            _c.encoded(tensor),
            _packed_numbers(numbers, numbers),
            len(numbers),
            ctypes.byref(info),
        )
        return info
