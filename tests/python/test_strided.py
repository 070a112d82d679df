"""The operations on the strided core, on seeded random shapes and strides, against PyTorch."""

import math
import random

import ml_dtypes
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from drawing import coin, upto
from views import described

import kernpick

pytestmark = pytest.mark.usefixtures("one_seed")

SPECIAL = [0, 1, -1, 0.5, 2.5, -2.5, 6, 3, math.inf, -math.inf, math.nan]
OWN_NAMES = {
    "copy": torch.clone,
    "negate": torch.neg,
    "add": lambda a, b: a + 3 * b,
    "subtract": lambda a, b: a - 3 * b,
    "add_product": lambda a, b, c: torch.addcmul(a, b, c, value=3),
    "add_quotient": lambda a, b, c: torch.addcdiv(a, b, c, value=3),
    "where": lambda a, b, c: torch.where(a != 0, b, c),
    "equal": torch.eq,
    "is_nan": torch.isnan,
    "is_inf": torch.isinf,
    "shift_left": torch.bitwise_left_shift,
    "shift_right": torch.bitwise_right_shift,
    "trunc_divide": lambda a, b: torch.div(a, b, rounding_mode="trunc"),
}
DIVISIONS = "floor_divide trunc_divide remainder fmod"
OF_ANY = {
    1: "copy negate abs sign floor ceil round trunc is_nan is_inf logical_not",
    2: "add subtract multiply minimum maximum equal not_equal less less_equal greater"
    f" greater_equal logical_and logical_or logical_xor pow {DIVISIONS}",
    3: "clamp add_product where",
}
OF_REALS = {
    1: "reciprocal sqrt rsqrt exp exp2 expm1 log log2 log10 log1p sigmoid erf erfc sin cos tan"
    " asin acos atan sinh cosh tanh asinh acosh atanh erfinv",
    2: "divide atan2",
    3: "lerp add_quotient",
}
OF_INTEGERS = {1: "bitwise_not", 2: "bitwise_and bitwise_or bitwise_xor shift_left shift_right"}
REDUCTIONS = {
    "sum": torch.sum,
    "product": torch.prod,
    "mean": torch.mean,
    "max": torch.amax,
    "min": torch.amin,
    "argmax": torch.argmax,
    "argmin": torch.argmin,
    "norm1": lambda x, axis: x.abs().sum(axis),
    "norm2": lambda x, axis: x.norm(2, axis),
    "norm_inf": lambda x, axis: x.abs().amax(axis),
    "sum_of_squares": lambda x, axis: x.square().sum(axis),
    "any": torch.any,
    "all": torch.all,
}


def functions(*tables):
    return [
        (name, count) for each in tables for count, names in each.items() for name in names.split()
    ]


