"""Networks and optimisers, beside the same on the CPU."""

import copy

import pytest
import timm
import torch
import torch.nn.functional as F
import transformers
from networks import SMALL, WHOLE
from torch import nn
from torch.testing import assert_close

DEVICE = "kernpick"
whole = pytest.mark.whole_models


def loss_and_gradient(model, loss_of, device):
    model = copy.deepcopy(model).to(device)
    loss = loss_of(model, device)
    loss.backward()
    gradients = [each.grad.cpu().flatten() for each in model.parameters() if each.grad is not None]
    return loss.item(), torch.cat(gradients).double()


@pytest.mark.parametrize("name", [*SMALL, *(pytest.param(each, marks=whole) for each in WHOLE)])
def test_a_network_has_the_cpus_loss_and_gradients(name):
    network = (SMALL | WHOLE)[name]()
    (loss, gradient), (exact_loss, exact) = (
        loss_and_gradient(*network, each) for each in (DEVICE, "cpu")
    )
    assert loss == pytest.approx(exact_loss, 1e-4)
    assert (gradient - exact).norm() < 1e-3 * exact.norm()


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_autocast_keeps_channels_last_and_scales_the_loss(dtype):
    model = nn.Sequential(nn.Conv2d(8, 8, 3), nn.BatchNorm2d(8), nn.ReLU()).to(
        DEVICE, memory_format=torch.channels_last
    )
    x = torch.randn(4, 8, 6, 6).to(DEVICE, memory_format=torch.channels_last)
    optimizer, losses = torch.optim.SGD(model.parameters(), 0.1), []
    scaler = torch.amp.GradScaler(
        DEVICE, 2.0**30, backoff_factor=2**-20, enabled=dtype == torch.float16
    )
    for _ in range(3):
        optimizer.zero_grad()
        with torch.autocast(DEVICE, dtype):
            y = model(x)
            loss = F.mse_loss(y, torch.ones_like(y))
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        losses.append(loss.item())
    assert y.dtype == dtype and y.is_contiguous(memory_format=torch.channels_last)
    # In float16 the first step overflows, and is skipped.
    assert (losses[1] == pytest.approx(losses[0], 1e-4)) == (dtype == torch.float16)
    assert losses[2] < losses[1] and scaler.get_scale() == (1024 if dtype == torch.float16 else 1)


@pytest.mark.parametrize("way", ["foreach", "fused"])
@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (torch.optim.AdamW, {}),
        (torch.optim.Adam, {"weight_decay": 0.1}),
        (torch.optim.SGD, {"momentum": 0.9}),
    ],
)
def test_an_optimiser_with_clipping_takes_the_cpus_steps(kind, settings, way):
    starts, ends = [torch.randn(3, 5), torch.randn(7)], []
    for device in DEVICE, "cpu":
        weights = [each.to(device, copy=True).requires_grad_() for each in starts]
        optimizer = kind(weights, 0.1, **settings, **{way: True})
        for _ in range(3):
            optimizer.zero_grad()
            sum(each.square().sum() for each in weights).backward()
            nn.utils.clip_grad_norm_(weights, 1)
            optimizer.step()
        ends.append(weights)
    assert_close(*ends, check_device=False)


def test_deterministic_algorithms_search_before_the_first_call():
    x = torch.randn(37, 53, device=DEVICE)
    torch.use_deterministic_algorithms(True)
    try:
        first = x @ x.T
        assert "m=37 n=37 k=53" in "".join(torch.ops.kernpick.picks(0))
        assert torch.equal(x @ x.T, first)
    finally:
        torch.use_deterministic_algorithms(False)


def greedy_tokens(model, prompt, device):
    given = {
        "input_ids": prompt.to(device),
        "attention_mask": torch.ones_like(prompt, device=device),
    }
    return model.eval().to(device).generate(**given, max_new_tokens=12, do_sample=False).tolist()


def test_sampling_keeps_to_the_likeliest_tokens():
    model, prompt = SMALL["gpt2"]()[0].eval().to(DEVICE), torch.randint(99, [1, 4], device=DEVICE)
    drawn = model.generate(
        prompt.expand(40, -1), max_new_tokens=1, do_sample=True, top_k=3, top_p=0.99, pad_token_id=0
    )
    assert set(drawn[:, -1].tolist()) == set(
        model(prompt).logits[0, -1].cpu().topk(3).indices.tolist()
    )


def test_a_small_model_generates_the_cpus_tokens():
    model, prompt = SMALL["llama"]()[0], torch.randint(99, [2, 5])
    assert greedy_tokens(model, prompt, DEVICE) == greedy_tokens(model, prompt, "cpu")


@whole
def test_the_published_gpt2_generates_the_cpus_text():
    name = "openai-community/gpt2"
    model = transformers.AutoModelForCausalLM.from_pretrained(name)
    prompt = transformers.AutoTokenizer.from_pretrained(name)(
        "The fastest way to", return_tensors="pt"
    ).input_ids
    assert greedy_tokens(model, prompt, DEVICE) == greedy_tokens(model, prompt, "cpu")


@whole
def test_the_published_resnet50_gives_the_cpus_logits():
    model, images = (
        timm.create_model("hf_hub:timm/resnet50.a1_in1k", pretrained=True).eval(),
        torch.randn(2, 3, 224, 224),
    )
    with torch.no_grad():
        exact = model(images)
        assert_close(model.to(DEVICE)(images.to(DEVICE)).cpu(), exact, rtol=1e-4, atol=1e-4)


@whole
def test_ten_thousand_steps_leave_memory_flat():
    model = nn.Sequential(nn.Linear(8, 8), nn.ReLU(), nn.Dropout(0.1), nn.Linear(8, 1)).to(DEVICE)
    optimizer, used = torch.optim.AdamW(model.parameters(), fused=True), []
    for step in range(10_001):
        optimizer.zero_grad()
        model(torch.randn(4, 8).to(DEVICE)).sum().backward()
        optimizer.step()
        if step % 100 == 0:
            torch.kernpick.wait_for_searches()
            torch.kernpick.synchronize()
            with open("/proc/self/statm") as pages:
                used.append((torch.kernpick.memory_reserved(), 4096 * int(pages.read().split()[1])))
    (on_device, on_host), (on_device_later, on_host_later) = used[10], used[-1]
    assert on_device_later == on_device and on_host_later - on_host < 4 << 20
