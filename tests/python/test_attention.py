"""Every candidate of attention, on seeded random shapes and layouts, against PyTorch in float64."""

import math
import random

import ml_dtypes
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from drawing import coin, upto
from views import memory_of

import kernpick

pytestmark = pytest.mark.usefixtures("seed")


def tensor(shape, dtype, heads_inside):
    """[batch][heads][rows][depth], whatever its order in memory."""
    order = (0, 2, 1, 3) if heads_inside else (0, 1, 2, 3)
    return (2 * torch.rand(shape) - 1).permute(order).numpy().astype(dtype, "C").transpose(order)


def strides(name, array):
    steps = zip(("batch", "head", "row"), array.strides, array.shape, strict=False)
    return {
        f"{name}_strides.{axis}": step // array.itemsize for axis, step, size in steps if size > 1
    }


def exactly(array):
    return torch.from_numpy(array.astype(np.float64))


class Case:
    def __init__(self, dtype, depth, **fields):
        batch, key_heads, queries, keys = upto(3), upto(2), random.choice([1, upto(150)]), upto(150)
        heads = key_heads * upto(3)
        self.fields = {"batch": batch, "heads": heads, "key_heads": key_heads, "type": dtype}
        self.fields |= {"queries": queries, "keys": keys, "depth": depth} | fields
        sizes = {
            "query": (heads, queries),
            "key": (key_heads, keys),
            "value": (key_heads, keys),
            "output": (heads, queries),
        }
        self.arrays = {
            name: tensor((batch, *size, depth), dtype, coin()) for name, size in sizes.items()
        }
        self.arrays["query"] *= dtype(4)
        for name, array in self.arrays.items():
            self.fields |= strides(name, array)
        self.mask, self.scalars = torch.zeros(batch, heads, queries, keys).double(), {}

    def hide(self, hidden):
        self.mask = self.mask.masked_fill(hidden, -math.inf)

    def add_masks(self):
        batch, heads, queries, keys = self.mask.shape
        if coin():
            self.fields["causal"], self.scalars["position"] = True, random.choice([0, upto(keys)])
            self.hide(torch.ones(queries, keys).triu(1 + self.scalars["position"]) > 0)
        if coin():
            lengths = torch.randint(keys + 2, (batch,)) * (torch.arange(batch) != 1)
            self.fields["lengths"], self.arrays["lengths"] = True, lengths.int().numpy()
            self.hide(torch.arange(keys) >= lengths[:, None, None, None])
        if coin():
            shape = [random.choice([1, size]) for size in (batch, heads, queries)]
            mask = tensor((*shape, keys), self.fields["type"], False)
            mask[mask < -0.5] = -math.inf
            self.arrays["mask"] = np.broadcast_to(mask, self.mask.shape)
            self.fields |= {"mask": True} | strides("mask", self.arrays["mask"])
            self.mask = self.mask + exactly(mask)

    def check(self, each_candidate, within, attend):
        leaves = {
            name: exactly(self.arrays[name]).requires_grad_() for name in ("query", "key", "value")
        }
        grad_output = np.copy(self.arrays["output"])
        output = attend(*leaves.values())
        output.backward(exactly(grad_output))
        given = {name: memory_of(each) for name, each in self.arrays.items()} | self.scalars
        given["log_sum_exp"] = np.empty(output.shape[:3], np.float32)
        for operation in each_candidate("forward attention", **self.fields):
            given["output"][:] = math.nan
            report = operation.run(**given)
            message = f"{report.selected}, {report.problem}"
            np.testing.assert_allclose(
                exactly(self.arrays["output"]), output.detach(), 0, within, False, message
            )
        for operation in each_candidate("backward attention", **self.fields):
            found = {name: np.full_like(self.arrays[name], math.nan) for name in leaves}
            results = {"grad_" + name: memory_of(each) for name, each in found.items()}
            report = operation.run(grad_output=memory_of(grad_output), **given, **results)
            for name, leaf in leaves.items():
                message = f"grad_{name} of {report.selected}, {report.problem}"
                size = max(leaf.grad.abs().max(), 1) * math.sqrt(output.shape[2])
                np.testing.assert_allclose(
                    exactly(found[name]), leaf.grad, 0, within * size, False, message
                )


@pytest.mark.parametrize(
    ("dtype", "depths", "within"),
    [
        (np.float32, (1, 32), 1e-5),
        (np.float32, (225, 256), 1e-5),
        (ml_dtypes.bfloat16, (33, 64), 2**-7),
    ],
)
def test_attention(each_candidate, dtype, depths, within):
    scale = {"scale": random.choice([-0.0625, 0.125])} if coin() else {}
    case = Case(dtype, random.randint(*depths), **scale)
    case.add_masks()
    case.check(
        each_candidate,
        within,
        lambda *given: F.scaled_dot_product_attention(*given, case.mask, enable_gqa=True, **scale),
    )


def test_dropout(context, each_candidate):
    """Its mask is not PyTorch's, so that is read off the weights, as the output of unit values."""
    case = Case(np.float32, upto(32), dropout=0.25)
    case.scalars["seed"] = random.getrandbits(64)
    batch, heads, queries, keys = case.mask.shape
    fields = {"batch": batch, "heads": heads, "queries": queries, "keys": keys, "depth": keys}
    value = np.tile(np.eye(keys, dtype=np.float32), (batch, heads, 1, 1))
    weights = np.zeros(case.mask.shape, np.float32)
    reference = kernpick.Operation(
        context, "forward attention dropout=0.25", candidate="reference", **fields
    )
    reference.run(query=weights.copy(), key=value, value=value, output=weights, **case.scalars)
    assert np.mean(weights == 0) == pytest.approx(0.25, abs=2.5 / math.sqrt(weights.size))

    def attend(query, key, value, factors):
        key, value = (each.repeat_interleave(heads // each.shape[1], 1) for each in (key, value))
        return (query @ key.mT / math.sqrt(key.shape[3])).softmax(3) * factors @ value

    case.check(
        each_candidate, 1e-5, lambda *given: attend(*given, torch.from_numpy(weights != 0) / 0.75)
    )
    case.scalars["training"] = False
    case.check(each_candidate, 1e-5, lambda *given: attend(*given, 1))