def sizes(most_axes=5, elements=3000):
    shape = []
    for _ in range(upto(most_axes)):
        shape.append(upto(max(min(random.choice([3, 9, 70]), elements // math.prod(shape)), 1)))
    return random.sample(shape, len(shape))


def thinner(shape):
    """Sizes that broadcast to it."""
    return [size if upto(4) > 1 else 1 for size in shape]


def placed(tensor, dtype):
    """A copy with its axes in any order, and perhaps with gaps and at an odd offset."""
    order = random.sample(range(tensor.dim()), tensor.dim()) if coin() else range(tensor.dim())
    steps, first = [random.choice([1, 1, 1, 2]) for _ in order], upto(1, 0)
    room = [tensor.shape[axis] * step + first for axis, step in zip(order, steps, strict=True)]
    view = np.ones(room, dtype)[tuple(slice(first, None, step) for step in steps)]
    view = view.transpose(np.argsort(order))
    view[...] = tensor.numpy()
    return view


def exactly(array):
    return torch.from_numpy(array.astype(np.int64 if array.dtype.kind in "iub" else np.float64))


def drawn(shape, dtype):
    if np.dtype(dtype).kind in "iub":
        return placed(
            torch.randint(0 if dtype is bool else -9, 2 if dtype is bool else 10, shape), dtype
        )
    return placed(4 * torch.rand(shape) - 2, dtype)


@pytest.fixture
def check(each_candidate):
    """Nothing but the output's own elements may change."""

    def run(op, fields, inputs, exact, dtype, within=2e-6, old=None, **scalars):
        output = placed(torch.ones_like(exact) if old is None else old, dtype)
        of_views, arguments = described(**inputs, output=output)
        before = arguments["output"].copy()
        rounding = 0 if np.dtype(dtype).kind in "iub" else float(ml_dtypes.finfo(dtype).eps)
        for operation in each_candidate(f"forward {op}", **fields | of_views):
            arguments["output"][:] = before
            report = operation.run(**arguments, **scalars)
            message = f"{report.selected}, {report.problem}"
            if rounding:
                np.testing.assert_allclose(
                    exactly(output), exact, within + rounding, within, err_msg=message
                )
            else:
                np.testing.assert_array_equal(exactly(output), exact, message)
            output[...] = 1
            assert (arguments["output"] == 1).all(), message

    return run


def check_function(check, name, operands, dtype):
    exact = OWN_NAMES.get(name, getattr(torch, name, None))(*map(exactly, operands))
    inputs = dict(zip("abc", operands, strict=False))
    fields = {"function": name, "type": np.dtype(dtype).name}
    check("pointwise", fields, inputs, exact, dtype, alpha=3)


@pytest.mark.parametrize(("name", "count"), functions(OF_ANY, OF_REALS))
def test_function_of_reals(check, name, count):
    special = torch.cartesian_prod(*[torch.tensor(SPECIAL)] * count).reshape(-1, count)
    columns = torch.cat([special, torch.randint(-999, 999, (200, count)) / 256]).T
    check_function(check, name, [each.numpy().copy() for each in columns], np.float32)


@pytest.mark.parametrize(("name", "count"), functions(OF_ANY, OF_INTEGERS))
def test_function_of_integers(check, name, count):
    a, b, c = torch.randint(-70, 70, (3, 300)).numpy()
    a[:100] = a[:100] * 2**40 + 1
    if name in DIVISIONS.split():
        b[b == 0] = -1
    check_function(check, name, [a, b, c][:count], np.int64)


def test_pointwise_with_any_strides(check):
    for _ in range(30):
        shape = sizes(8)
        operands = [drawn(thinner(shape)[upto(len(shape)) - 1 :], np.float32) for _ in "abc"]
        check_function(check, "add_product", operands, np.float32)


@pytest.mark.parametrize(
    ("source", "result"),
    [
        (np.float32, ml_dtypes.bfloat16),
        (ml_dtypes.bfloat16, np.float16),
        (np.float16, np.int32),
        (np.int32, bool),
        (bool, np.int64),
        (np.int64, np.float32),
    ],
)
def test_cast(check, source, result):
    for _ in range(4):
        a = drawn(sizes(), source)
        check("pointwise", {}, {"a": a}, exactly(a.astype(result)), result, within=0)


def test_constants(check):
    a, large = drawn(sizes(), np.int64), 2**60 + 1
    fields = {"function": "add", "type": "int64"}
    check(
        "pointwise", fields, {"a": a}, exactly(a) - 2 * large, np.int64, b_value=large, alpha=-2.0
    )
    fields = {"function": "less", "b_type": "float32"}
    check("pointwise", fields, {"a": a}, exactly(a) < 2.5, np.int64, b_value=2.5)
    check("pointwise", {}, {}, torch.full(sizes(), -0.25), np.float32, a_value=-0.25)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [(name, np.float32) for name in REDUCTIONS]
    + [("sum", ml_dtypes.bfloat16), ("sum", np.int32), ("argmin", np.int32), ("all", bool)],
)
def test_reduce(check, name, dtype):
    for shape in [*(sizes() for _ in range(6)), [3, 40_001], [20_001, 5]]:
        x = drawn(shape, dtype)
        if name == "product":
            x[...] = 1 + x / x.size
        elif name in ("any", "all") or "arg" in name:
            x[...] = np.floor(x * 1.0)
        if dtype is np.float32 and coin():
            x[tuple(upto(size) - 1 for size in shape)] = math.nan
        axes = sorted(random.sample(range(len(shape)), upto(len(shape))))
        kept = [1 if axis in axes else size for axis, size in enumerate(shape)]
        lines = exactly(x).movedim(axes, [*range(len(axes))]).reshape(-1, *kept)
        exact = REDUCTIONS[name](lines, 0)
        fields = {"function": name, "axes": [axis - len(shape) * coin() for axis in axes]}
        result = {torch.bool: bool, torch.int64: np.int64}.get(exact.dtype, dtype)
        within = len(lines) * 2**-24 if name == "product" else 1e-6 * math.sqrt(len(lines))
        check("reduce", fields, {"input": x}, exact, result, within)


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int64])
def test_scan(check, dtype):
    for shape in [*(sizes() for _ in range(6)), [2, 3001, 3]]:
        axis, reverse, multiplies = upto(len(shape)) - 1, coin(), coin()
        x = drawn(shape, dtype)
        if multiplies and dtype is not np.int64:
            x[...] = 1 + x / 64
        flipped = [axis] * reverse
        scan = torch.cumprod if multiplies else torch.cumsum
        fields = {"function": "product" if multiplies else "sum", "axis": axis, "reverse": reverse}
        exact = scan(exactly(x).flip(flipped), axis).flip(flipped)
        check("scan", fields, {"input": x}, exact, dtype, 2e-6 * math.sqrt(shape[axis]))


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int32, np.int64, np.uint8])
def test_sort(each_candidate, dtype):
    for shape in [*(sizes() for _ in range(4)), [2, 3001]]:
        axis, descending, x = upto(len(shape)) - 1, coin(), drawn(shape, dtype)
        special = (
            SPECIAL + [-0.0]
            if x.dtype.kind == "f"
            else [np.iinfo(dtype).min, np.iinfo(dtype).max, np.iinfo(dtype).max - 1]
        )
        x.flat[::3] = random.choices(special, k=len(x.flat[::3]))
        exact = exactly(x).sort(dim=axis, descending=descending, stable=True).indices
        indices = placed(exact, random.choice([np.int32, np.int64]))
        fields, arguments = described(input=x, indices=indices)
        for operation in each_candidate("forward sort", **fields, axis=axis, descending=descending):
            indices[...] = -1
            report = operation.run(**arguments)
            np.testing.assert_array_equal(indices, exact, f"{report.selected}, {report.problem}")


