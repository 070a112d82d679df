"""NumPy's views as the tensors of the operations on the strided core."""

import numpy as np

TYPES = {name: name for name in ("float32", "float16", "bfloat16", "int32", "int64", "uint8")}
TYPES["bool"] = "boolean"


def memory_of(view):
    """From its first element to its last."""
    span = sum((size - 1) * step for size, step in zip(view.shape, view.strides, strict=True))
    as_bytes = view[(np.newaxis, ...)].view(f"u{view.itemsize}")
    flat = np.lib.stride_tricks.as_strided(as_bytes, [span // view.itemsize + 1], [view.itemsize])
    return flat.view(view.dtype)


def described(**views):
    """The fields of a problem, and the arguments of its call."""
    fields = {}
    for name, view in views.items():
        fields[name] = view.shape or [1]
        fields[name + "_strides"] = [step // view.itemsize for step in view.strides]
        fields[name + "_type"] = TYPES[view.dtype.name]
    return fields, {name: memory_of(view) for name, view in views.items()}
