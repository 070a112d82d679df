from __future__ import annotations

import ctypes
import weakref
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, cast

import numpy as np

from . import _c
from ._arrays import Array, is_array, mark_written, require_fit, tensor_of
from ._context import Context
from ._report import Report, read_report

Field = str | float | Sequence[int] | type[np.generic] | np.dtype[Any]


def _word_of(name: str, value: Field) -> str:
    if isinstance(value, type | np.dtype):
        value = np.dtype(value).name
    is_size = isinstance(value, Sequence) and not isinstance(value, str)
    word = f"{name}={'x'.join(map(str, cast(Sequence[int], value))) if is_size else value}"
    if len(word.split()) != 1:
        raise _c.Error(f"the field {word!r} has a space in it")
    return word


def _scalar_of(name: str, value: object) -> _c.Scalar:
    if isinstance(value, Integral | np.bool_):
        if not -(2**63) <= int(value) < (2**64 if name == "seed" else 2**63):
            raise _c.Error(f".{name} is {value}, which does not fit in 64 bits")
        return _c.Scalar(name=_c.encoded(name), integer=int(value))
    if isinstance(value, Real):
        return _c.Scalar(name=_c.encoded(name), real=float(value))
    raise _c.Error(f".{name} is a {type(value).__name__}, and an array or a number is needed")


def _scalars_of(given: Mapping[str, object]) -> ctypes.Array[_c.Scalar]:
    return (_c.Scalar * len(given))(*(_scalar_of(*each) for each in given.items()))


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
        weakref.finalize(self, _c.operation_destroy, self._handle)
        self._context = context
        self._has_pick = candidate is not None
        self._final_report: Report | None = None
        self._tuned_infos: dict[str, _c.TensorInfo] = {}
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
        given = {name: value for name, value in arguments.items() if value is not None}
        arrays = {name: cast(Array, given.pop(name)) for name in [*given] if is_array(given[name])}
        scalars = _scalars_of(given)
        needs = {
            name: self._info(name, scalars) if given else self._tuned_info(name) for name in arrays
        }
        for name, array in arrays.items():
            require_fit(name, array, self.dtype(name), needs[name], self._tuned_info(name))

        tensors = [tensor_of(name, array, self._context) for name, array in arrays.items()]
        # A call with a size of 0 reads nothing, and needs no pick.
        if not self._has_pick and any(
            each.bytes and not each.is_written for each in needs.values()
        ):
            self.prepare()
        listed = (_c.Tensor * len(tensors))(*tensors)
        _c.operation_run(self._handle, listed, len(listed), scalars, len(scalars))
        for name, array in arrays.items():
            if needs[name].is_written:
                mark_written(array, self._context)
        return self.report()

    def size(self, tensor: str, **scalars: float) -> int:
        """The elements that a call with these scalars needs in the named tensor."""
        dtype = self.dtype(tensor)
        element_bytes = 2 if dtype == "bfloat16" else np.dtype(dtype).itemsize
        return int(self._info(tensor, _scalars_of(scalars)).bytes // element_bytes)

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

    def _tuned_info(self, tensor: str) -> _c.TensorInfo:
        if tensor not in self._tuned_infos:
            self._tuned_infos[tensor] = self._info(tensor, _scalars_of({}))
        return self._tuned_infos[tensor]

    def _info(self, tensor: str, scalars: ctypes.Array[_c.Scalar]) -> _c.TensorInfo:
        info = _c.TensorInfo()
        _c.operation_tensor(
            self._handle, _c.encoded(tensor), scalars, len(scalars), ctypes.byref(info)
        )
        return info
