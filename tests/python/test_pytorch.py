"""Every candidate of every operation, on seeded random shapes, against PyTorch in float64.

KERNPICK_TEST_SEED and KERNPICK_TEST_ROUNDS give other shapes, and more of them.
"""

import math
import random

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from drawing import ACTIVATIONS, coin, gradients, pair, rows, single, upto, values

pytestmark = pytest.mark.usefixtures("seed")


def check_weighted(check, op, fields, function, x, w, outputs):
    activation = random.choice(["none", "relu", "tanh", "leaky_relu", "relu6"])
    parameters = {"weights": w} | ({"bias": values(outputs)} if coin() else {})
    fields = fields | {"bias": "bias" in parameters, "activation": activation}
    y = ACTIVATIONS[activation](function(x, *parameters.values()))
    dy, exact = gradients(y, input=x, **parameters)
    dx = {"grad_input": exact.pop("grad_input")}
    given = {"grad_output": dy, "output": y}
    places = max(x[:, 0].numel(), y[:, 0].numel())
    check(f"forward {op}", fields, {"input": x} | parameters, {"output": y}, w.numel() / outputs)
    check(f"backward {op}", fields, given | {"weights": w}, dx, w.numel() / x.shape[1])
    check(f"backprop_weights {op}", fields, given | {"input": x}, exact, places)


