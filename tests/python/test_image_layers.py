"""Resizing, group normalisation and the layers on volumes, as in test_pytorch.py."""

import math
import random

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from drawing import coin, gradients, pair, single, upto, values

pytestmark = pytest.mark.usefixtures("seed")


@pytest.fixture(params=["nchw", "nhwc"])
def layout(request):
    return request.param


def laid_out(layout, tensors):
    return {
        name: (each.movedim(1, -1) if layout == "nhwc" and each.dim() > 2 else each).contiguous()
        for name, each in tensors.items()
    }


def triple(most, least=1):
    return tuple(upto(most, least) for _ in range(3))


def images(size, layout):
    fields = {"batch": upto(3), "channels": upto(19), "input": size, "layout": layout}
    return fields, values(fields["batch"], fields["channels"], *size)


def check_linear(check, op, fields, x, y):
    dy, dx = gradients(y, input=x)
    tensors = [
        laid_out(fields["layout"], each)
        for each in ({"input": x}, {"output": y}, {"grad_output": dy}, dx)
    ]
    check(f"forward {op}", fields, *tensors[:2])
    check(f"backward {op}", fields, *tensors[2:], y[0, 0].numel())


def check_maxima(each_candidate, op, fields, x, y, indices, has_backward=True):
    dy, dx = gradients(y, input=x)
    exact = {"input": x, "output": y, "indices": indices, "grad_output": dy} | dx
    exact = laid_out(fields["layout"], exact)
    for operation in each_candidate(f"forward {op}", **fields):
        found = {
            "output": single(0 * exact["output"]),
            "indices": np.full(exact["indices"].shape, -1),
        }
        report = operation.run(input=single(exact["input"]), **found)
        for name, each in found.items():
            np.testing.assert_array_equal(
                each, exact[name].detach(), f"{name} of {report.selected}"
            )
    for operation in each_candidate(f"backward {op}", **fields) if has_backward else []:
        found = single(exact["input"])
        report = operation.run(
            grad_output=single(exact["grad_output"]),
            indices=exact["indices"].numpy(),
            grad_input=found,
        )
        np.testing.assert_allclose(found, exact["grad_input"], 1e-5, 1e-5, err_msg=report.selected)


@pytest.mark.parametrize("mode", ["nearest", "bilinear"])
def test_resize2d(check, layout, mode):
    fields, x = images(pair(20), layout)
    settings = {"mode": mode} | ({"align_corners": coin()} if mode == "bilinear" else {})
    size = random.choice([pair(40), tuple(2 * each for each in x.shape[2:])])
    y = F.interpolate(x, size, **settings)
    check_linear(check, "resize2d", fields | settings | {"output": size}, x, y)


def test_adaptive_pool2d(check, each_candidate, layout):
    fields, x = images(pair(20), layout)
    size = fields["output"] = pair(9)
    check_linear(check, "adaptive_pool2d", fields, x, F.adaptive_avg_pool2d(x, size))
    tied = (4 * x).round()
    maxima = F.adaptive_max_pool2d(tied, size, return_indices=True)
    check_maxima(each_candidate, "adaptive_pool2d", fields | {"pooling": "max"}, tied, *maxima)


def windows(axes):
    window = tuple(upto(3) for _ in range(axes))
    return window, {
        "stride": tuple(upto(3) for _ in window),
        "padding": tuple(upto(each // 2, 0) for each in window),
        "ceil_mode": coin(),
    }


def test_pool3d(check, each_candidate, layout):
    fields, x = images(triple(9, 5), layout)
    window, shared = windows(3)
    fields |= shared | {"window": window}
    own = {"count_include_pad": coin()}
    check_linear(check, "pool3d", fields | own, x, F.avg_pool3d(x, window, **shared, **own))
    own, tied = {"dilation": triple(2)}, (4 * x).round()
    maxima = F.max_pool3d(tied, window, **shared, **own, return_indices=True)
    check_maxima(each_candidate, "pool3d", fields | own | {"pooling": "max"}, tied, *maxima)


def test_the_indices_of_max_pool2d(each_candidate, layout):
    fields, x = images(pair(20, 5), layout)
    window, shared = windows(2)
    shared["dilation"] = pair(2)
    x = (4 * x).round().masked_fill(x > 0.95, math.nan if window == (1, 1) else math.inf)
    maxima = F.max_pool2d(x, window, **shared, return_indices=True)
    fields |= shared | {"window": window, "indices": True}
    check_maxima(each_candidate, "max_pool2d", fields, x, *maxima, has_backward=False)


def test_group_norm(check, layout):
    groups = upto(5)
    x = values(upto(4), groups * upto(7), upto(random.choice([20, 3000]), 4)) + 2
    fields = dict(
        zip(("batch", "channels", "pixels"), x.shape, strict=True), groups=groups, layout=layout
    )
    weights, bias = values(x.shape[1]), values(x.shape[1])
    y, mean, inverse_std = torch.native_group_norm(x, weights, bias, *x.shape, groups, 1e-5)
    dy, exact = gradients(y, input=x, weights=weights, bias=bias)
    saved, given = (
        {"saved_mean": mean, "saved_inverse_std": inverse_std},
        {"input": x, "weights": weights},
    )
    check(
        "forward group_norm",
        fields,
        laid_out(layout, given | {"bias": bias}),
        laid_out(layout, saved | {"output": y}),
    )
    given |= saved | {"grad_output": dy}
    check(
        "backward group_norm",
        fields,
        laid_out(layout, given),
        laid_out(layout, exact),
        x[:, 0].numel(),
    )


def test_conv3d(check, layout):
    groups, is_plain = random.choice([1, 1, 2]), coin()
    shared = {"padding": triple(2, 0), "groups": groups}
    shared |= {} if is_plain else {"stride": triple(2), "dilation": triple(2)}
    x = values(upto(3), groups * upto(6), *triple(8, 5))
    w = values(groups * upto(6), x.shape[1] // groups, *((3, 3, 3) if is_plain else triple(3)))
    bias = values(len(w))
    fields = {"batch": len(x), "in_channels": x.shape[1], "out_channels": len(w), "bias": True}
    fields |= shared | {"input": tuple(x.shape[2:]), "filter": tuple(w.shape[2:]), "layout": layout}
    y = F.conv3d(x, w, bias, **shared)
    dy, exact = gradients(y, input=x, weights=w, bias=bias)
    all_tensors = laid_out(
        layout, exact | {"input": x, "weights": w, "bias": bias, "output": y, "grad_output": dy}
    )
    for direction, given, results, terms in (
        ("forward", "input weights bias", "output", w[0].numel()),
        ("backward", "grad_output weights", "grad_input", w[:, 0].numel()),
        ("backprop_weights", "grad_output input", "grad_weights grad_bias", y[:, 0].numel()),
    ):
        tensors = (
            {name: all_tensors[name] for name in names.split()} for names in (given, results)
        )
        check(f"{direction} conv3d", fields, *tensors, terms)
