"""Every candidate in 16 bits and in NHWC, against PyTorch in float64 on the same rounded inputs.

KERNPICK_TEST_ALL_TYPES=1 takes every type in every layout.
"""

import itertools
import math
import os

import ml_dtypes
import numpy as np
import pytest
import torch
import torch.nn.functional as F

import kernpick

DTYPES = {"float32": np.float32, "float16": np.float16, "bfloat16": ml_dtypes.bfloat16}
HALF_SPACINGS = {"float32": 0, "float16": 2**-11, "bfloat16": 2**-8}
STORAGES = [("bfloat16", "nhwc")]
if os.environ.get("KERNPICK_TEST_ALL_TYPES"):
    STORAGES = list(itertools.product(DTYPES, ["nchw", "nhwc"]))


class Storage:
    def __init__(self, each_candidate, type, layout):
        self.each_candidate, self.type, self.layout = each_candidate, type, layout

    def rounded(self, tensor):
        return tensor.detach().to(getattr(torch, self.type)).double()

    def values(self, *shape):
        return self.rounded(2 * torch.rand(shape) - 1).requires_grad_()

    def gradients(self, output, **leaves):
        grad_output = self.values(*output.shape)
        found = torch.autograd.grad(output, [*leaves.values()], grad_output)
        return grad_output, {f"grad_{name}": each for name, each in zip(leaves, found, strict=True)}

    def check(self, problem, given, exact, terms=None, **scalars):
        """Each result may be rounded once, beyond the bound of its arithmetic."""
        has_layout = any(word in problem for word in ("conv", "pool", "batch_norm"))
        problem += f" type={self.type}" + f" layout={self.layout}" * has_layout
        factor = 1e-4 if self.type == "float32" else 1e-3
        atol, rtol = (factor * math.sqrt(terms) / 3, 0) if terms else (1e-5, 1e-5)

        def in_memory(tensor):
            is_moved = has_layout and self.layout == "nhwc" and tensor.dim() == 4
            return (tensor.permute(0, 2, 3, 1) if is_moved else tensor).detach().numpy()

        for operation in self.each_candidate(problem):
            unwritten = {name: each * math.nan for name, each in exact.items()}
            arrays = {
                name: in_memory(each).astype(np.dtype(operation.dtype(name)), order="C")
                for name, each in (unwritten | given).items()
            }
            report = operation.run(**arrays, **scalars)
            for name, each in exact.items():
                np.testing.assert_allclose(
                    arrays[name].astype(np.float64),
                    in_memory(each),
                    rtol + HALF_SPACINGS[operation.dtype(name)],
                    atol,
                    equal_nan=False,
                    err_msg=f"{name} of {report.selected}, {report.problem}",
                )


@pytest.fixture(params=STORAGES, ids="-".join)
def storage(request, each_candidate):
    torch.manual_seed(1)
    return Storage(each_candidate, *request.param)


