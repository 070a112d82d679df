"""Memory, copies, generators, saving and the way to the host."""

import copy
import io
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch import nn
from torch.testing import assert_close

DEVICE = "kernpick"


def run_script(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=600
    )


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.int8, torch.complex64])
def test_views_of_any_type_are_copied_both_ways(dtype):
    host = torch.arange(60).to(dtype).view(3, 4, 5)
    tensor = host.to(DEVICE)
    for each in host, tensor:
        each[1:, :, ::2] = torch.full((4, 3), 7).to(dtype)
    assert_close(tensor.permute(2, 0, 1)[1::2].cpu(), host.permute(2, 0, 1)[1::2])


@pytest.mark.filterwarnings("ignore:.*runs on the host")
def test_a_conjugated_view_is_copied(monkeypatch):
    monkeypatch.delenv("KERNPICK_TORCH_FALLBACK")
    assert torch.tensor([1j, 2], device=DEVICE).conj().cpu().tolist() == [-1j, 2]


def test_a_copy_may_overlap_its_source():
    tensor = torch.arange(12.0, device=DEVICE).view(3, 4)
    tensor[:, 1] = tensor[:, 0]
    tensor[1:] = tensor[:-1]
    assert tensor[:, :2].tolist() == [[0, 0], [0, 0], [4, 4]]


def test_a_copy_that_does_not_block_takes_the_values_of_its_moment():
    pinned, pageable = torch.ones(1 << 19).pin_memory(), torch.ones(1 << 19)
    assert pinned.is_pinned() and not pageable.is_pinned()
    copies = [each.to(DEVICE, non_blocking=True) for each in (pinned, pageable)]
    pageable.zero_()
    del pinned
    torch.empty(1 << 19, pin_memory=True).zero_()
    assert [each.sum().item() for each in copies] == [1 << 19] * 2


def test_memory_is_counted_reused_and_given_back():
    torch.kernpick.empty_cache()
    torch.kernpick.reset_peak_memory_stats()
    allocated, reserved = torch.kernpick.memory_allocated(), torch.kernpick.memory_reserved()
    whole = torch.empty(64 << 20, dtype=torch.uint8, device=DEVICE)
    start = whole.data_ptr()
    del whole
    parts = [torch.empty(size << 20, dtype=torch.uint8, device=DEVICE) for size in (40, 24)]
    assert parts[0].data_ptr() == start
    assert (
        torch.kernpick.max_memory_allocated()
        == torch.kernpick.memory_allocated()
        == allocated + (64 << 20)
    )
    parts.clear()
    torch.kernpick.empty_cache()
    assert (torch.kernpick.memory_allocated(), torch.kernpick.memory_reserved()) == (
        allocated,
        reserved,
    )


def test_the_process_goes_on_after_it_is_out_of_memory():
    with pytest.raises(torch.OutOfMemoryError, match="Tried to allocate 4398046511104 bytes"):
        torch.empty(1 << 40, device=DEVICE)
    assert torch.ones(3, device=DEVICE).sum().item() == 3


def test_seeds_and_states_repeat_the_numbers():
    def draw(**source):
        return torch.randn(1000, device=DEVICE, **source).cpu()

    first, state, second = draw(), torch.kernpick.get_rng_state(), draw()
    assert abs(first @ second) < 150 and abs(first.std() - 1) < 0.1
    assert torch.equal(draw(generator=torch.Generator(DEVICE).manual_seed(1)), first)
    torch.kernpick.set_rng_state(state)
    assert torch.equal(draw(), second)


@pytest.mark.parametrize(
    ("draw", "mean", "deviation"),
    [
        (lambda x: x.uniform_(2, 4), 3, 3**-0.5),
        (lambda x: x.bernoulli_(0.2), 0.2, 0.4),
        (lambda x: x.random_(-3, 4), 0, 2),
        (lambda x: x.exponential_(2), 0.5, 0.5),
        (lambda x: x.geometric_(0.75), 4 / 3, 2 / 3),
        (lambda x: nn.functional.dropout(x.fill_(1), 0.2), 1, 0.5),
        (lambda x: x.new_tensor([1, 0, 1]).multinomial(len(x), replacement=True), 1, 1),
        (lambda x: x.new_tensor([4, 1]).expand(len(x), 2).multinomial(1), 0.2, 0.4),
    ],
)
def test_random_numbers_have_their_moments(draw, mean, deviation):
    numbers = draw(torch.empty(40_000, device=DEVICE)).cpu().float()
    assert [numbers.mean(), numbers.std()] == pytest.approx([mean, deviation], abs=deviation / 25)


