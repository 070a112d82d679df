"""examples/train_gpt, run as a user runs it, beside the same model in PyTorch."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import gpt
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

PROGRAM = Path(__file__).parents[2] / "build/bin/train_gpt"
LICENCES = sorted(
    each for each in Path("/usr/share/common-licenses").iterdir() if not each.is_symlink()
)
slow = pytest.mark.skipif("KERNPICK_TEST_WHOLE_MODELS" not in os.environ, reason="for check-all")


@pytest.fixture
def train(tmp_path):
    def run(*flags, fails=False):
        command = [PROGRAM, "--text", "text", *map(str, flags)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True)
        assert done.returncode == int(fails), done.stderr
        return (done.stderr if fails else done.stdout).decode(errors="replace")

    (tmp_path / "text").write_bytes(b"".join(each.read_bytes() for each in LICENCES))
    return run


def weights_in(file, prefix=""):
    tensors = {
        name.removeprefix(prefix): each
        for name, each in load_file(file).items()
        if name.startswith(prefix)
    }
    return {name: each for name, each in tensors.items() if not name.startswith("optimizer.")}


def metadata_of(file):
    with safe_open(file, "pt") as opened:
        return opened.metadata()


def validation_loss_in(output):
    return float(re.search(r"^validation loss (\d+\.\d{3})$", output, re.M)[1])


def error_of_logits(file, weights, text):
    """Relative to the largest of PyTorch's."""
    ours = load_file(file)["logits"]
    tokens = text[-(len(text) // 10) - 1 :][: len(ours)]
    with torch.no_grad():
        exact = gpt.logits_of(weights, tokens[None])[0]
    return (ours - exact).abs().max() / exact.abs().max()


def train_beside_pytorch(train, folder, size, steps, batch, length):
    """Returns what we print, and PyTorch's losses at each step and in validation."""
    flags = "--size", size, "--steps", steps, "--checkpoint", "saved"
    train(*flags, "--stop-at", 0, "--sample", 0)
    shutil.copy(folder / "saved", folder / "start")
    weights, text = weights_in(folder / "start"), torch.tensor([*(folder / "text").read_bytes()])
    losses = gpt.train(weights, text, steps, batch, length, 3e-3)
    return train(*flags), losses, gpt.validation_loss(weights, text, length)


def test_it_trains_as_pytorch_does_and_repeats_when_resumed(train, tmp_path):
    output, losses, validation_loss = train_beside_pytorch(train, tmp_path, "tiny", 30, 8, 32)
    printed = {
        int(step): float(loss)
        for step, loss in re.findall(r"^step (\d+)/30  loss (\S+)", output, re.M)
    }
    assert printed == pytest.approx(
        {step: losses[step - 1] for step in (1, *range(3, 31, 3))}, 1e-4
    )
    assert validation_loss_in(output) == pytest.approx(validation_loss, abs=1e-3)

    # The same start and the same picks, which only the checkpoint keeps.
    picks = {"picks": metadata_of(tmp_path / "saved")["picks"]}
    start = tmp_path / "start"
    save_file(load_file(start), tmp_path / "resumed", metadata_of(start) | picks)
    flags = "--size", "tiny", "--steps", 30, "--checkpoint", "resumed"
    train(*flags, "--stop-at", 13)
    resumed = train(*flags, "--logits", "logits")
    text = torch.tensor([*(tmp_path / "text").read_bytes()])
    assert error_of_logits(tmp_path / "logits", weights_in(tmp_path / "saved"), text) < 1e-5
    assert "resuming after step 13" in resumed
    assert metadata_of(tmp_path / "resumed") == metadata_of(tmp_path / "saved")
    torch.testing.assert_close(
        load_file(tmp_path / "resumed"), load_file(tmp_path / "saved"), rtol=0, atol=0
    )
    assert resumed.partition("validation")[2] == output.partition("validation")[2]


def test_bad_input_is_named_and_nothing_is_lost(train, tmp_path):
    save_file({"wte.weight": torch.zeros(3, 5)}, tmp_path / "other")
    other = (tmp_path / "other").read_bytes()
    (tmp_path / "cut").write_bytes(other[:-1])
    for flags, cause in {
        "--checkpoint other": "other is no checkpoint",
        "--weights other": "wte.weight is 3x5, and 256x32 is needed",
        "--weights cut": "cut: it is cut short",
        "--weights text": "text: it is no safetensors file",
        "--weights absent": "absent",
        "--checkpoint absent/saved": "absent/saved cannot be written",
        "--length 33": "beyond the model's context of 32",
    }.items():
        assert cause in train("--size", "tiny", *flags.split(), fails=True)
    assert (tmp_path / "other").read_bytes() == other

    (tmp_path / "text").write_bytes(b"\xff" * 20)
    assert "20 tokens are too few" in train(fails=True)
    assert "the token id 65535" in train("--size", "gpt2", fails=True)


@slow
@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_it_learns_as_much_in_16_bits(train, dtype):
    flags = "--size", "tiny", "--steps", 200
    exact = validation_loss_in(train(*flags))
    assert validation_loss_in(train(*flags, "--type", dtype)) == pytest.approx(exact, abs=0.05)


@slow
def test_the_defaults_learn_the_licences(train, tmp_path):
    output, _, validation_loss = train_beside_pytorch(train, tmp_path, "small", 600, 32, 64)
    print(output, f"PyTorch's validation loss {validation_loss:.3f}")
    assert validation_loss_in(output) < 2.3
    assert validation_loss_in(output) == pytest.approx(validation_loss, abs=0.05)


@slow
def test_the_published_weights_give_pytorchs_logits_and_gradients(train, tmp_path):
    from huggingface_hub import hf_hub_download

    published = hf_hub_download("openai-community/gpt2", "model.safetensors")
    text = torch.randint(50257, [640], generator=torch.Generator().manual_seed(1))
    (tmp_path / "text").write_bytes(text.numpy().astype("<u2").tobytes())
    flags = "--size gpt2 --steps 1 --batch 2 --length 32 --learning-rate 0 --sample 0"
    flags += " --logits logits"
    output = train(*flags.split(), "--weights", published, "--checkpoint", "saved")

    # After one step, AdamW's mean is a tenth of the clipped gradient.
    means = weights_in(tmp_path / "saved", "optimizer.mean.")
    weights = {name: each.double() for name, each in load_file(published).items() if name in means}
    (loss,) = gpt.train(weights, text, 1, 2, 32, 0)
    assert float(re.search(r"^step 1/1  loss (\S+)", output, re.M)[1]) == pytest.approx(loss, 1e-5)
    assert validation_loss_in(output) == pytest.approx(
        gpt.validation_loss(weights, text, 32), abs=1e-3
    )
    of_logits = error_of_logits(tmp_path / "logits", weights, text)
    print(f"the largest relative error of a logit: {of_logits:.2g}")
    assert of_logits < 1e-4
    errors = {
        name: (10 * means[name] - each.grad).norm() / each.grad.norm()
        for name, each in weights.items()
    }
    print(f"the largest relative error of a gradient: {max(errors.values()):.2g}")
    assert max(errors.values()) < 1e-3, errors
