"""What the tests against PyTorch draw their sizes and values with."""

import random

import torch
import torch.nn.functional as F

ACTIVATIONS = {
    "none": lambda x: x,
    "relu": F.relu,
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
    "elu:0.5": lambda x: F.elu(x, 0.5),
    "leaky_relu": F.leaky_relu,
    "scaled_tanh:2:0.25": lambda x: 2 * torch.tanh(x / 4),
    "gelu": F.gelu,
    "silu": F.silu,
    "gelu_tanh": lambda x: F.gelu(x, approximate="tanh"),
    "relu6": F.relu6,
    "hard_sigmoid": F.hardsigmoid,
    "hard_swish": F.hardswish,
}


def upto(most, least=1):
    return random.randint(least, most)


def pair(most, least=1):
    return upto(most, least), upto(most, least)


def coin():
    return random.random() < 0.5


def values(*shape):
    """Uniform in [-1, 1], and exact in float32."""
    return (2 * torch.rand(shape) - 1).double().requires_grad_()


def single(tensor):
    return (
        tensor.detach()
        .to(torch.float32 if tensor.is_floating_point() else torch.int32)
        .numpy()
        .copy()
    )


def gradients(output, **leaves):
    grad_output = values(*output.shape)
    found = torch.autograd.grad(output, [*leaves.values()], grad_output)
    return grad_output, {"grad_" + name: grad for name, grad in zip(leaves, found, strict=True)}


def rows(longest=300):
    fields = {"batch": upto(9), "size": upto(longest, 8)}
    return fields, values(*fields.values())
