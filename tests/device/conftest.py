import pytest
import torch

import kernpick.torch  # noqa: F401


@pytest.fixture(autouse=True)
def on_the_device_alone(monkeypatch):
    monkeypatch.setenv("KERNPICK_TORCH_FALLBACK", "error")
    torch.manual_seed(1)
