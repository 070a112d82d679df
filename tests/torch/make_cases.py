"""Writes cases.json: small calls of every operation, with PyTorch's results in double precision.

Run it as `python3 tests/torch/make_cases.py` where PyTorch is installed.
"""

import json
import math
from pathlib import Path

import torch
import torch.nn.functional as F

INF, NAN = math.inf, math.nan
cases = []
torch.manual_seed(1)
torch.set_default_dtype(torch.float64)


def single(number):
    return torch.tensor(number).float().item()


def values(*shape, scale=1, shift=0):
    """Short in text, and exact in float32."""
    return (torch.randint(-64, 65, shape) / 64 * scale + shift).float().double()


def with_first(tensor, *numbers):
    tensor.view(-1)[: len(numbers)] = torch.tensor(numbers).float()
    return tensor


def store(problem, given, exact, within=4e-6, **call):
    def texts(tensors):
        return {
            name: " ".join(f"{number:.9g}" for number in tensor.flatten().tolist())
            for name, tensor in tensors.items()
        }

    cases.append(
        {"problem": problem, **call, "within": within, "given": texts(given), "exact": texts(exact)}
    )


def layer(problem, function, given, constants=None, directions=None, **call):
    """Stores each direction. A test takes from `given` and `exact` the tensors that a call has."""
    constants = constants or {}
    leaves = {name: tensor.clone().requires_grad_() for name, tensor in given.items()}
    state = {name: tensor.clone() for name, tensor in constants.items()}
    output = function(**leaves, **state)
    is_loss = output.dim() == 0
    result = {"loss" if is_loss else "output": output}
    store("forward " + problem, given | constants, result | state, **call)

    grad_output = torch.tensor(0.75) if is_loss else values(*output.shape)
    output.backward(grad_output)
    given = given | constants | result | {"grad_output": grad_output}
    exact = {"grad_" + name: leaf.grad for name, leaf in leaves.items()}
    if problem.startswith("softmax_cross_entropy"):
        exact |= result
    for direction in directions or ["backprop_weights"] * ("weights" in leaves) + ["backward"]:
        store(f"{direction} {problem}", given, exact, grad_loss=0.75, **call)


def products():
    layer(
        "conv2d batch=2 in_channels=4 out_channels=6 input=5x6 filter=3x2 padding=1x0 stride=2x1"
        " dilation=1x2 groups=2 bias=true activation=relu",
        lambda input, weights, bias: F.conv2d(
            input, weights, bias, (2, 1), (1, 0), (1, 2), 2
        ).relu(),
        {"input": values(2, 4, 5, 6), "weights": values(6, 2, 3, 2), "bias": values(6)},
    )
    layer(
        "conv_transpose2d batch=2 in_channels=2 out_channels=3 input=3x2 filter=3 padding=1"
        " stride=2 output_padding=1x0 bias=true",
        lambda input, weights, bias: F.conv_transpose2d(input, weights, bias, 2, 1, (1, 0)),
        {"input": values(2, 2, 3, 2), "weights": values(2, 3, 3, 3), "bias": values(3)},
    )
    layer(
        "dense batch=3 inputs=9 outputs=5 bias=true activation=elu",
        lambda input, weights, bias: F.elu(F.linear(input, weights, bias)),
        {"input": values(3, 9), "weights": values(5, 9), "bias": values(5)},
    )
    layer(
        "matmul batch=2 m=5 n=6 k=7 transpose_b=true heads=2",
        lambda a, b: a @ b.mT,
        {"a": values(2, 2, 5, 7), "b": values(2, 2, 6, 7)},
    )


def activations():
    special = 0, 6, NAN, INF, -INF, 1e30, -1e30, 100, -100
    for name, function in {
        "relu": F.relu,
        "tanh": torch.tanh,
        "sigmoid": torch.sigmoid,
        "elu": F.elu,
        "elu:0.5": lambda x: F.elu(x, 0.5),
        "leaky_relu": F.leaky_relu,
        "scaled_tanh": lambda x: 1.7159 * torch.tanh(2 / 3 * x),
        "gelu": F.gelu,
        "silu": F.silu,
        "gelu_tanh": lambda x: F.gelu(x, approximate="tanh"),
        "relu6": F.relu6,
    }.items():
        layer(
            f"activate batch=2 size=13 activation={name}",
            lambda input, function=function: function(input),
            {"input": with_first(values(2, 13, scale=8), *special)},
        )