def test_bytes_wrap_round(check):
    x = placed(torch.randint(256, sizes()), np.uint8)
    check("pointwise", {"function": "add"}, {"a": x, "b": x}, 2 * exactly(x) % 256, np.uint8)
    check("pointwise", {}, {"a": x}, exactly(x), np.float32)


def indexing():
    """The sizes of the tensor that is indexed, the axis, the other's sizes, and the indices."""
    shape = sizes(4, 500)
    axis = upto(len(shape)) - 1
    other = [upto(40) if each == axis else size for each, size in enumerate(shape)]
    named = [size if each == axis or coin() else 1 for each, size in enumerate(other)]
    indices = torch.randint(-shape[axis], shape[axis], named)
    return shape, axis, other, placed(indices, random.choice([np.int32, np.int64]))


@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_gather(check, dtype):
    for _ in range(8):
        shape, axis, other, indices = indexing()
        x = drawn(shape, dtype)
        exact = exactly(x).gather(axis, exactly(indices).expand(other) % shape[axis])
        check("gather", {"axis": axis}, {"input": x, "indices": indices}, exact, dtype, 0)


@pytest.mark.parametrize("function", ["add", "copy"])
@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_scatter(check, function, dtype):
    scatter = torch.scatter_add if function == "add" else torch.scatter
    for _ in range(8):
        shape, axis, other, indices = indexing()
        x, old = drawn(other, dtype), exactly(drawn(shape, dtype))
        exact = scatter(old, axis, exactly(indices).expand(other) % shape[axis], exactly(x))
        fields = {"function": function, "axis": axis}
        check("scatter", fields, {"input": x, "indices": indices}, exact, dtype, 1e-5, old)


