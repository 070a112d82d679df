"""Operations that the adapter composes of others, beside the same on the CPU."""

import math

import pytest
import torch
import torch.nn.functional as F
from compare_samples import TOLERANCE, results_and_gradients
from torch.nn.utils.rnn import pad_sequence
from torch.testing import assert_close

CORE_ON_THE_HOST = {
    "aten::_fft_c2r": "takes complex numbers",
    "aten::_fft_r2c": "gives complex numbers",
}


def is_core(name):
    packet, _, overload = name.removeprefix("aten::").partition(".")
    return torch.Tag.core in getattr(getattr(torch.ops.aten, packet), overload or "default").tags


def stays_on_the_device(name):
    def has(key):
        return torch._C._dispatch_has_kernel_for_dispatch_key(name, key)

    # Beside a kernel for the CPU, a composite one only calls the form with `out`.
    kinds = "ImplicitAutograd", "ExplicitAutograd", "ExplicitAutogradNonFunctional"
    return has("PrivateUse1") or (not has("CPU") and any(has(f"Composite{each}") for each in kinds))


def test_all_of_core_aten_has_a_kernel():
    names = torch._C._dispatch_get_all_op_names()
    core = [each for each in names if each.startswith("aten::") and is_core(each)]
    assert len(core) > 150
    assert {each for each in core if not stays_on_the_device(each)} == set(CORE_ON_THE_HOST)


def numbers(*sizes):
    return torch.randn(sizes, requires_grad=True)


def assert_as_on_the_cpu(function, *arguments, **keywords):
    found, expected = (
        results_and_gradients(function, arguments, keywords, each) for each in ("kernpick", "cpu")
    )
    assert_close(found, expected, **TOLERANCE)


@pytest.mark.parametrize(
    ("size", "mode", "border", "aligns"),
    [
        ((4, 5), "bilinear", "zeros", False),
        ((1, 5), "bilinear", "reflection", True),
        ((4, 5), "nearest", "border", True),
        ((4, 5), "bicubic", "reflection", False),
        ((3, 4, 5), "bilinear", "border", False),
    ],
)
def test_sampling_within_and_beyond_the_edges(size, mode, border, aligns):
    grid = numbers(2, *[3] * len(size), len(size))
    assert_as_on_the_cpu(F.grid_sample, numbers(2, 3, *size), grid, mode, border, aligns)


@pytest.mark.parametrize(
    ("size", "settings"),
    [
        ((7,), {"mode": "linear", "scale_factor": 1.7}),
        ((5, 7), {"mode": "nearest", "scale_factor": 1.3}),
        ((5, 7), {"mode": "nearest-exact", "size": (8, 3)}),
        ((5, 7), {"mode": "bicubic", "size": (8, 3), "align_corners": True}),
        ((5, 17), {"mode": "bicubic", "size": (8, 3), "antialias": True}),
        ((5, 17), {"mode": "bilinear", "scale_factor": 0.45, "antialias": True}),
        ((3, 4, 5), {"mode": "nearest", "scale_factor": 2}),
        ((3, 4, 5), {"mode": "trilinear", "size": (5, 4, 2)}),
    ],
)
def test_resizing(size, settings):
    assert_as_on_the_cpu(F.interpolate, numbers(2, 3, *size), **settings)


@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
def test_bags_that_are_empty_or_padded(mode):
    indices, offsets = torch.tensor([1, 4, 1, 2, 2, 0, 2, 3]), torch.tensor([0, 3, 3, 5, 8])
    factors = numbers(8) if mode == "sum" else None
    settings = {"mode": mode, "include_last_offset": True, "padding_idx": 2}
    assert_as_on_the_cpu(
        F.embedding_bag, indices, numbers(5, 3), offsets, per_sample_weights=factors, **settings
    )