def pooling():
    for name, function in {"max_pool2d": F.max_pool2d, "avg_pool2d": F.avg_pool2d}.items():
        for fields, shape in {
            "window=2": (2,),
            "window=3 padding=1 stride=2": (3, 2, 1),
            "window=5x6": ((5, 6),),
        }.items():
            images = values(2, 2, 5, 6, scale=8).round()
            images[1, 0] = -INF
            images[1, 1, 2, 3] = INF
            layer(
                f"{name} batch=2 channels=2 input=5x6 {fields}",
                lambda input, function=function, shape=shape: function(input, *shape),
                {"input": images},
            )


def pooling_options():
    for name, options in (
        ("max_pool2d", {"stride": 2, "ceil_mode": True}),
        ("max_pool2d", {"stride": 2, "padding": 1, "dilation": 2}),
        ("max_pool2d", {"stride": 5, "padding": 1, "dilation": 2, "ceil_mode": True}),
        ("avg_pool2d", {"stride": 2, "padding": 1, "ceil_mode": True}),
        ("avg_pool2d", {"stride": 2, "padding": 1, "ceil_mode": True, "count_include_pad": False}),
    ):
        fields = " ".join(f"{key}={value}" for key, value in options.items())
        layer(
            f"{name} batch=1 channels=2 input=6x8 window=3 {fields}",
            lambda input, name=name, options=options: getattr(F, name)(input, 3, **options),
            {"input": values(1, 2, 6, 8)},
        )


def huge_values():
    """A channel or row that is constant, and one whose squares overflow unless they are scaled."""
    sets = torch.stack([values(21, scale=0, shift=1e27), values(21, scale=2.0**63, shift=2.0**63)])
    running = {"running_mean": torch.zeros(2), "running_variance": torch.ones(2)}
    given = {"input": sets.view(2, 3, 7).transpose(0, 1), "weights": values(2), "bias": values(2)}
    after = {name: each.clone() for name, each in running.items()}
    # PyTorch's own form, x * scale + (bias - mean * scale), loses the bias beside such a mean.
    centred = given["input"] - given["input"].mean((0, 2), keepdim=True)
    output = F.batch_norm(centred, None, None, given["weights"], given["bias"], True)
    F.batch_norm(given["input"], *after.values(), training=True)
    store(
        "forward batch_norm batch=3 channels=2 input=1x7",
        given | running,
        {"output": output} | after,
    )
    given = {"input": sets, "weights": values(21), "bias": values(21)}
    centred = sets - sets.mean(1, keepdim=True)
    output = F.layer_norm(centred, [21], given["weights"], given["bias"])
    store("forward layer_norm batch=2 size=21", given, {"output": output})


def normalisation():
    for shift in (0, 10_000):
        for batch, size in ((3, (2, 3)), (37, (1, 1))):
            for training in (True, False):
                layer(
                    f"batch_norm batch={batch} channels=2 input={size[0]}x{size[1]}",
                    lambda input, weights, bias, running_mean, running_variance, mode=training: (
                        F.batch_norm(input, running_mean, running_variance, weights, bias, mode)
                    ),
                    {"input": values(batch, 2, *size, shift=shift)}
                    | {"weights": values(2), "bias": values(2)},
                    {
                        "running_mean": values(2, shift=shift),
                        "running_variance": values(2, shift=2),
                    },
                    training=training,
                )
        rows = values(3, 21, shift=shift)
        layer(
            "layer_norm batch=3 size=21",
            lambda input, weights, bias: F.layer_norm(input, [21], weights, bias),
            {"input": rows, "weights": values(21), "bias": values(21)},
        )
    layer(
        "layer_norm batch=2 size=4",
        lambda input, weights, bias: F.layer_norm(input, [4], weights, bias),
        {"input": with_first(values(2, 4), INF), "weights": values(4), "bias": values(4)},
    )