def convolution():
    groups = random.choice([1, 1, 2, 5])
    is_plain = coin()  # as Winograd needs it
    fields = {
        "batch": upto(4),
        "in_channels": groups * upto(24 // groups),
        "out_channels": groups * upto(24 // groups),
        "input": pair(15, 7),
        "filter": (3, 3) if is_plain else pair(4),
    }
    shared = {
        "padding": pair(2, 0),
        "stride": (1, 1) if is_plain else pair(3),
        "dilation": pair(2),
        "groups": groups,
    }
    return fields | shared, shared, values(fields["batch"], fields["in_channels"], *fields["input"])


def test_conv2d(check):
    fields, shared, x = convolution()
    outputs = fields["out_channels"]
    w = values(outputs, x.shape[1] // fields["groups"], *fields["filter"])
    below, right = fields["extra_padding"] = pair(1, 0)

    def function(x, *parameters):
        return F.conv2d(F.pad(x, (0, right, 0, below)), *parameters, **shared)

    check_weighted(check, "conv2d", fields, function, x, w, outputs)


def test_conv_transpose2d(check):
    fields, shared, x = convolution()
    outputs = fields["out_channels"]
    w = values(x.shape[1], outputs // fields["groups"], *fields["filter"])
    shared["output_padding"] = tuple(upto(stride) - 1 for stride in shared["stride"])

    def function(*tensors):
        return F.conv_transpose2d(*tensors, **shared)

    check_weighted(check, "conv_transpose2d", fields | shared, function, x, w, outputs)


def test_dense(check):
    batch, inputs, outputs = upto(70), upto(200), upto(90)
    fields = {"batch": batch, "inputs": inputs, "outputs": outputs}
    check_weighted(
        check, "dense", fields, F.linear, values(batch, inputs), values(outputs, inputs), outputs
    )


def test_matmul(check):
    (batch, heads), (m, n), k = pair(3), pair(50), upto(100)
    flip_a, flip_b = coin(), coin()
    fields = dict(batch=batch, heads=heads, m=m, n=n, k=k, transpose_a=flip_a, transpose_b=flip_b)
    a = values(batch, heads, *((k, m) if flip_a else (m, k)))
    b = values(batch, heads, *((n, k) if flip_b else (k, n)))
    y = (a.mT if flip_a else a) @ (b.mT if flip_b else b)
    dy, exact = gradients(y, a=a, b=b)
    check("forward matmul", fields, {"a": a, "b": b}, {"output": y}, k)
    check("backward matmul", fields, {"grad_output": dy, "a": a, "b": b}, exact, max(m, n))


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_activate(check, activation):
    fields, x = rows()
    fields["activation"] = activation
    x = 8 * x
    y = ACTIVATIONS[activation](x)
    dy, dx = gradients(y, input=x)
    check("forward activate", fields, {"input": x}, {"output": y})
    check("backward activate", fields, {"grad_output": dy, "input": x, "output": y}, dx)


@pytest.mark.parametrize("op", ["max_pool2d", "avg_pool2d"])
def test_pooling(check, op):
    x, window, stride = values(*pair(4), *pair(20, 4)), pair(4), pair(3)
    padding = tuple(upto(each // 2, 0) for each in window)
    fields = {"batch": x.shape[0], "channels": x.shape[1], "input": x.shape[2:]}
    fields |= {"window": window, "stride": stride, "padding": padding}
    y = getattr(F, op)(x, window, stride, padding)
    dy, dx = gradients(y, input=x)
    check(f"forward {op}", fields, {"input": x}, {"output": y})
    check(f"backward {op}", fields, {"grad_output": dy} | ({"input": x} if "max" in op else {}), dx)


@pytest.mark.parametrize("round", range(4))
@pytest.mark.parametrize("op", ["max_pool2d", "avg_pool2d"])
def test_pooling_options(check, op, round):
    x, window = values(*pair(3), *pair(20, 10)), pair(4)
    shared = {"stride": pair(5), "padding": tuple(upto(each // 2, 0) for each in window)}
    shared["ceil_mode"] = round > 0
    shared |= {"dilation": pair(3)} if "max" in op else {"count_include_pad": round == 1}
    fields = {"batch": x.shape[0], "channels": x.shape[1], "input": x.shape[2:], "window": window}
    y = getattr(F, op)(x, window, **shared)
    dy, dx = gradients(y, input=x)
    given = {"grad_output": dy} | ({"input": x} if "max" in op else {})
    check(f"forward {op}", fields | shared, {"input": x}, {"output": y})
    check(f"backward {op}", fields | shared, given, dx)


def check_norm_gradients(check, op, fields, y, x, w, b, running, **scalars):
    dy, exact = gradients(y, input=x, weights=w, bias=b)
    given = {"grad_output": dy, "input": x} | running
    dx = {"grad_input": exact.pop("grad_input")}
    check(f"backward {op}", fields, given | {"weights": w}, dx, **scalars)
    check(f"backprop_weights {op}", fields, given, exact, x.numel() / w.numel(), **scalars)


@pytest.mark.parametrize("training", [True, False])
def test_batch_norm(check, training):
    x = values(upto(6, 2), upto(9), *pair(12, 2))
    fields = {"batch": x.shape[0], "channels": x.shape[1], "input": x.shape[2:], "momentum": 0.25}
    w, b, mean, spread = (values(x.shape[1]) for _ in range(4))
    running = {"running_mean": mean.detach(), "running_variance": spread.detach().abs() + 0.5}
    after = {name: each.clone() for name, each in running.items()}
    y = F.batch_norm(x, *after.values(), w, b, training, 0.25)
    given = {"input": x, "weights": w, "bias": b} | running
    check("forward batch_norm", fields, given, {"output": y} | after, training=training)
    check_norm_gradients(check, "batch_norm", fields, y, x, w, b, running, training=training)


def test_layer_norm(check):
    fields, x = rows(1500)
    w, b = values(fields["size"]), values(fields["size"])
    y = F.layer_norm(x, w.shape, w, b)
    check("forward layer_norm", fields, {"input": x, "weights": w, "bias": b}, {"output": y})
    check_norm_gradients(check, "layer_norm", fields, y, x, w, b, {})


@pytest.mark.parametrize("kept", [(), ("weights",), ("bias",)])
@pytest.mark.parametrize("op", ["batch_norm", "layer_norm"])
def test_normalisation_without_weights_or_bias(check, op, kept):
    x = values(*pair(40, 8))
    fields = {"batch": len(x), "channels" if op == "batch_norm" else "size": x.shape[1]}
    parameters = {name: values(x.shape[1]) for name in kept}
    affine = parameters.get("weights"), parameters.get("bias")
    if op == "batch_norm":
        y = F.batch_norm(x, None, None, *affine, training=True)
    else:
        y = F.layer_norm(x, x.shape[1:], *affine)
    dy, exact = gradients(y, input=x, **parameters)
    check(f"forward {op}", fields, {"input": x} | parameters, {"output": y})
    parameters.pop("bias", None)
    check(f"backward {op}", fields, {"grad_output": dy, "input": x} | parameters, exact)
    del exact["grad_input"]
    if kept:
        check(f"backprop_weights {op}", fields, {"grad_output": dy, "input": x}, exact)


def test_softmax(check):
    x = values(*pair(6), upto(300))
    fields = dict(zip(("batch", "rows", "size"), x.shape, strict=True))
    fields |= {"scale": upto(8) / 2, "causal": coin(), "lengths": coin()}
    given, seen = {"input": x}, torch.ones(x.shape, dtype=torch.bool)
    if fields["lengths"]:
        given["lengths"] = torch.randint(1, x.shape[2] + 1, (*x.shape[:2], 1))
        seen &= torch.arange(x.shape[2]) < given["lengths"]
    if fields["causal"]:
        seen = seen.tril()
    y = (fields["scale"] * x).masked_fill(~seen, -math.inf).softmax(-1)
    dy, dx = gradients(y, input=x)
    check("forward softmax", fields, given, {"output": y})
    check("backward softmax", fields, {"grad_output": dy, "output": y}, dx)


def check_loss(check, op, fields, given, loss):
    name, x = next(iter(given.items()))
    scale = float(x.numel())  # so that the gradients are not lost in the tolerance
    (dx,) = torch.autograd.grad(scale * loss, x)
    check(f"forward {op}", fields, given, {"loss": loss})
    check(f"backward {op}", fields, given, {"grad_" + name: dx}, grad_loss=scale)


def test_softmax_cross_entropy(check):
    batch, classes = upto(70), upto(300, 2)
    given = {"logits": 4 * values(batch, classes), "labels": torch.randint(classes, (batch,))}
    fields = {"batch": batch, "classes": classes}
    check_loss(check, "softmax_cross_entropy", fields, given, F.cross_entropy(*given.values()))


@pytest.mark.parametrize("ignored", [-100, 0, 255])
def test_an_ignored_label(check, ignored):
    batch, classes = upto(70, 2), upto(30, 2)
    given = {"logits": 4 * values(batch, classes), "labels": torch.randint(1, classes, (batch,))}
    given["labels"][1::2] = ignored
    fields = {"batch": batch, "classes": classes, "ignore_index": ignored}
    loss = F.cross_entropy(*given.values(), ignore_index=ignored)
    check_loss(check, "softmax_cross_entropy", fields, given, loss)


@pytest.mark.parametrize("option", ["class_weights", "label_smoothing", "pixels", "all", "none"])
def test_cross_entropy_with_its_gradient_in_place(each_candidate, option):
    weighs, smooths, has_pixels = (
        option in (each, "all") for each in ("class_weights", "label_smoothing", "pixels")
    )
    batch, pixels = upto(9, 2), upto(20, 2) if has_pixels else 1
    classes = random.choice([upto(30, 2), upto(300, 2), upto(9000, 8200)])
    logits, labels = 4 * values(batch, classes, pixels), torch.randint(classes, (batch, pixels))
    labels[1, 0], weights = -100, (torch.rand(classes) + 0.5).double() if weighs else None
    smoothing = 0.125 * smooths
    loss = F.cross_entropy(logits, labels, weights, label_smoothing=smoothing)
    (gradient,) = torch.autograd.grad(labels.numel() * loss, logits)
    fields = {"batch": batch, "classes": classes, "pixels": pixels, "labels_type": "int64"}
    fields |= {"class_weights": weighs, "label_smoothing": smoothing}
    given = {"labels": labels.numpy(), "class_weights": single(weights) if weighs else None}
    for operation in each_candidate("forward softmax_cross_entropy", **fields):
        found = np.full(1, np.nan, np.float32)
        report = operation.run(logits=single(logits), loss=found, **given)
        assert found[0] == pytest.approx(loss.item(), 4e-6), report.selected
    for operation in each_candidate("backward softmax_cross_entropy", **fields):
        found, both = np.full(1, np.nan, np.float32), single(logits)
        report = operation.run(
            logits=both, grad_logits=both, loss=found, grad_loss=labels.numel(), **given
        )
        assert found[0] == pytest.approx(loss.item(), 4e-6), report.selected
        np.testing.assert_allclose(both, gradient, 1e-5, 4e-6, err_msg=report.selected)


def test_log_softmax(check):
    x = 8 * values(*pair(6), upto(random.choice([12, 300, 9000])))
    fields = dict(zip(("batch", "rows", "size"), x.shape, strict=True), log=True)
    y = x.log_softmax(2)
    dy, dx = gradients(y, input=x)
    check("forward softmax", fields, {"input": x}, {"output": y})
    check("backward softmax", fields, {"grad_output": dy, "output": y}, dx)


def test_binary_cross_entropy(check):
    fields, x = rows()
    given = {"input": 128 * x**3, "target": torch.rand(x.shape).double()}
    loss = F.binary_cross_entropy_with_logits(*given.values())
    check_loss(check, "binary_cross_entropy", fields, given, loss)


def test_squared_loss(check):
    fields, x = rows()
    given = {"input": x, "target": values(*x.shape)}
    check_loss(check, "squared_loss", fields, given, F.mse_loss(*given.values()))


def test_add(check):
    fields, a = rows()
    b = values(*a.shape)
    dy, exact = gradients(a + b, a=a, b=b)
    check("forward add", fields, {"a": a, "b": b}, {"output": a + b})
    check("backward add", fields, {"grad_output": dy}, exact)


def test_dropout(check, each_candidate):
    """Its mask is not PyTorch's, so that is taken from the reference."""
    fields, x = rows(3000)
    probability = fields["probability"] = upto(7) / 8
    seed = random.getrandbits(64)
    mask = np.ones(x.shape, np.float32)
    each_candidate("forward dropout", **fields)[-1].run(input=mask, output=mask, seed=seed)
    assert np.mean(mask == 0) == pytest.approx(probability, abs=2.5 / math.sqrt(mask.size))

    y = x * torch.from_numpy(mask != 0) * F.dropout(torch.ones(999), probability).max()
    dy, dx = gradients(y, input=x)
    check("forward dropout", fields, {"input": x}, {"output": y}, seed=seed)
    check("backward dropout", fields, {"grad_output": dy}, dx, seed=seed)
    check("forward dropout", fields, {"input": x}, {"output": x}, training=False)


@pytest.mark.parametrize(
    ("theirs", "fields", "state"),
    [
        (torch.optim.SGD, {"momentum": 0.5}, ["velocity"]),
        (torch.optim.SGD, {"momentum": 0.5, "nesterov": True}, ["velocity"]),
        (torch.optim.Adagrad, {}, ["sum_of_squares"]),
        (torch.optim.RMSprop, {"alpha": 0.75, "momentum": 0.5}, ["mean_square", "velocity"]),
        (torch.optim.Adadelta, {}, ["mean_square", "mean_square_change"]),
        (torch.optim.Adam, {}, ["mean", "mean_square"]),
        (torch.optim.AdamW, {}, ["mean", "mean_square"]),
    ],
)
def test_optimisers(each_candidate, theirs, fields, state):
    fields = fields | {"weight_decay": upto(2, 0) / 8}
    weights = values(upto(3000))
    first, steps = single(weights), [values(len(weights)) for _ in range(3)]
    optimiser = theirs([weights], lr=0.125, **fields)
    for weights.grad in steps:
        optimiser.step()

    op = theirs.__name__.lower()
    for operation in each_candidate(f"forward {op}", size=len(first), **fields):
        arrays = {"weights": first.copy()} | {name: np.zeros_like(first) for name in state}
        for step, gradient in enumerate(steps, 1):
            count = step if op.startswith("adam") else None
            operation.run(grad_weights=single(gradient), **arrays, learning_rate=0.125, step=count)
        np.testing.assert_allclose(arrays["weights"], weights.detach(), 1e-5, 1e-5)