@pytest.mark.parametrize("p", [0.5, 2, math.inf])
def test_distances(p):
    assert_as_on_the_cpu(torch.cdist, numbers(2, 1, 4, 3), numbers(3, 5, 3), p)
    assert_as_on_the_cpu(F.pdist, numbers(5, 3), p)


def test_distances_never_hold_all_differences():
    a, b = torch.randn(200, 512), torch.randn(200, 512)
    torch.kernpick.reset_peak_memory_stats()
    before = torch.kernpick.memory_allocated()
    assert_as_on_the_cpu(torch.cdist, a, b, 1)
    assert torch.kernpick.max_memory_allocated() - before < a.nbytes * len(b) / 2


@pytest.mark.parametrize("includes_self", [False, True])
@pytest.mark.parametrize("how", ["amax", "amin", "prod"])
def test_scatters_that_reduce(how, includes_self):
    def scatter(start, index, terms):
        return start.scatter_reduce(1, index, terms, how, include_self=includes_self)

    index, with_nan = torch.randint(3, [2, 11]), torch.randn(3, 12)
    with_nan[:, 4] = math.nan
    assert_as_on_the_cpu(scatter, numbers(2, 4), index, numbers(2, 11))
    assert_as_on_the_cpu(scatter, torch.randn(2, 4), index, with_nan)


def test_adaptive_pooling_of_volumes():
    volumes = numbers(2, 3, 5, 4, 7)
    assert_as_on_the_cpu(F.adaptive_avg_pool3d, volumes, (3, 5, 2))
    assert_as_on_the_cpu(F.adaptive_max_pool3d, volumes, (3, 5, 2), return_indices=True)


def test_a_divisor_with_windows_that_overhang():
    assert_as_on_the_cpu(F.avg_pool2d, numbers(2, 3, 6, 8), 3, 2, 1, True, False, 5)


def test_transposed_convolution_of_volumes_whose_output_padding_reaches_the_stride():
    settings = {"stride": (2, 1, 1), "output_padding": 1, "dilation": (1, 2, 2), "groups": 2}
    assert_as_on_the_cpu(
        F.conv_transpose3d, numbers(2, 4, 3, 2, 3), numbers(4, 3, 2, 2, 2), numbers(6), **settings
    )


@pytest.mark.parametrize("is_padded", [False, True])
def test_ctc_with_repeated_empty_and_impossible_targets(is_padded):
    targets = [torch.tensor(each).long() for each in ([1, 1, 3], [], [2, 2], [3])]
    joined = pad_sequence(targets, batch_first=True) if is_padded else torch.cat(targets)
    scores = torch.randn(6, 4, 5).log_softmax(2).requires_grad_()
    lengths = [6, 4, 2, 5], [len(each) for each in targets]
    assert_as_on_the_cpu(F.ctc_loss, scores, joined, *lengths, reduction="none", zero_infinity=True)


@pytest.mark.parametrize(("axis", "lengths"), [(0, (3, 1, 1)), (2, (1, 1, 5))])
def test_weight_normalisation(axis, lengths):
    assert_as_on_the_cpu(torch._weight_norm, numbers(3, 4, 5), numbers(*lengths), axis)


@pytest.mark.parametrize("order", [(0, 2, 1, 3), (2, 0, 1, 3)])
def test_attention_gives_each_tokens_heads_side_by_side_in_the_querys_order(order):
    def attend(values):
        query = torch.empty_permuted(values.shape, order, device=values.device).copy_(values)
        output = F.scaled_dot_product_attention(query, query, query)
        assert values.is_cpu or output.permute(order).is_contiguous()
        return output

    assert_as_on_the_cpu(attend, numbers(2, 3, 5, 8))


def test_histograms():
    experts = torch.randint(8, [50])
    assert_as_on_the_cpu(torch.histc, torch.randn(50), 5, -1, 1)
    assert_as_on_the_cpu(torch.bincount, experts, torch.randn(50), 10)
    assert_close(experts.to("kernpick").histc(8, 0, 7).cpu(), experts.bincount(minlength=8))