def hard_logits():
    rows = values(7, 19, scale=4)
    rows[1] = values(19, scale=4, shift=100_000)
    rows[2] = values(19, scale=1e30)
    rows[3, ::2] = -INF
    rows[4] = -INF
    rows[5, 3] = INF
    return rows


def softmaxes():
    layer("softmax batch=7 size=19", lambda input: input.softmax(-1), {"input": hard_logits()})
    layer(
        "softmax batch=7 size=19 scale=-0.25",
        lambda input: (input * -0.25).softmax(-1),
        {"input": hard_logits()},
    )

    def masked(input, lengths):
        columns = torch.arange(5)
        seen = (columns < lengths[..., None]) & (columns <= torch.arange(4)[:, None])
        # Attention over the identity gives the weights, and zeros where a row sees nothing.
        identity = torch.eye(5).expand(2, 5, 5)
        return F.scaled_dot_product_attention(input, identity, identity, seen, scale=0.5)

    layer(
        "softmax batch=2 rows=4 size=5 scale=0.5 causal=true lengths=true",
        masked,
        {"input": values(2, 4, 5, scale=4)},
        {"lengths": torch.tensor([[5, 5, 5, 5], [0, 1, 9, 2]])},
    )

    rows = torch.tensor([[-INF, -INF, 1, 2]]).repeat(1, 4, 1)
    # The scores come in as an additive mask, since 0 times infinity is NaN.
    mask, zeros = rows + torch.full((4, 4), -INF).triu(1), torch.zeros(1, 4, 4)
    output = F.scaled_dot_product_attention(zeros, zeros, torch.eye(4)[None], mask)
    store("forward softmax batch=1 rows=4 size=4 causal=true", {"input": rows}, {"output": output})


def losses():
    for labels in ([2, -100, 0], [-100, -100, -100]):
        layer(
            "softmax_cross_entropy batch=3 classes=3",
            lambda logits, labels: F.cross_entropy(logits, labels),
            {"logits": torch.tensor([[1.0, 2, 3], [0, 1, 0], [2, 0, 1]])},
            {"labels": torch.tensor(labels)},
        )
    for rows in (hard_logits()[:2], hard_logits()[2:4], hard_logits()[4:6]):
        layer(
            "softmax_cross_entropy batch=2 classes=19",
            lambda logits, labels: F.cross_entropy(logits, labels),
            {"logits": rows},
            {"labels": torch.tensor([18, 1])},
        )
    for inputs in (values(3, 7), with_first(values(3, 7), INF)):
        layer(
            "squared_loss batch=3 size=7", F.mse_loss, {"input": inputs}, {"target": values(3, 7)}
        )


def philox(counter, key):
    words, keys = [counter, 0, 0, 0], [key % 2**32, key >> 32]
    for _ in range(10):
        first, second = divmod(words[0] * 0xD2511F53, 2**32), divmod(words[2] * 0xCD9E8D57, 2**32)
        words = [second[0] ^ words[1] ^ keys[0], second[1], first[0] ^ words[3] ^ keys[1], first[1]]
        keys = [(keys[0] + 0x9E3779B9) % 2**32, (keys[1] + 0xBB67AE85) % 2**32]
    return words