@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16])
def test_embedding(each_candidate, dtype):
    batch, vocabulary, size = upto(700), upto(50), upto(40)
    weights = torch.rand(vocabulary, size).requires_grad_()
    indices, padding = torch.randint(vocabulary, [batch]), upto(vocabulary) - 1
    output = F.embedding(indices, weights, padding)
    grad_output = torch.rand(batch, size).numpy().astype(dtype)
    output.backward(exactly(grad_output).float())
    fields = {"batch": batch, "vocabulary": vocabulary, "size": size, "padding_index": padding}
    fields |= {"type": dtype, "weights_type": "float32", "indices_type": "int64"}
    for operation in each_candidate("forward embedding", **fields):
        found = np.empty(output.shape, dtype)
        operation.run(indices=indices.numpy(), weights=weights.detach().numpy(), output=found)
        np.testing.assert_array_equal(found, output.detach().numpy().astype(dtype))
    for operation in each_candidate("backprop_weights embedding", **fields):
        found = np.full(weights.shape, np.nan, np.float32)
        operation.run(indices=indices.numpy(), grad_output=grad_output, grad_weights=found)
        np.testing.assert_allclose(found, weights.grad, 1e-5)


@pytest.mark.parametrize(
    ("distribution", "scalars", "cdf"),
    [
        ("uniform", {"low": -1, "high": 3}, torch.distributions.Uniform(-1, 3).cdf),
        ("normal", {"mean": 2, "deviation": 3}, torch.distributions.Normal(2, 3).cdf),
    ],
)
def test_random_numbers_have_their_distribution(context, distribution, scalars, cdf):
    count = 100_000
    numbers = np.empty(count, np.float32)
    draw = kernpick.Operation(context, "forward random", distribution=distribution, output=count)
    draw.run(output=numbers, seed=random.getrandbits(64), **scalars)
    shares = cdf(torch.from_numpy(numbers).sort().values)
    # By chance, each passes this once in 10^5.
    assert (shares - torch.linspace(0, 1, count)).abs().max() < 2.5 / math.sqrt(count)
    assert abs(np.corrcoef(numbers[1:], numbers[:-1])[0, 1]) < 4.5 / math.sqrt(count)


def test_random_numbers_do_not_depend_on_strides(context, check):
    shape, key = sizes(), random.getrandbits(64)
    numbers = np.empty(shape, np.float32)
    kernpick.Operation(context, "forward random", output=shape).run(output=numbers, seed=key)
    check("random", {}, {}, exactly(numbers), np.float32, 0, seed=key)
    fields = {"distribution": "bernoulli"}
    check("random", fields, {}, exactly(numbers) < 0.25, bool, seed=key, probability=0.25)


def test_uniform_numbers_stay_short_of_high_in_16_bits(context):
    numbers = np.empty(10_000, ml_dtypes.bfloat16)
    kernpick.Operation(context, "forward random output=10000 type=bfloat16").run(output=numbers)
    assert 0.99 < numbers.max() < 1


def test_a_bad_index_is_raised(context):
    gather = kernpick.Operation(context, "forward gather input=3 indices=2")
    output = np.empty(2, np.float32)
    with pytest.raises(kernpick.Error, match="the index 3 for an axis of size 3"):
        gather.run(input=np.ones(3, np.float32), indices=np.array([1, 3]), output=output)
    assert output.tolist() == [1, 0]
    context.finish()