@pytest.mark.parametrize(("op", "groups"), [("conv2d", 2), ("conv2d", 8), ("conv_transpose2d", 1)])
def test_convolutions(storage, op, groups):
    x, w, b = storage.values(3, 8, 9, 7), storage.values(8, 8 // groups, 3, 3), storage.values(8)
    y = getattr(F, op)(x, w, b, stride=2, padding=1, groups=groups).relu()
    dy, exact = storage.gradients(y, input=x, weights=w, bias=b)
    op += " batch=3 in_channels=8 out_channels=8 input=9x7 filter=3 padding=1 stride=2"
    op += f" groups={groups} bias=true activation=relu"
    given, dx = {"grad_output": dy, "output": y}, {"grad_input": exact.pop("grad_input")}
    storage.check(f"forward {op}", {"input": x, "weights": w, "bias": b}, {"output": y}, 9)
    storage.check(f"backward {op}", given | {"weights": w}, dx, 9)
    storage.check(f"backprop_weights {op}", given | {"input": x}, exact, 60)


def test_float32_weights_are_rounded_as_operands(storage):
    x, w, b = storage.values(5, 40), 2 * torch.rand(7, 40) - 1, torch.rand(7)
    y = F.linear(x, storage.rounded(w), b.double())
    problem = "forward dense batch=5 inputs=40 outputs=7 bias=true weights_type=float32"
    storage.check(problem, {"input": x, "weights": w, "bias": b}, {"output": y}, 40)


def test_matmul(storage):
    a, b = storage.values(2, 2, 37, 24), storage.values(2, 2, 24, 41)
    dy, exact = storage.gradients(a @ b, a=a, b=b)
    op = "matmul batch=2 heads=2 m=37 n=41 k=24"
    storage.check(f"forward {op}", {"a": a, "b": b}, {"output": a @ b}, 24)
    storage.check(f"backward {op}", {"grad_output": dy, "a": a, "b": b}, exact, 37)


@pytest.mark.parametrize("window", [(3, 3), (7, 6)])
@pytest.mark.parametrize("op", ["max_pool2d", "avg_pool2d"])
def test_pooling(storage, op, window):
    x, padding = storage.values(2, 8, 7, 6), int(window == (3, 3))
    y = getattr(F, op)(x, window, 2, padding)
    dy, dx = storage.gradients(y, input=x)
    given = {"grad_output": dy} | ({"input": x} if "max" in op else {})
    op += f" batch=2 channels=8 input=7x6 window={window[0]}x{window[1]} stride=2 padding={padding}"
    storage.check(f"forward {op}", {"input": x}, {"output": y})
    storage.check(f"backward {op}", given, dx)


def saved_statistics(x, axes):
    inverse_std = (x.var(axes, correction=0) + 1e-5).rsqrt()
    return {"saved_mean": x.mean(axes), "saved_inverse_std": inverse_std}


def check_fused_batch_norm(storage, training):
    x, residual = storage.values(5, 24, 9, 7), storage.values(5, 24, 9, 7)
    w, b = storage.values(24), storage.values(24)
    running = {"running_mean": torch.rand(24).double(), "running_variance": torch.ones(24).double()}
    after = {name: each.clone() for name, each in running.items()}
    y = (F.batch_norm(x, *after.values(), w, b, training) + residual).relu()
    saved = saved_statistics(x, (0, 2, 3)) if training else {}
    dy, exact = storage.gradients(y, input=x, residual=residual, weights=w, bias=b)
    op = "batch_norm batch=5 channels=24 input=9x7 activation=relu residual=true"
    op += " saves_statistics=true"
    given = {"input": x, "weights": w, "bias": b, "residual": residual} | running
    storage.check(f"forward {op}", given, {"output": y} | after | saved, training=training)
    given = {"grad_output": dy, "input": x, "output": y} | running | saved
    storage.check(f"backward {op}", given | {"weights": w}, exact, training=training)
    exact = {name: exact[name] for name in ("grad_weights", "grad_bias")}
    storage.check(f"backprop_weights {op}", given, exact, training=training)


@pytest.mark.parametrize("training", [True, False])
def test_batch_norm_with_a_residual_and_an_activation(storage, each_candidate, training):
    check_fused_batch_norm(storage, training)
    check_fused_batch_norm(Storage(each_candidate, "float32", "nchw"), training)


def test_batch_norm_beside_a_large_mean(each_candidate):
    storage = Storage(each_candidate, "float32", "nhwc")
    x = storage.rounded(10_000 + torch.randn(9, 12, 30, 20)).requires_grad_()
    y = F.batch_norm(x, None, None, training=True)
    dy, dx = storage.gradients(y, input=x)
    op = "batch_norm batch=9 channels=12 input=30x20"
    storage.check(f"forward {op}", {"input": x}, {"output": y})
    storage.check(f"backward {op}", {"input": x, "grad_output": dy}, dx)


@pytest.mark.parametrize("saves", [False, True])
def test_layer_norm(storage, saves):
    x, w, b = storage.values(9, 136), storage.values(136), storage.values(136)
    y = F.layer_norm(x, [136], w, b)
    saved = saved_statistics(x, 1) if saves else {}
    dy, exact = storage.gradients(y, input=x, weights=w, bias=b)
    op = f"layer_norm batch=9 size=136 saves_statistics={saves}"
    storage.check(f"forward {op}", {"input": x, "weights": w, "bias": b}, {"output": y} | saved)
    storage.check(f"backward {op}", {"grad_output": dy, "input": x, "weights": w} | saved, exact)


def test_layers_without_weights(storage):
    x, other = storage.values(5, 72), storage.values(5, 72)
    dy, dx = storage.gradients(F.gelu(x), input=x)
    op = "activate batch=5 size=72 activation=gelu"
    storage.check(f"forward {op}", {"input": x}, {"output": F.gelu(x)})
    storage.check(f"backward {op}", {"grad_output": dy, "input": x}, dx)
    storage.check("forward add batch=5 size=72", {"a": x, "b": other}, {"output": x + other})
    storage.check("forward dropout batch=5 size=72", {"input": x}, {"output": x}, training=False)
    y = storage.rounded(x.softmax(1))
    storage.check("forward softmax batch=5 size=72", {"input": x}, {"output": x.softmax(1)})
    dx = {"grad_input": torch._softmax_backward_data(dy, y, 1, torch.float64)}
    storage.check("backward softmax batch=5 size=72", {"grad_output": dy, "output": y}, dx)


def test_losses_take_a_scale_from_the_device(storage):
    x, target, labels = storage.values(5, 72), storage.values(5, 72), torch.randint(72, (5,))
    for op, given, function in (
        ("softmax_cross_entropy classes=72", {"logits": x, "labels": labels}, F.cross_entropy),
        ("squared_loss size=72", {"input": x, "target": target}, F.mse_loss),
    ):
        op += " batch=5 loss_scaling=true"
        loss = function(*given.values())
        exact = {"grad_" + next(iter(given)): torch.autograd.grad(0.5 * 512 * loss, x)[0]}
        storage.check(f"forward {op}", given, {"loss": loss})
        scale = {"loss_scale": torch.tensor([512.0])}
        storage.check(f"backward {op}", given | scale, exact, grad_loss=0.5)


def test_mixed_precision_steps_follow_a_grad_scaler(context, each_candidate):
    torch.manual_seed(1)
    first, gradients = torch.rand(1031), torch.randn(8, 1031)
    gradients[4, 700] = 1e5  # overflows at any scale above 1
    weights = first.clone().requires_grad_()
    optimiser = torch.optim.AdamW([weights], lr=0.125)
    scaler = torch.amp.GradScaler("cpu", init_scale=64, growth_interval=3)
    for gradient in gradients:
        weights.grad = scaler.scale(gradient).half().float()
        scaler.step(optimiser)
        scaler.update()

    find = kernpick.Operation(context, "forward find_overflow size=1031", type=np.float16)
    update = kernpick.Operation(context, "forward update_loss_scale interval=3")
    for adamw in each_candidate("forward adamw size=1031 type=float16 loss_scaling=true"):
        ours, copy = first.numpy().copy(), np.zeros(1031, np.float16)
        state = {name: np.zeros_like(ours) for name in ("mean", "mean_square")}
        scaling = {name: np.zeros(1, np.float32) for name in ("overflow", "steps_taken")}
        scaling["loss_scale"], clean_steps = np.float32([64]), np.zeros(1, np.float32)
        for gradient in gradients:
            scaled = (gradient * float(scaling["loss_scale"][0])).half().numpy()
            find.run(grad_weights=scaled, overflow=scaling["overflow"])
            tensors = {"grad_weights": scaled, "weights": ours, "rounded_weights": copy}
            adamw.run(**tensors, **state, **scaling, learning_rate=0.125)
            update.run(**scaling, clean_steps=clean_steps)
        assert (scaling["loss_scale"], scaling["steps_taken"]) == (scaler.get_scale(), 7)
        np.testing.assert_allclose(ours, weights.detach(), 1e-5, 1e-5)
        np.testing.assert_array_equal(copy, ours.astype(np.float16))


def test_each_of_adams_parts_has_its_own_count_of_steps(each_candidate):
    counts = np.float32([0, 7, 300])
    gradient = np.linspace(1, 2, 96, dtype=np.float32).reshape(3, 32)
    steps = counts[:, None] + 1.0
    exact = -0.1 / (1 - 0.9**steps) / np.sqrt(0.001 / (1 - 0.999**steps)) * np.ones((3, 32))
    for adam in each_candidate("forward adam size=96 loss_scaling=true parts=3"):
        state = {name: np.zeros_like(gradient) for name in ("weights", "mean", "mean_square")}
        scaling = {"loss_scale": np.float32([1]), "overflow": np.float32([0])}
        adam.run(grad_weights=gradient, **state, **scaling, steps_taken=counts, learning_rate=1)
        np.testing.assert_allclose(state["weights"], exact, 1e-4)


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        ("adam size=96 parts=3", "needs loss_scaling"),
        ("adam size=96 loss_scaling=true parts=4", "a multiple of 16 times parts"),
        ("concatenate sizes=" + "x".join("1" * 33), "sizes has 33 parts"),
    ],
)
def test_parts_that_do_not_fit_are_refused(context, problem, cause):
    with pytest.raises(kernpick.Error, match=cause):
        kernpick.Operation(context, "forward " + problem)


def test_an_array_of_another_type_is_refused(context):
    add = kernpick.Operation(context, "forward add batch=1 size=3", type=ml_dtypes.bfloat16)
    assert (add.dtype("a"), add.size("a")) == ("bfloat16", 3)
    with pytest.raises(kernpick.Error, match=r"\.a is float16, and bfloat16 is needed"):
        add.run(a=np.zeros(3, np.float16))
