"""ONNX's operators as kernpick's operations. The host only arranges data; it computes no result.

Each takes `run`, the shapes of the node's outputs, its inputs and its attributes, and returns the
leading outputs: those that kernpick has too.
"""

import math
from functools import partial

import numpy as np


class OutOfScope(Exception):
    pass


def require(holds, otherwise):
    if not holds:
        raise OutOfScope(otherwise)


def blank(shape):
    return np.full(shape, np.nan, np.float32)


def spread(array, shape):
    return np.broadcast_to(array, shape).copy()


def plane(sizes, height=1):
    """One axis is an image of one row."""
    require(len(sizes) <= 2, "three spatial axes")
    return (height, *sizes)[-2:]


def geometry(x, window, attributes):
    ones = [1] * len(window)
    stride, dilation = (plane(attributes.get(name, ones)) for name in ("strides", "dilations"))
    reach = np.multiply(np.subtract(plane(window), 1), dilation) + 1
    pads = attributes.get("pads", [0, 0] * len(window))
    before, after = plane(pads[: len(window)], 0), plane(pads[len(window) :], 0)
    return np.array(plane(x.shape[2:])), stride, dilation, reach, np.array(before), np.array(after)


def same_padding(total, attributes):
    less = np.maximum(total, 0) // 2
    more = np.maximum(total, 0) - less
    return (less, more) if attributes["auto_pad"] == b"SAME_UPPER" else (more, less)


def is_same(attributes):
    return attributes.get("auto_pad", b"").startswith(b"SAME")


def convolve(run, op, shape, x, w, b, attributes, **fields):
    y = blank(shape)
    fields |= {"batch": len(x), "in_channels": x.shape[1], "out_channels": shape[1]}
    fields |= {"input": plane(x.shape[2:]), "filter": plane(w.shape[2:]), "bias": b is not None}
    run(op, fields | {"groups": attributes.get("group", 1)}, input=x, weights=w, bias=b, output=y)
    return [y]


