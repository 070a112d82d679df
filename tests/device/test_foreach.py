"""Operations on lists and fused optimisers, which take small tensors in bundles."""

import pytest
import torch
from torch.testing import assert_close

SHAPES = [(), (1,), (7,), (5, 9), (4, 3, 2, 2), (5000,), (300, 900)] + [(i,) for i in range(2, 40)]


def positive_lists(count):
    """Of every kind that is bundled, and some that are not."""

    def one_list():
        tensors = [torch.rand(shape) + 0.5 for shape in SHAPES]
        tensors[4] = tensors[4].contiguous(memory_format=torch.channels_last)
        return [*tensors, torch.rand(0), torch.rand(3).half() + 0.5, torch.rand(6).half() + 0.5]

    return [one_list() for _ in range(count)]


def on_device(tensors):
    return [each.to("kernpick") for each in tensors]


def on_host(tensors):
    return [each.detach().cpu() for each in tensors]


@pytest.mark.parametrize(
    "call",
    [
        lambda a, b, c: torch._foreach_sqrt(a),
        lambda a, b, c: torch._foreach_pow(2.0, a),
        lambda a, b, c: torch._foreach_add(a, b, alpha=3),
        lambda a, b, c: torch._foreach_mul(a[::-1][:2], [each.float() for each in b[::-1][:2]]),
        lambda a, b, c: torch._foreach_mul_(a, b[0]),
        lambda a, b, c: torch._foreach_mul_([a[2], a[3], a[2]], 2),
        lambda a, b, c: torch._foreach_add_([a[3].T, a[5][::2], a[2]], [b[3].T, b[5][:2500], b[2]]),
        lambda a, b, c: torch._foreach_addcdiv_(a, b, c, [i % 3 + 0.5 for i in range(len(a))]),
        lambda a, b, c: torch._foreach_addcmul_(a, b, c, torch.arange(len(a)) / 64),
        lambda a, b, c: torch._foreach_copy_(a, b),
        lambda a, b, c: torch._foreach_zero_(a),
        lambda a, b, c: torch._foreach_norm(a),
        lambda a, b, c: torch._foreach_norm(a[:-3], torch.inf),
        lambda a, b, c: torch._foreach_norm(a[:5], -1),
        lambda a, b, c: [torch.cat(a[7:-3]), torch.stack([a[3], b[3], c[3]], 1)],
    ],
)
def test_a_list_gives_the_cpus_results(call):
    lists = positive_lists(3)
    ours = [on_device(each) for each in lists]
    results, exact = call(*ours) or [], call(*lists) or []
    for tensors, wanted in [(results, exact), *zip(ours, lists, strict=True)]:
        assert_close(on_host(tensors), list(wanted), rtol=2e-3, atol=0)
        wide = [i for i, each in enumerate(wanted) if each.dtype == torch.float32]
        assert_close([tensors[i].cpu() for i in wide], [wanted[i] for i in wide], rtol=1e-5, atol=0)


def test_writing_a_bundle_is_seen_by_autograd():
    tensors = [torch.ones(3, device="kernpick", requires_grad=True) for _ in range(2)]
    loss = (tensors[0] * tensors[1]).sum()
    with torch.no_grad():
        torch._foreach_mul_(tensors, 2)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_lists_of_other_lengths_are_refused():
    tensors = on_device(positive_lists(1)[0])
    with pytest.raises(RuntimeError, match="same number of tensors"):
        torch._foreach_add_(tensors, tensors[1:])


@pytest.mark.parametrize("how", [{"foreach": True}, {"fused": True}])
@pytest.mark.parametrize(
    ("optimizer", "options"), [(torch.optim.AdamW, {}), (torch.optim.SGD, {"momentum": 0.9})]
)
def test_clipped_steps_are_the_cpus(optimizer, options, how):
    first, *gradients = (each[:-3] for each in positive_lists(4))

    def train(device, **how):
        weights = [each.to(device, copy=True).requires_grad_() for each in first]
        stepper = optimizer(weights, lr=0.1, **options, **how)
        for step, of_step in enumerate(gradients):
            for index, (weight, gradient) in enumerate(zip(weights, of_step, strict=True)):
                # The counts of steps then differ within a bundle.
                is_frozen = step == 1 and index % 2 == 1
                weight.grad = None if is_frozen else gradient.to(device, copy=True)
            torch.nn.utils.clip_grad_norm_(weights, 100)
            stepper.step()
        return on_host(weights)

    assert_close(train("kernpick", **how), train("cpu"), rtol=1e-5, atol=1e-5)


def test_one_layer_serves_a_bundle():
    sizes = range(1001, 1041)
    # It then has its pick at once, with no wait for other tests' searches.
    torch.use_deterministic_algorithms(True)
    try:
        torch._foreach_neg_([torch.empty(size, device="kernpick") for size in sizes])
    finally:
        torch.use_deterministic_algorithms(False)
    picks = "".join(torch.ops.kernpick.picks(0))
    assert f"function=negate a={sum(sizes)}" in picks
    assert "function=negate a=1001" not in picks
