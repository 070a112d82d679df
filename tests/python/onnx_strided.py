"""ONNX's operators on the strided core. The host only makes views; it computes no result.

Each takes `run`, the node's blank outputs, its inputs and its attributes, and fills the outputs.
"""

from functools import partial

import numpy as np
from onnx_operators import require
from views import described


def call(run, op, fields, views, **scalars):
    require(all(min(view.strides, default=0) >= 0 for view in views.values()), "a negative step")
    require(all(view.ndim <= 8 for view in views.values()), "more than eight axes")
    of_views, arguments = described(**views)
    run(op, fields | of_views, **arguments, **scalars)


def pointwise(function, run, outputs, *operands):
    """An operand that is no array is a constant."""
    given = dict(zip("abc", operands, strict=False))
    views = {name: each for name, each in given.items() if isinstance(each, np.ndarray)}
    constants = {name + "_value": each for name, each in given.items() if name not in views}
    fields = {"function": function, "type": "int64"}
    call(run, "pointwise", fields, views | {"output": outputs[0]}, **constants)


def copy(run, output, source):
    if output.size:
        pointwise("copy", run, [output], source)


def chain(function, run, outputs, first, *others):
    copy(run, outputs[0], first)
    for other in others:
        pointwise(function, run, outputs, outputs[0], other)


def mean(run, outputs, *operands):
    chain("add", run, outputs, *operands)
    pointwise("divide", run, outputs, outputs[0], len(operands))


def divide(run, outputs, a, b):
    pointwise("trunc_divide" if a.dtype.kind in "iu" else "divide", run, outputs, a, b)


def mod(run, outputs, a, b, fmod=0):
    pointwise("fmod" if fmod else "remainder", run, outputs, a, b)


def clip(run, outputs, x, low=None, high=None):
    pointwise("clamp", run, outputs, x, x if low is None else low, np.inf if high is None else high)


def is_inf(run, outputs, x, detect_negative=1, detect_positive=1):
    if detect_negative and detect_positive:
        return pointwise("is_inf", run, outputs, x)
    pointwise("equal", run, outputs, x, np.inf if detect_positive else -np.inf)


def bit_shift(run, outputs, a, b, direction):
    pointwise(f"shift_{direction.decode().lower()}", run, outputs, a, b)


def cast(run, outputs, x, like=None, **attributes):
    copy(run, outputs[0], x)


def transpose(run, outputs, x, perm=None):
    copy(run, outputs[0], x.transpose(perm))


def tile(run, outputs, x, repeats):
    interleaved = outputs[0].reshape(np.stack([repeats, x.shape], 1).flatten())
    copy(run, interleaved, np.expand_dims(x, tuple(range(0, 2 * x.ndim, 2))))


def pieces(whole, parts, axis):
    return np.split(whole, np.cumsum([each.shape[axis] for each in parts[:-1]]), axis)


def concat(run, outputs, *parts, axis):
    for piece, part in zip(pieces(outputs[0], parts, axis), parts, strict=True):
        copy(run, piece, part)


def split(run, outputs, x, sizes=None, axis=0, num_outputs=None):
    for output, piece in zip(outputs, pieces(x, outputs, axis), strict=True):
        copy(run, output, piece)


def cut(x, slices, axes):
    by_axis = dict(zip(range(x.ndim) if axes is None else axes % x.ndim, slices, strict=False))
    return x[tuple(by_axis.get(axis, slice(None)) for axis in range(x.ndim))]


def take_slice(run, outputs, x, starts, ends, axes=None, steps=None):
    slices = map(slice, starts, ends, np.ones_like(starts) if steps is None else steps)
    copy(run, outputs[0], cut(x, slices, axes))


def pad(run, outputs, x, pads, value=0, axes=None, mode=b"constant"):
    require(mode == b"constant", "padding that is no constant")
    require(pads.min() >= 0, "negative padding")
    copy(run, outputs[0], value)
    slices = [slice(before, -after or None) for before, after in pads.reshape(2, -1).T]
    copy(run, cut(outputs[0], slices, axes), x)


def constant_of_shape(run, outputs, shape, value):
    copy(run, outputs[0], (value.float_data or value.int32_data)[0])