def conv(run, shapes, x, w, b=None, **attributes):
    size, stride, dilation, reach, before, after = geometry(x, w.shape[2:], attributes)
    if is_same(attributes):
        before, after = same_padding((-(-size // stride) - 1) * stride + reach - size, attributes)
    require(all(after >= before), "more padding before than after")
    fields = {"padding": [*before], "extra_padding": [*after - before]}
    return convolve(
        run, "conv2d", shapes[0], x, w, b, attributes, stride=stride, dilation=dilation, **fields
    )


def conv_transpose(run, shapes, x, w, b=None, **attributes):
    size, stride, dilation, reach, before, _ = geometry(x, w.shape[2:], attributes)
    whole, wanted = (size - 1) * stride + reach, plane(shapes[0][2:])
    if is_same(attributes):
        before, _ = same_padding(whole - wanted, attributes)
    added = wanted - (whole - 2 * before)
    require(all(added >= 0), "more cut after than before")
    fields = {"padding": [*before], "output_padding": [*added], "stride": stride}
    return convolve(
        run, "conv_transpose2d", shapes[0], x, w, b, attributes, dilation=dilation, **fields
    )


def pool(op, run, shapes, x, **attributes):
    window = attributes.get("kernel_shape", x.shape[2:])
    size, stride, dilation, reach, before, after = geometry(x, window, attributes)
    if is_same(attributes):
        before, after = same_padding((-(-size // stride) - 1) * stride + reach - size, attributes)
    require(op == "max_pool2d" or dilation == (1, 1), "a dilated mean")
    require(all(before == after), "pooling with uneven padding")
    require(all(2 * before <= plane(window)), "padding of more than half the window")
    y = blank(shapes[0])
    fields = {"batch": len(x), "channels": x.shape[1], "input": [*size], "window": plane(window)}
    fields |= {"padding": [*before], "stride": stride, "ceil_mode": attributes.get("ceil_mode", 0)}
    if op == "max_pool2d":
        fields["dilation"] = dilation
    else:
        fields["count_include_pad"] = attributes.get("count_include_pad", 0)
    run(op, fields, input=x, output=y)
    return [y]


def multiply(run, a, b, y, transpose_a=False, transpose_b=False, accumulate=False):
    leading = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    m, k = a.shape[:-3:-1] if transpose_a else a.shape[-2:]
    fields = {"batch": math.prod(leading), "m": m, "n": b.shape[-2 if transpose_b else -1], "k": k}
    fields |= {"transpose_a": transpose_a, "transpose_b": transpose_b}
    a, b = (spread(each, leading + each.shape[-2:]) for each in (a, b))
    run("matmul", fields, a=a, b=b, output=y, accumulate=accumulate)
    return [y]


def matmul(run, shapes, a, b):
    return multiply(run, np.atleast_2d(a), b[:, None] if b.ndim == 1 else b, blank(shapes[0]))


def gemm(run, shapes, a, b, c=None, alpha=1, beta=1, transA=0, transB=0):
    require(alpha == beta == 1, "a product with a scale")
    outputs = shapes[0][-1]
    if transB and not transA and (c is None or c.size == c.shape[-1] == outputs):
        y = blank(shapes[0])
        fields = {"batch": y.size // outputs, "inputs": b.shape[1], "outputs": outputs}
        run("dense", fields | {"bias": c is not None}, input=a, weights=b, bias=c, output=y)
        return [y]
    y = blank(shapes[0]) if c is None else spread(c, shapes[0])
    return multiply(run, a, b, y, transA, transB, accumulate=c is not None)


def activate(activation, run, shapes, x):
    y = blank(shapes[0])
    run("activate", {"batch": 1, "size": x.size, "activation": activation}, input=x, output=y)
    return [y]


def elu(*arguments, alpha=1):
    return activate(f"elu:{alpha}", *arguments)


def leaky_relu(*arguments, alpha=0.01):
    return activate(f"leaky_relu:{alpha}", *arguments)


def gelu(*arguments, approximate=b"none"):
    return activate("gelu" if approximate == b"none" else "gelu_tanh", *arguments)


def swish(*arguments, alpha=1):
    require(alpha == 1, "Swish with a slope")
    return activate("silu", *arguments)


def add(run, shapes, first, *others):
    require(others, "a sum of one tensor")
    y = spread(first, shapes[0])
    for other in others:
        run("add", {"batch": 1, "size": y.size}, a=y, b=spread(other, y.shape), output=y)
    return [y]


def batch_norm(run, shapes, x, w, b, mean, variance, epsilon=1e-5, momentum=0.9, training_mode=0):
    """ONNX's running variance is biased, and PyTorch's is not, so it is left out."""
    y, mean = blank(x.shape), mean.copy()
    fields = {"batch": len(x), "channels": x.shape[1], "input": plane(x.shape[2:])}
    fields |= {"epsilon": epsilon, "momentum": 1 - momentum}
    running = {"running_mean": mean, "running_variance": variance.copy()}
    run(
        "batch_norm",
        fields,
        input=x,
        weights=w,
        bias=b,
        **running,
        output=y,
        training=training_mode,
    )
    return [y, mean][: len(shapes)]


def layer_norm(run, shapes, x, w, b, axis=-1, epsilon=1e-5):
    y, row = blank(x.shape), x.shape[axis:]
    fields = {"batch": math.prod(x.shape[:axis]), "size": math.prod(row), "epsilon": epsilon}
    run("layer_norm", fields, input=x, weights=spread(w, row), bias=spread(b, row), output=y)
    return [y]


def softmax(run, shapes, x, axis=-1):
    y = np.moveaxis(x, axis, -1).copy()
    run("softmax", {"batch": y.size // y.shape[-1], "size": y.shape[-1]}, input=y, output=y)
    return [np.moveaxis(y, -1, axis)]


def cross_entropy(run, shapes, logits, labels, weights=None, reduction=b"mean", ignore_index=-100):
    require(weights is None, "a loss with class weights")
    require(reduction == b"mean", "a loss that is not a mean")
    loss, fields = blank(()), {"batch": labels.size, "classes": logits.shape[1]}
    fields["ignore_index"] = ignore_index
    logits = np.moveaxis(logits, 1, -1).copy()
    run("softmax_cross_entropy", fields, logits=logits, labels=labels.astype(np.int32), loss=loss)
    return [loss]


def dropout(run, shapes, x, ratio=0.5, training_mode=False, seed=0):
    require(not training_mode or ratio == 0, "a mask from NumPy's generator")
    y, fields = blank(x.shape), {"batch": 1, "size": x.size, "probability": float(ratio)}
    run("dropout", fields, input=x, output=y, training=bool(training_mode), seed=seed)
    return [y]


def optimise(run, op, fields, state, rate, tensors):
    copies, count = [each.copy() for each in tensors], len(tensors) // 3
    weights, gradients, states = copies[:count], copies[count:-count], copies[-count:]
    for w, g, s in zip(weights, gradients, states, strict=True):
        run(
            op,
            fields | {"size": w.size},
            grad_weights=g,
            weights=w,
            **{state: s},
            learning_rate=rate,
        )
    return weights + states


def momentum(run, shapes, rate, step, *tensors, alpha, beta, mode, norm_coefficient):
    require(step == 0 or beta == 1, "damped momentum")
    fields = {"momentum": alpha, "weight_decay": norm_coefficient, "nesterov": mode == b"nesterov"}
    return optimise(run, "sgd", fields, "velocity", float(rate), tensors)


def adagrad(run, shapes, rate, step, *tensors, decay_factor, epsilon, norm_coefficient):
    fields = {"epsilon": epsilon, "weight_decay": norm_coefficient}
    rate = float(rate / (1 + step * decay_factor))
    return optimise(run, "adagrad", fields, "sum_of_squares", rate, tensors)


def adam(*arguments, **attributes):
    raise OutOfScope("ONNX's Adam, which corrects its bias otherwise than PyTorch's")


OPERATORS = {
    "Adagrad": adagrad,
    "Adam": adam,
    "AveragePool": partial(pool, "avg_pool2d"),
    "BatchNormalization": batch_norm,
    "Conv": conv,
    "ConvTranspose": conv_transpose,
    "Dropout": dropout,
    "Elu": elu,
    "Gelu": gelu,
    "Gemm": gemm,
    "GlobalAveragePool": partial(pool, "avg_pool2d"),
    "GlobalMaxPool": partial(pool, "max_pool2d"),
    "LayerNormalization": layer_norm,
    "LeakyRelu": leaky_relu,
    "MatMul": matmul,
    "MaxPool": partial(pool, "max_pool2d"),
    "Momentum": momentum,
    "Relu": partial(activate, "relu"),
    "Sigmoid": partial(activate, "sigmoid"),
    "Softmax": softmax,
    "SoftmaxCrossEntropyLoss": cross_entropy,
    "Sum": add,
    "Swish": swish,
    "Tanh": partial(activate, "tanh"),
}
