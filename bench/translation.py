"""For a call of PyTorch, the layers of ours that compute the same, as problem texts.

Each function takes its PyTorch function's arguments. It returns None for a form that we lack.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

Texts = list[str] | None
Size = int | Sequence[int]


def field_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Sequence) and not isinstance(value, str):
        return "x".join(map(str, value))
    return str(value)


def describe(operation: str, fields: dict[str, object]) -> str:
    """Leaves out the fields that are None or False."""
    given = {name: each for name, each in fields.items() if each is not None and each is not False}
    return " ".join([operation, *(f"{name}={field_text(each)}" for name, each in given.items())])


def pair(size: Size, default: int | None = None) -> tuple[int, ...] | None:
    both = (size, size) if isinstance(size, int) else tuple(size)
    return None if both == (default, default) else both


def passes(operation: str, fields: dict[str, object], backward: bool = True) -> list[str]:
    text = describe(operation, fields)
    return [f"forward {text}", f"backward {text}"] if backward else [f"forward {text}"]


def weighted(operation: str, fields: dict[str, object], input: Tensor) -> list[str]:
    """A network's first layer needs no gradient of its input."""
    weights = f"backprop_weights {describe(operation, fields)}"
    return [*passes(operation, fields, backward=input.requires_grad), weights]


def samples(input: Tensor) -> dict[str, object]:
    return {"batch": len(input), "size": input.numel() // len(input)}


def images(input: Tensor) -> dict[str, object]:
    return {"batch": len(input), "channels": input.shape[1], "input": input.shape[2:] or None}


def conv2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Size = 1,
    padding: Size | str = 0,
    dilation: Size = 1,
    groups: int = 1,
) -> Texts:
    if isinstance(padding, str):
        return None
    fields: dict[str, object] = {
        "batch": len(input),
        "in_channels": input.shape[1],
        "out_channels": len(weight),
        "input": input.shape[2:],
        "filter": weight.shape[2:],
        "padding": pair(padding, default=0),
        "stride": pair(stride, default=1),
        "dilation": pair(dilation, default=1),
        "groups": groups if groups > 1 else None,
        "bias": bias is not None,
    }
    return weighted("conv2d", fields, input)


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Texts:
    outputs, inputs = weight.shape
    sizes = {"batch": input.numel() // inputs, "inputs": inputs, "outputs": outputs}
    return weighted("dense", {**sizes, "bias": bias is not None}, input)


def addmm(bias: Tensor, input: Tensor, weight: Tensor) -> Texts:
    """GPT-2's dense layers, which store their weights transposed."""
    return linear(input, weight.T, bias) if bias.dim() == 1 else None


def batch_norm(input: Tensor, *_: object, **__: object) -> Texts:
    """The backward pass also gives the weights' gradients, as layer_norm's does."""
    return passes("batch_norm", images(input) | {"saves_statistics": True})


def layer_norm(input: Tensor, normalized_shape: Sequence[int], *_: object, **__: object) -> Texts:
    size = math.prod(normalized_shape)
    return passes(
        "layer_norm", {"batch": input.numel() // size, "size": size, "saves_statistics": True}
    )


def activate(input: Tensor, activation: str) -> Texts:
    return passes("activate", samples(input) | {"activation": activation})


def hardtanh(input: Tensor, min_val: float = -1, max_val: float = 1, **_: object) -> Texts:
    return activate(input, "relu6") if (min_val, max_val) == (0, 6) else None


def gelu(input: Tensor, approximate: str = "none") -> Texts:
    return activate(input, "gelu_tanh" if approximate == "tanh" else "gelu")


def max_pool2d(
    input: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    dilation: Size = 1,
    ceil_mode: bool = False,
    **_: object,
) -> Texts:
    fields = {
        "window": pair(kernel_size),
        "padding": pair(padding, default=0),
        "stride": pair(stride or kernel_size),
        "dilation": pair(dilation, default=1),
        "ceil_mode": ceil_mode,
    }
    return passes("max_pool2d", {**images(input), **fields})


def adaptive_avg_pool2d(input: Tensor, output_size: Size) -> Texts:
    if pair(output_size) != (1, 1):
        return None
    return passes("avg_pool2d", images(input) | {"window": input.shape[2:]})


def dropout(input: Tensor, p: float = 0.5, *_: object, **__: object) -> Texts:
    return passes("dropout", samples(input) | {"probability": p}) if p else []


def add(a: Tensor, b: object) -> Texts:
    alike = isinstance(b, Tensor) and a.shape == b.shape and a.is_contiguous() and b.is_contiguous()
    return passes("add", samples(a)) if alike else None


def cross_entropy(input: Tensor, *_: object, **__: object) -> Texts:
    batch, classes = input.shape
    return passes("softmax_cross_entropy", {"batch": batch, "classes": classes})


def strides(operand: str, tensor: Tensor) -> dict[str, object]:
    """Of [batch][heads][rows][columns], so that a product reads a packed tensor in place."""
    if tensor.is_contiguous():
        return {}
    return {f"{operand}_strides.head": tensor.stride(1), f"{operand}_strides.row": tensor.stride(2)}


def attention_output(query: Tensor) -> Tensor:
    """With each token's heads side by side, as PyTorch's fused kernels write it on a GPU."""
    return query.transpose(1, 2).clone(memory_format=torch.contiguous_format).transpose(1, 2)


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0,
    is_causal: bool = False,
    scale: float | None = None,
) -> Texts:
    if attn_mask is not None or dropout_p or not query.shape == key.shape == value.shape:
        return None
    batch, heads, time, depth = query.shape
    scores = {"batch": batch, "m": time, "n": time, "k": depth, "transpose_b": True, "heads": heads}
    softmax = {"batch": batch * heads, "rows": time, "size": time}
    scaled = {"scale": f"{scale or depth**-0.5:.7g}", "causal": is_causal}
    context = {"batch": batch, "m": time, "n": depth, "k": time, "heads": heads}
    output = strides("output", attention_output(query))
    return [
        *passes("matmul", {**scores, **strides("a", query), **strides("b", key)}),
        *passes("softmax", {**softmax, **scaled}),
        *passes("matmul", {**context, **strides("b", value), **output}),
    ]


TRANSLATIONS: dict[str, Callable[..., Any]] = {
    "adaptive_avg_pool2d": adaptive_avg_pool2d,
    "add": add,
    "add_": add,
    "addmm": addmm,
    "batch_norm": batch_norm,
    "conv2d": conv2d,
    "cross_entropy": cross_entropy,
    "dropout": dropout,
    "gelu": gelu,
    "hardtanh": hardtanh,
    "layer_norm": layer_norm,
    "linear": linear,
    "max_pool2d": max_pool2d,
    "relu": lambda input, **_: activate(input, "relu"),
    "scaled_dot_product_attention": attention,
    "silu": lambda input, **_: activate(input, "silu"),
}
