"""Every candidate of a thorough search on data that are not uniform, against PyTorch in float64.

A sum of products is held to 1e-4 * (sqrt(sum of the products' squares) + |exact|), which for
uniform data is the accuracy contract. KERNPICK_TEST_PRECISION=tf32 widens that to 5e-3.
"""

import math
import os

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from drawing import ACTIVATIONS, single

import kernpick

PRECISION = os.environ.get("KERNPICK_TEST_PRECISION", "float32")
ROUNDING = 2.0**-23


def by_channel(x, exponents):
    """Scales each index of the second axis by a power of ten."""
    return x * 10 ** exponents.view(-1, *[1] * (x.dim() - 2))


def extremes(x):
    return by_channel(x, torch.tensor([15.0, -15.0, 0.0]).repeat(x.shape[1])[: x.shape[1]])


KINDS = {
    "positive": torch.abs,
    "constant": lambda x: torch.full_like(x, 0.1),
    "large_mean": lambda x: x + 1000,
    "scales_by_channel": lambda x: by_channel(x, 6 * torch.rand(x.shape[1]) - 3),
    "sparse": lambda x: x.abs() * (torch.rand_like(x) < 0.1),
    "extremes": extremes,
}


@pytest.fixture(params=KINDS)
def draw(request):
    torch.manual_seed(1)

    def values(*shape):
        return KINDS[request.param](2 * torch.rand(shape) - 1).double().requires_grad_()

    return values


@pytest.fixture(scope="module")
def context():
    return kernpick.Context(cache="off", search="thorough", precision=PRECISION)


@pytest.fixture(scope="module")
def check(context):
    def run(problem, families, given, exact, bound, **scalars):
        """`bound(result, family)` is the error allowed in each element."""
        listed = kernpick.Operation(context, problem).report().candidates
        names = [row.name for row in listed if row.outcome != "declined"]
        declined = {*families.split(), "reference"} - {name.split("/")[0] for name in names}
        assert not declined, f"{declined} should accept {problem}"
        for name in names:
            arrays = {key: np.full(each.shape, np.nan, np.float32) for key, each in exact.items()}
            arrays |= {key: single(each) for key, each in given.items()}
            kernpick.Operation(context, problem, candidate=name).run(**arrays, **scalars)
            for key, wanted in exact.items():
                found = torch.from_numpy(arrays[key]).double()
                allowed = bound(key, name.split("/")[0]) + 2.0**-126 + torch.zeros_like(wanted)
                right = (found - wanted).abs() <= allowed
                right |= (found == wanted) | (found.isnan() & wanted.isnan())
                assert right.all(), (
                    f"{key} of {name}, {problem}: {found[~right][0]}, "
                    f"not {wanted[~right][0]} within {allowed[~right][0]}"
                )

    return run


def results(function, given, grad_output):
    leaves = {name: each.detach().requires_grad_() for name, each in given.items()}
    output = function(*leaves.values())
    gradients = torch.autograd.grad(output, [*leaves.values()], grad_output)
    return {"output": output.detach()} | {
        "grad_" + name: each for name, each in zip(leaves, gradients, strict=True)
    }


def only(tensors, names):
    return {name: tensors[name] for name in names.split() if name in tensors}


def roundings(count, sizes):
    return lambda name, family: count * ROUNDING * sizes[name]


def check_products(check, draw, problem, families, function, given, directions):
    grad_output = draw(*function(*given.values()).shape)
    exact = results(function, given, grad_output)
    squares = results(function, {name: each**2 for name, each in given.items()}, grad_output**2)

    def bound(name, family):
        size = squares[name].sqrt() + exact[name].abs()
        if family == "winograd" and size.dim() == 4:  # it mixes the elements of a plane
            size = size.amax((2, 3), keepdim=True)
        return (5e-3 if PRECISION == "tf32" else 1e-4) * size

    given = given | {"grad_output": grad_output}
    for direction, (reads, writes) in directions.items():
        check(f"{direction} {problem}", families, only(given, reads), only(exact, writes), bound)


WEIGHTED = {
    "forward": ("input weights bias", "output"),
    "backward": ("grad_output weights", "grad_input"),
    "backprop_weights": ("input grad_output", "grad_weights grad_bias"),
}