def reduce(function, run, outputs, x, axes=(), keepdims=1, noop_with_empty_axes=0):
    require(len(axes) or not noop_with_empty_axes, "a reduction over no axes")
    x = np.atleast_1d(x)
    kept = [
        1 if not len(axes) or axis in np.mod(axes, x.ndim) else size
        for axis, size in enumerate(x.shape)
    ]
    fields = {"function": function, "axes": [*axes]}
    call(run, "reduce", fields, {"input": x, "output": outputs[0].reshape(kept)})


def index_of(function, run, outputs, x, axis=0, keepdims=1, select_last_index=0):
    require(not select_last_index, "the last of equal extremes")
    reduce(function, run, outputs, x, [axis])


def scan(function, run, outputs, x, axis, exclusive=0, reverse=0):
    y = outputs[0]
    if exclusive:
        copy(run, y, int(function == "product"))
        later, earlier = [slice(1, None)], [slice(-1)]
        x = cut(x, later if reverse else earlier, axis.reshape(1))
        y = cut(y, earlier if reverse else later, axis.reshape(1))
    fields = {"function": function, "axis": int(axis), "reverse": reverse}
    call(run, "scan", fields, {"input": x, "output": y})


def gather_elements(run, outputs, x, indices, axis=0):
    call(run, "gather", {"axis": axis}, {"input": x, "indices": indices, "output": outputs[0]})


def gather(run, outputs, x, indices, axis=0):
    x = x.reshape(np.prod(x.shape[:axis], dtype=int), x.shape[axis], -1)
    y = outputs[0].reshape(len(x), indices.size, -1)
    gather_elements(run, [y], x, indices.reshape(1, -1, 1), 1)


def scatter(run, outputs, x, indices, updates, axis=0, reduction=b"none"):
    require(reduction in (b"none", b"add"), "a scatter that multiplies or compares")
    copy(run, outputs[0], x)
    fields = {"function": "add" if reduction == b"add" else "copy", "axis": axis}
    call(run, "scatter", fields, {"input": updates, "indices": indices, "output": outputs[0]})


SAME_NAMES = """Abs Acos Acosh Add Asin Asinh Atan Atanh Ceil Cos Cosh Equal Erf Exp Expm1 Floor
    Greater Less Log Log1p Pow Reciprocal Round Sign Sin Sinh Sqrt Tan Where"""
FUNCTIONS = {name: name.lower() for name in SAME_NAMES.split()} | {
    "And": "logical_and",
    "BitwiseAnd": "bitwise_and",
    "BitwiseNot": "bitwise_not",
    "BitwiseOr": "bitwise_or",
    "BitwiseXor": "bitwise_xor",
    "GreaterOrEqual": "greater_equal",
    "Identity": "copy",
    "IsNaN": "is_nan",
    "LessOrEqual": "less_equal",
    "Mul": "multiply",
    "Neg": "negate",
    "Not": "logical_not",
    "Or": "logical_or",
    "Sub": "subtract",
    "Xor": "logical_xor",
}
REDUCTIONS = {
    "ReduceL1": "norm1",
    "ReduceL2": "norm2",
    "ReduceMax": "max",
    "ReduceMean": "mean",
    "ReduceMin": "min",
    "ReduceProd": "product",
    "ReduceSum": "sum",
    "ReduceSumSquare": "sum_of_squares",
}
STRIDED_OPERATORS = {
    **{name: partial(pointwise, function) for name, function in FUNCTIONS.items()},
    **{name: partial(reduce, function) for name, function in REDUCTIONS.items()},
    "ArgMax": partial(index_of, "argmax"),
    "ArgMin": partial(index_of, "argmin"),
    "BitShift": bit_shift,
    "Cast": cast,
    "CastLike": cast,
    "Clip": clip,
    "Concat": concat,
    "ConstantOfShape": constant_of_shape,
    "CumProd": partial(scan, "product"),
    "CumSum": partial(scan, "sum"),
    "Div": divide,
    "Expand": cast,
    "Gather": gather,
    "GatherElements": gather_elements,
    "IsInf": is_inf,
    "Max": partial(chain, "maximum"),
    "Mean": mean,
    "Min": partial(chain, "minimum"),
    "Mod": mod,
    "Pad": pad,
    "Scatter": scatter,
    "ScatterElements": scatter,
    "Slice": take_slice,
    "Split": split,
    "Tile": tile,
    "Transpose": transpose,
}
