"""The layers of transformers and recurrent networks, as in test_pytorch.py."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from drawing import ACTIVATIONS, gradients, pair, rows, single, upto, values

pytestmark = pytest.mark.usefixtures("seed")


@pytest.mark.parametrize("longest", [30, 1500, 20_000])
def test_rms_norm(check, longest):
    x = values(upto(9), upto(longest, longest // 2))
    fields, w = {"batch": len(x), "size": x.shape[1]}, values(x.shape[1])
    y = F.rms_norm(x, w.shape, w, 1e-6)
    dy, exact = gradients(y, input=x, weights=w)
    check("forward rms_norm", fields, {"input": x, "weights": w}, {"output": y})
    check("backward rms_norm", fields, {"grad_output": dy, "input": x, "weights": w}, exact)
    del exact["grad_input"]
    check("backprop_weights rms_norm", fields, {"grad_output": dy, "input": x}, exact)


@pytest.mark.parametrize("activation", ["silu", "gelu", "sigmoid", "relu"])
def test_gated_activation(check, each_candidate, activation):
    fields = {"batch": upto(9), "size": upto(70), "activation": activation}
    both = 4 * values(fields["batch"], 2 * fields["size"])
    gates, others = both.chunk(2, 1)
    y = ACTIVATIONS[activation](gates) * others
    check("forward gated_activation", fields, {"gates": gates, "values": others}, {"output": y})
    dy, exact = gradients(y, both=both)
    for operation in each_candidate(
        "backward gated_activation", **fields, row_stride=both.shape[1]
    ):
        packed = single(both).ravel()
        halves = {"gates": packed[: -fields["size"]], "values": packed[fields["size"] :]}
        in_place = {"grad_" + name: each for name, each in halves.items()}
        operation.run(grad_output=single(dy), **halves, **in_place)
        np.testing.assert_allclose(packed, exact["grad_both"].flatten(), 1e-5, 1e-5)


@pytest.mark.parametrize("activation", ["gelu", "gelu_tanh", "silu"])
def test_dense_keeps_its_pre_activation(check, activation):
    x = values(upto(40), upto(40))
    weights = values(upto(40), x.shape[1])
    bias = values(len(weights))
    fields = {"batch": len(x), "inputs": x.shape[1], "outputs": len(weights), "bias": True}
    fields |= {"activation": activation, "pre_activation": True}
    kept = {"pre_activation": F.linear(x, weights, bias)}
    y = ACTIVATIONS[activation](kept["pre_activation"])
    dy, exact = gradients(y, input=x, weights=weights, bias=bias)
    dx, given = {"grad_input": exact.pop("grad_input")}, kept | {"grad_output": dy}
    check(
        "forward dense",
        fields,
        {"input": x, "weights": weights, "bias": bias},
        kept | {"output": y},
        x.shape[1],
    )
    check("backward dense", fields, given | {"weights": weights}, dx, len(weights))
    check("backprop_weights dense", fields, given | {"input": x}, exact, len(x))


@pytest.mark.parametrize("interleaved", [False, True])
def test_rotary_embedding(check, interleaved):
    x = values(*pair(3), upto(9), 2 * upto(40))
    fields = dict(zip(("batch", "heads", "positions", "depth"), x.shape, strict=True))
    fields["interleaved"] = interleaved
    angles = 4 * values(x.shape[2], x.shape[3] // 2).detach()
    pairs = x.unflatten(3, (-1, 2)) if interleaved else x.unflatten(3, (2, -1)).mT
    turned = torch.view_as_real(torch.complex(*pairs.unbind(4)) * torch.exp(1j * angles))
    y = (turned if interleaved else turned.mT).flatten(3)
    dy, dx = gradients(y, input=x)
    tables = {"cosines": angles.cos(), "sines": angles.sin()}
    check("forward rotary_embedding", fields, {"input": x} | tables, {"output": y})
    check("backward rotary_embedding", fields, {"grad_output": dy} | tables, dx)


def test_lstm_cell(check):
    fields, cell = rows(40)
    gates, size = 4 * values(len(cell), 4 * fields["size"]), fields["size"]
    weights = torch.eye(4 * size).double(), torch.zeros(4 * size, size).double()
    y, next_cell = torch.lstm_cell(gates, [cell, cell], *weights)
    given = {"gates": gates, "cell": cell}
    check("forward lstm_cell", fields, given, {"output": y, "next_cell": next_cell})
    (dy, grad_next_cell), exact = gradients(torch.stack([y, next_cell]), **given)
    check(
        "backward lstm_cell",
        fields,
        given | {"grad_output": dy, "grad_next_cell": grad_next_cell},
        exact,
    )
    y, _ = torch.lstm_cell(gates, [cell, cell], *weights)
    dy, exact = gradients(y, **given)
    check("backward lstm_cell", fields, given | {"grad_output": dy}, exact)


def test_gru_cell(check):
    fields, hidden = rows(40)
    size = fields["size"]
    given = {name: 2 * values(len(hidden), 3 * size) for name in ("input_gates", "hidden_gates")}
    weights = torch.eye(3 * size).double(), torch.zeros(3 * size, size).double()
    no_bias = torch.zeros(3 * size).double()
    y = torch.cat(
        [
            torch.gru_cell(x[None], state[None], *weights, no_bias, bias)
            for x, bias, state in zip(*given.values(), hidden, strict=True)
        ]
    )
    given["hidden"] = hidden
    dy, exact = gradients(y, **given)
    check("forward gru_cell", fields, given, {"output": y})
    check("backward gru_cell", fields, given | {"grad_output": dy}, exact)


@pytest.mark.parametrize("max_norm", [0.125, 100])
def test_clip_gradients(check, max_norm):
    weights = values(upto(3000))
    weights.grad = values(len(weights)).detach()
    given = {"grad_weights": weights.grad.clone(), "norm": weights.grad.norm()[None]}
    torch.nn.utils.clip_grad_norm_(weights, max_norm)
    fields = {"size": len(weights), "max_norm": max_norm}
    check("forward clip_gradients", fields, given, {"grad_weights": weights.grad})


@pytest.mark.parametrize(("count", "padded_size"), [(1, 0), (32, 0), (7, 5000)])
def test_concatenate(check, count, padded_size):
    parts = {f"part_{i}": values(upto(9000)) for i in range(count)}
    whole = torch.cat([F.pad(x, (0, max(padded_size - len(x), 0))) for x in parts.values()])
    fields = {"sizes": [len(x) for x in parts.values()], "padded_size": padded_size}
    check("forward concatenate", fields, parts, {"whole": whole})
    check("backward concatenate", fields, {"whole": whole}, parts)