@pytest.mark.parametrize(
    ("channels", "size", "stride", "groups", "families"),
    [
        (36, 3, 1, 1, "direct winograd gemm clblast"),
        (12, 5, 1, 1, "direct winograd gemm clblast"),
        (12, 3, 2, 12, "direct gemm"),
    ],
)
def test_conv2d(check, draw, channels, size, stride, groups, families):
    problem = f"conv2d batch=3 in_channels={channels} out_channels={channels} input=16x20"
    problem += f" filter={size} padding=1 stride={stride} groups={groups} bias=true"
    given = {
        "input": draw(3, channels, 16, 20),
        "weights": draw(channels, channels // groups, size, size),
        "bias": draw(1, channels)[0],
    }

    def function(*tensors):
        return F.conv2d(*tensors, stride, 1, 1, groups)

    check_products(check, draw, problem, families, function, given, WEIGHTED)


def test_conv_transpose2d(check, draw):
    problem = "conv_transpose2d batch=3 in_channels=12 out_channels=12 input=8x10 filter=3 stride=2"
    given = {"input": draw(3, 12, 8, 10), "weights": draw(12, 12, 3, 3)}

    def function(*tensors):
        return F.conv_transpose2d(*tensors, stride=2)

    check_products(check, draw, problem, "direct gemm clblast", function, given, WEIGHTED)


@pytest.mark.parametrize(("batch", "inputs", "outputs"), [(68, 1200, 72), (40_000, 12, 8)])
def test_dense(check, draw, batch, inputs, outputs):
    problem = f"dense batch={batch} inputs={inputs} outputs={outputs} bias=true"
    given = {
        "input": draw(batch, inputs),
        "weights": draw(outputs, inputs),
        "bias": draw(1, outputs)[0],
    }
    check_products(check, draw, problem, "gemm clblast", F.linear, given, WEIGHTED)


@pytest.mark.parametrize(
    ("m", "n", "k", "family"), [(40, 1, 9000, "gemv"), (12, 8, 300, "tiny"), (36, 32, 4096, "gemm")]
)
def test_matmul(check, draw, m, n, k, family):
    problem = f"matmul batch=2 m={m} n={n} k={k} transpose_b=true"
    given = {"a": draw(2, m, k), "b": draw(2, n, k)}
    directions = {"forward": ("a b", "output")}
    if family == "tiny":
        directions["backward"] = ("grad_output a b", "grad_a grad_b")
    families = "gemm" if family == "tiny" else family + " gemm"
    check_products(check, draw, problem, families, lambda a, b: a @ b.mT, given, directions)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_activate(check, draw, activation):
    x = draw(3, 67).detach()
    x[0, :7] = torch.tensor([math.nan, math.inf, -math.inf, 2.0**100, -(2.0**100), 0, 6])
    grad_output = 2 * torch.rand(3, 67).double() - 1
    exact = results(ACTIVATIONS[activation], {"input": x}, grad_output)
    bound = roundings(16, {name: 1 + each.abs().nan_to_num(0, 0) for name, each in exact.items()})
    problem = f"activate batch=3 size=67 activation={activation}"
    given = {"grad_output": grad_output, "input": x, "output": exact["output"]}
    check("forward " + problem, "map", {"input": x}, only(exact, "output"), bound)
    check("backward " + problem, "map", given, only(exact, "grad_input"), bound)


@pytest.mark.parametrize("op", ["max_pool2d", "avg_pool2d"])
@pytest.mark.parametrize(
    ("size", "window", "stride", "families"),
    [
        ((21, 30), (3, 3), 2, "pool"),
        ((2, 100_000), (2, 100_000), 1, "pool rows"),
        ((60_000, 3), (60_000, 2), 1, "pool"),
    ],
)
def test_pooling(check, draw, op, size, window, stride, families):
    problem = f"{op} batch=1 channels=3 input={size[0]}x{size[1]}"
    problem += f" window={window[0]}x{window[1]} stride={stride}"
    x = draw(1, 3, *size)

    def function(x):
        return getattr(F, op)(x, window, stride)

    given = {"input": x, "grad_output": draw(*function(x).shape)}
    exact = results(function, {"input": x}, given["grad_output"])
    sizes = {
        "output": F.avg_pool2d(x.abs(), window, stride) * (op == "avg_pool2d"),
        "grad_input": results(function, {"input": x}, given["grad_output"].abs())["grad_input"],
    }
    bound = roundings(8, sizes)
    reads = "grad_output input" if op == "max_pool2d" else "grad_output"
    check("forward " + problem, families, {"input": x}, only(exact, "output"), bound)
    check("backward " + problem, families, only(given, reads), only(exact, "grad_input"), bound)


def check_norm(check, problem, function, x, grad_output, axes, others):
    """Each set of values along `axes` is normalised. The weights' gradients sum along `others`."""
    count = x.numel() // math.prod(x.shape[axis] for axis in others)
    given = {"input": x} | {name: torch.rand(count).double() for name in ("weights", "bias")}
    exact = results(function, given, grad_output)
    scale = (x.var(axes, correction=0, keepdim=True) + 1e-5).rsqrt()
    normal = ((x - x.mean(axes, keepdim=True)) * scale).abs()
    largest = grad_output.abs().amax(axes, keepdim=True)
    sizes = {
        "output": 1 + normal,
        "grad_input": scale * largest * (1 + normal),
        "grad_weights": (grad_output.abs() * (1 + normal)).sum(others),
        "grad_bias": grad_output.abs().sum(others),
    }
    given["grad_output"] = grad_output
    directions = WEIGHTED | {"backward": ("grad_output input weights", "grad_input")}
    for direction, (reads, writes) in directions.items():
        tensors = only(given, reads), only(exact, writes)
        check(f"{direction} {problem}", "rows", *tensors, roundings(16, sizes))


@pytest.mark.parametrize("shape", [(5, 6, 40, 44), (3000, 6, 1, 1)])
def test_batch_norm(check, draw, shape):
    problem = f"batch_norm batch={shape[0]} channels=6 input={shape[2]}x{shape[3]}"

    def function(x, weights, bias):
        return F.batch_norm(x, None, None, weights, bias, True)

    check_norm(check, problem, function, draw(*shape), draw(*shape), (0, 2, 3), (0, 2, 3))


@pytest.mark.parametrize("size", [48, 5000])
def test_layer_norm(check, draw, size):
    def function(x, weights, bias):
        return F.layer_norm(x, [size], weights, bias)

    x, grad_output = draw(9, size), draw(9, size)
    check_norm(check, f"layer_norm batch=9 size={size}", function, x, grad_output, (1,), (0,))


def test_softmax(check, draw):
    x, grad_output = draw(4, 20_000), draw(4, 20_000)
    y = x.softmax(-1).float().double()
    mean = (y * grad_output).sum(-1, keepdim=True)
    exact = {"output": x.softmax(-1), "grad_input": y * (grad_output - mean)}
    sizes = {
        "output": y + 1 / x.shape[1],
        "grad_input": y * (grad_output.abs() + (y * grad_output.abs()).sum(-1, keepdim=True)),
    }
    problem, bound = "softmax batch=4 size=20000", roundings(32, sizes)
    check("forward " + problem, "rows", {"input": x}, only(exact, "output"), bound)
    given = {"grad_output": grad_output, "output": y}
    check("backward " + problem, "rows", given, only(exact, "grad_input"), bound)


def check_loss(check, problem, families, given, loss, unit):
    """`unit` is the size of a typical element of the gradient."""
    name, x = next(iter(given.items()))
    exact = {"loss": loss.detach(), "grad_" + name: torch.autograd.grad(loss, x)[0]}
    sizes = {"loss": loss.abs(), "grad_" + name: unit + exact["grad_" + name].abs()}
    for direction, family, result in zip(("forward", "backward"), families, exact, strict=True):
        check(f"{direction} {problem}", family, given, only(exact, result), roundings(32, sizes))


@pytest.mark.parametrize(("batch", "classes"), [(20_000, 5), (6, 20_000)])
def test_softmax_cross_entropy(check, draw, batch, classes):
    given = {"logits": draw(batch, classes), "labels": torch.randint(classes, (batch,))}
    given["labels"][1::3] = -100
    problem = f"softmax_cross_entropy batch={batch} classes={classes}"
    check_loss(check, problem, ("rows", "rows"), given, F.cross_entropy(*given.values()), 1 / batch)


def test_squared_loss(check, draw):
    given = {"input": draw(30, 10_000), "target": torch.zeros(30, 10_000).double()}
    loss = F.mse_loss(*given.values())
    check_loss(check, "squared_loss batch=30 size=10000", ("rows", "map"), given, loss, 0)


def test_add_and_dropout(check, draw):
    a, b = draw(3, 67), draw(3, 67)
    bound = roundings(1, {"output": (a + b).abs()})
    check("forward add batch=3 size=67", "map", {"a": a, "b": b}, {"output": a + b}, bound)
    problem, exactly = "forward dropout batch=3 size=67", roundings(0, {"output": 0})
    check(problem, "map", {"input": a}, {"output": a}, exactly, training=False)


@pytest.mark.parametrize(
    ("theirs", "state"),
    [
        (torch.optim.SGD, ""),
        (torch.optim.Adagrad, "sum_of_squares"),
        (torch.optim.RMSprop, "mean_square"),
        (torch.optim.Adadelta, "mean_square mean_square_change"),
        (torch.optim.Adam, "mean mean_square"),
        (torch.optim.AdamW, "mean mean_square"),
    ],
)
def test_optimisers(check, draw, theirs, state):
    op = theirs.__name__.lower()
    gradient = draw(1, 67)[0].detach()
    if op != "adagrad":  # whose state is the square itself, which does not fit
        gradient[0] = 2.0**64
    weights = torch.ones(67).double()
    given = {"grad_weights": gradient, "weights": weights.clone()}
    given |= {name: torch.zeros(67) for name in state.split()}
    weights.grad = gradient
    theirs([weights], lr=0.125).step()
    problem = f"forward {op} size=67"
    step = 1 if op.startswith("adam") else None
    bound = roundings(16, {"weights": 1 + weights.abs()})
    check(problem, "map", given, {"weights": weights}, bound, learning_rate=0.125, step=step)