def elementwise():
    layer(
        "add batch=3 size=7",
        lambda a, b: a + b,
        {"a": with_first(values(3, 7), INF), "b": values(3, 7)},
    )

    # PyTorch's mask is another, so it gives only the scale.
    assert philox(0, 0) == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
    seed = 0x0123456789ABCDEF
    kept = torch.tensor([philox(i // 4, seed)[i % 4] >= 2**30 for i in range(42)]).view(2, 21)
    scale = F.dropout(torch.ones(99), 0.25).max()
    problem = "dropout batch=2 size=21 probability=0.25"
    layer(problem, lambda input: input * kept * scale, {"input": values(2, 21)}, seed=seed)
    layer(
        problem,
        lambda input: F.dropout(input, 0.25, False),
        {"input": values(2, 21)},
        training=False,
    )


def strided():
    a, b = with_first(values(3, 2, 9), NAN), values(2, 1)
    given, exact = {"a": a, "b": b}, {"output": a + 2 * b}
    store("forward pointwise function=add a=3x2x9 b=2x1", given, exact, alpha=2)
    a = values(6, 8)
    store("forward pointwise a=8x6 a_strides=1x8", {"a": a}, {"output": a.T})

    x = values(2, 70, 5)
    given = {"input": x}
    store("forward reduce axes=1 input=2x70x5", given, {"output": x.sum(1)})
    store("forward reduce function=norm2 input=2x70x5", given, {"output": x.norm()})
    problem = "forward reduce function=argmin axes=1x2 input=2x70x5 output_type=int32"
    store(problem, given, {"output": x.flatten(1).argmin(1)})
    store("forward scan axis=1 input=2x70x5", given, {"output": x.cumsum(1)})
    order = x[0].sort(dim=0, stable=True).indices
    store("forward sort input=70x5 axis=0 indices_type=int32", {"input": x[0]}, {"indices": order})

    x, indices = values(3, 5), torch.randint(3, (11, 5))
    given, fields = {"input": x, "indices": indices}, "indices=11x5 indices_type=int32"
    store(f"forward gather input=3x5 {fields}", given, {"output": x.gather(0, indices)})
    given = {"input": values(11, 5), "indices": indices, "output": x}
    exact = {"output": x.scatter_add(0, indices, given["input"])}
    store(f"forward scatter input=11x5 {fields} output=3x5", given, exact)
    layer(
        "embedding batch=11 vocabulary=4 size=5 padding_index=1",
        lambda weights, indices: F.embedding(indices, weights, 1),
        {"weights": values(4, 5)},
        {"indices": torch.randint(4, [11])},
        directions=["backprop_weights"],
    )

    # PyTorch's numbers are others.
    unit = torch.tensor([philox(i // 4, 7)[i % 4] >> 8 for i in range(21)]) / 2**24
    store("forward random output=3x7", {}, {"output": unit}, seed=7)


def transformer_layers():
    for name, function in {"hard_sigmoid": F.hardsigmoid, "hard_swish": F.hardswish}.items():
        given = {"input": with_first(values(2, 13, scale=4), 3, -3, 100, -100)}
        layer(
            f"activate batch=2 size=13 activation={name}", lambda input, f=function: f(input), given
        )
    layer(
        "rms_norm batch=3 size=12",
        lambda input, weights, bias: F.rms_norm(input, [12], weights, 1e-6) + bias,
        {"input": values(3, 12, shift=0.5), "weights": values(12), "bias": values(12)},
    )
    layer(
        "gated_activation batch=2 size=11",
        lambda gates, values: F.silu(gates) * values,
        {"gates": values(2, 11, scale=4), "values": values(2, 11)},
    )

    def rotate(input, cosines, sines):
        x, y = input.chunk(2, -1)
        return torch.cat([x * cosines - y * sines, y * cosines + x * sines], -1)

    tables = {"cosines": values(3, 5), "sines": values(3, 5)}
    layer(
        "rotary_embedding batch=1 heads=2 positions=3 depth=10",
        rotate,
        {"input": values(1, 2, 3, 10)},
        tables,
    )
    layer(
        "softmax_cross_entropy batch=2 classes=5 class_weights=true label_smoothing=0.25 pixels=3",
        lambda logits, labels, class_weights: F.cross_entropy(
            logits, labels, class_weights, label_smoothing=0.25
        ),
        {"logits": values(2, 5, 3, scale=4)},
        {"labels": torch.tensor([[4, -100, 0], [1, 1, 3]]), "class_weights": values(5, shift=2)},
    )
    weights = values(11)
    weights.grad = values(11)
    given = {"grad_weights": weights.grad.clone()}
    given["norm"] = torch.nn.utils.clip_grad_norm_(weights, 0.5)
    store("forward clip_gradients size=11 max_norm=0.5", given, {"grad_weights": weights.grad})


def recurrent_cells():
    given = {"gates": values(1, 20, scale=4), "cell": values(1, 5)}
    gates, cell = (each.clone().requires_grad_() for each in given.values())
    output, next_cell = torch.lstm_cell(gates, [cell, cell], torch.eye(20), torch.zeros(20, 5))
    store("forward lstm_cell batch=1 size=5", given, {"output": output, "next_cell": next_cell})
    incoming = {"grad_output": values(1, 5), "grad_next_cell": values(1, 5)}
    torch.autograd.backward([output, next_cell], [*incoming.values()])
    exact = {"grad_gates": gates.grad, "grad_cell": cell.grad}
    store("backward lstm_cell batch=1 size=5", given | incoming, exact)
    layer(
        "gru_cell batch=1 size=5",
        lambda input_gates, hidden_gates, hidden: torch.gru_cell(
            input_gates, hidden, torch.eye(15), torch.zeros(15, 5), torch.zeros(15), hidden_gates
        ),
        {"input_gates": values(1, 15, scale=4), "hidden_gates": values(15), "hidden": values(1, 5)},
    )


def attention():
    given = {
        "query": values(2, 2, 3, 4, scale=4),
        "key": values(2, 1, 5, 4),
        "value": values(2, 1, 5, 4),
    }
    # One query of each sample sees nothing.
    mask, lengths = with_first(values(3, 5), -INF, -INF), torch.tensor([5, 2])
    hidden = (torch.ones(3, 5).triu(2) > 0) | (torch.arange(5) >= lengths[:, None, None, None])
    whole_mask = mask.masked_fill(hidden, -INF)
    log_sum_exp = (given["query"] @ given["key"].mT / 2 + whole_mask).logsumexp(3)
    layer(
        "attention batch=2 heads=2 queries=3 keys=5 depth=4 key_heads=1 causal=true lengths=true"
        " mask=true mask_strides.batch=0 mask_strides.head=0",
        lambda query, key, value, **_: F.scaled_dot_product_attention(
            query, key, value, whole_mask, enable_gqa=True
        ),
        given,
        {"mask": mask, "lengths": lengths, "log_sum_exp": log_sum_exp},
        position=1,
    )


def image_layers():
    image, volume = {"input": values(1, 2, 3, 4)}, {"input": values(1, 2, 3, 2, 3)}
    shape = "batch=1 channels=2 input=3x4"
    layer(
        f"resize2d {shape} output=5x3 mode=bilinear",
        lambda input: F.interpolate(input, (5, 3), mode="bilinear"),
        image,
    )
    layer(
        f"adaptive_pool2d {shape} output=2x3",
        lambda input: F.adaptive_avg_pool2d(input, (2, 3)),
        image,
    )
    layer(
        "pool3d batch=1 channels=2 input=3x2x3 window=2 padding=1",
        lambda input: F.avg_pool3d(input, 2, padding=1),
        volume,
    )
    layer(
        "conv3d batch=1 in_channels=2 out_channels=3 input=3x2x3 filter=2x1x2"
        " padding=1x0x0 stride=2x1x1 bias=true",
        lambda input, weights, bias: F.conv3d(input, weights, bias, (2, 1, 1), (1, 0, 0)),
        volume | {"weights": values(3, 2, 2, 1, 2), "bias": values(3)},
    )
    given = {"input": values(2, 4, 3), "weights": values(4), "bias": values(4)}
    _, mean, inverse_std = torch.native_group_norm(*given.values(), 2, 4, 3, 2, 1e-5)
    layer(
        "group_norm batch=2 channels=4 pixels=3 groups=2",
        lambda input, weights, bias, **_: F.group_norm(input, 2, weights, bias),
        given,
        {"saved_mean": mean, "saved_inverse_std": inverse_std},
        ["backward"],
    )


def logarithms():
    given = {"input": with_first(values(2, 7, scale=8), 200)}
    layer("softmax batch=2 size=7 log=true", lambda input: input.log_softmax(1), given)
    layer(
        "binary_cross_entropy batch=2 size=7",
        lambda input, target: F.binary_cross_entropy_with_logits(input, target),
        given,
        {"target": values(2, 7).abs()},
    )


def optimizer(name, make, state, **options):
    """Stores the first step and the third. `state` maps our names to PyTorch's."""
    fields = " ".join(f"{key}={value}" for key, value in options.items())
    options = {key: value if value is True else single(value) for key, value in options.items()}
    if "beta1" in options:
        options["betas"] = options.pop("beta1"), options.pop("beta2")
    weights = values(11).requires_grad_()
    stepper = make([weights], lr=0.125, **options)

    def snapshot():
        kept = stepper.state[weights]
        tensors = {ours: kept.get(theirs, torch.zeros(11)) for ours, theirs in state.items()}
        return {
            key: tensor.detach().clone() for key, tensor in (tensors | {"weights": weights}).items()
        }

    for step in (1, 2, 3):
        weights.grad = with_first(values(11), 0, INF if step == 3 else 1)
        if step == 1 and name != "adagrad":  # whose state is the square itself, which does not fit
            weights.grad[2] = single(2e19)
        given = snapshot() | {"grad_weights": weights.grad.clone()}
        stepper.step()
        if step != 2:
            store(
                f"forward {name} size=11 {fields}",
                given,
                snapshot(),
                learning_rate=0.125,
                step=step,
            )


def optimizers():
    optim, velocity = torch.optim, {"velocity": "momentum_buffer"}
    optimizer("sgd", optim.SGD, velocity, momentum=0.9, weight_decay=0.1)
    optimizer("sgd", optim.SGD, velocity, momentum=0.9, nesterov=True)
    optimizer("adagrad", optim.Adagrad, {"sum_of_squares": "sum"}, weight_decay=0.1)
    squares = {"mean_square": "square_avg"}
    optimizer("rmsprop", optim.RMSprop, squares)
    optimizer(
        "rmsprop", optim.RMSprop, squares | velocity, alpha=0.9, momentum=0.5, weight_decay=0.1
    )
    optimizer("adadelta", optim.Adadelta, squares | {"mean_square_change": "acc_delta"})
    moments = {"mean": "exp_avg", "mean_square": "exp_avg_sq"}
    optimizer("adam", optim.Adam, moments, beta1=0.9, beta2=0.999, weight_decay=0.1)
    optimizer("adamw", optim.AdamW, moments, beta1=0.8, beta2=0.99)


def loss_scaling():
    zero, one = torch.zeros(1), torch.ones(1)
    for gradients in (values(21), with_first(values(21), 0, NAN)):
        found = zero.float()
        torch._amp_foreach_non_finite_check_and_unscale_([gradients.float()], found, one.float())
        given = {"grad_weights": gradients, "overflow": zero}
        store("forward find_overflow size=21", given, {"overflow": found})
    for overflow, scale, clean in ((0, 8, 1), (0, 8, 2), (1, 8, 2), (0, 2.0**127, 2)):
        given = {"overflow": overflow * one, "loss_scale": scale * one, "clean_steps": clean * one}
        after = {
            "loss_scale": given["loss_scale"].float(),
            "clean_steps": given["clean_steps"].int(),
        }
        torch._amp_update_scale_(*after.values(), given["overflow"].float(), 2, 0.25, 3)
        after |= {"overflow": zero, "steps_taken": (6 - overflow) * one}
        problem = "forward update_loss_scale backoff=0.25 interval=3"
        store(problem, given | {"steps_taken": 5 * one}, after)


def concatenation():
    parts = {f"part_{i}": values(size) for i, size in enumerate([3, 9, 1])}
    whole = torch.cat([F.pad(each, (0, max(4 - len(each), 0))) for each in parts.values()])
    store("forward concatenate sizes=3x9x1 padded_size=4", parts, {"whole": whole})
    store("backward concatenate sizes=3x9x1 padded_size=4", {"whole": whole}, parts)


for group in (
    products,
    activations,
    pooling,
    pooling_options,
    normalisation,
    huge_values,
    softmaxes,
    losses,
    elementwise,
    optimizers,
    loss_scaling,
    strided,
    transformer_layers,
    recurrent_cells,
    attention,
    image_layers,
    logarithms,
    concatenation,
):
    group()
lines = ",\n".join(map(json.dumps, cases))
Path(__file__).with_name("cases.json").write_text(
    f'{{"pytorch": "{torch.__version__}", "cases": [\n{lines}\n]}}\n'
)