def test_shared_weights_stay_shared_when_moved_copied_and_saved():
    model = nn.Sequential(nn.Embedding(5, 3), nn.Linear(3, 5))
    model[1].weight = model[0].weight
    expected = model[0].weight.detach().clone()
    file = io.BytesIO()
    torch.save(model.to(DEVICE), file)
    file.seek(0)
    for each in model, copy.deepcopy(model), torch.load(file, weights_only=False):
        assert each[0].weight is each[1].weight and each[0].weight.device.type == DEVICE
        assert_close(each[0].weight.cpu(), expected)


def test_printing_needs_no_host():
    assert (
        str(torch.tensor([0.5, 2], device=DEVICE))
        == "tensor([0.5000, 2.0000], device='kernpick:0')"
    )


def test_what_is_lacking_runs_on_the_host_with_one_warning(monkeypatch):
    tensor = torch.tensor([1.0, 4], device=DEVICE)
    with pytest.raises(NotImplementedError, match="aten::digamma needs the host"):
        tensor.digamma()
    monkeypatch.delenv("KERNPICK_TORCH_FALLBACK")
    with pytest.warns(UserWarning, match="aten::digamma runs on the host") as warnings:
        for _ in range(3):
            assert_close(tensor.digamma().cpu(), tensor.cpu().digamma())
    assert len(warnings) == 1 and torch.kernpick.host_calls()["aten::digamma"] == 3
    monkeypatch.setenv("KERNPICK_TORCH_FALLBACK", "never")
    with pytest.raises(ValueError, match="warn or error"):
        tensor.digamma()


@pytest.mark.filterwarnings("ignore:.*runs on the host")
def test_the_host_keeps_the_running_statistics_in_float64(monkeypatch):
    monkeypatch.delenv("KERNPICK_TORCH_FALLBACK")
    host = nn.Sequential(nn.Conv1d(2, 3, 2), nn.BatchNorm1d(3)).double()
    model, x = copy.deepcopy(host).to(DEVICE), torch.randn(4, 2, 5).double()
    host(x).exp().sum().backward()
    model(x.to(DEVICE)).exp().sum().backward()
    assert_close(model.state_dict(), host.state_dict(), check_device=False)
    assert_close(model[0].weight.grad.cpu(), host[0].weight.grad)


def test_bad_arguments_get_pytorchs_own_errors():
    matrix = torch.ones(2, 3, device=DEVICE)
    with pytest.raises(RuntimeError, match="shapes cannot be multiplied"):
        matrix @ matrix
    with pytest.raises(RuntimeError, match="on the same device"):
        matrix + matrix.cpu()
    with pytest.raises(RuntimeError, match="no device kernpick:63"):
        matrix.to("kernpick:63")
    with pytest.raises(RuntimeError, match="index.* 5 "):
        matrix[torch.tensor([5], device=DEVICE)].cpu()
    assert matrix.sum().item() == 6


def test_synchronize_reaches_the_device():
    torch.ones(2, device=DEVICE)[torch.tensor([5], device=DEVICE)]
    with pytest.raises(RuntimeError, match="index.* 5 "):
        torch.kernpick.synchronize()


def test_an_event_marks_the_work_before_it():
    event = torch.Event(DEVICE)
    torch.ones(1 << 20, device=DEVICE)
    event.record()
    event.synchronize()
    assert event.query()


def test_the_readmes_example_reports_each_layers_kernel():
    done = run_script(Path(__file__).parents[2] / "examples/from_pytorch.py")
    assert "backprop_weights conv2d batch=8 in_channels=3" in done.stdout, done.stderr


def test_tensors_move_between_two_devices():
    script = """
import torch, kernpick.torch
first = torch.arange(3.0, device="kernpick:0", requires_grad=True)
(first.to("kernpick:1") * 2).sum().backward()
print(torch.kernpick.device_count(), first.grad)
"""
    done = run_script("-c", script, POCL_DEVICES="pthread pthread")
    assert done.stdout == "2 tensor([2., 2., 2.], device='kernpick:0')\n", done.stderr


def test_a_missing_compiler_is_named(tmp_path):
    done = run_script(
        "-c", "import kernpick.torch", CXX="absent++", TORCH_EXTENSIONS_DIR=str(tmp_path)
    )
    assert "there is no absent++. Install a C++20 compiler" in done.stderr


def test_two_ranks_train_as_one_does():
    done = run_script(
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        "--master-port=29731",
        Path(__file__).with_name("two_ranks.py"),
    )
    assert done.returncode == 0 and done.stdout.count("matches") == 2, done.stderr[-3000:]
