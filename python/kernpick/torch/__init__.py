"""Importing this gives PyTorch the device "kernpick", and the module torch.kernpick."""

import torch

from . import _build, _device, _distributed

_build.load_adapter()
torch.utils.rename_privateuse1_backend("kernpick")
torch._register_device_module("kernpick", _device)
torch.utils.generate_methods_for_privateuse1_backend(for_storage=True)
_distributed.stage_through_host()

# Printing chooses its format by arithmetic in float64, which is not worth a warning.
_as_float64 = torch._tensor_str.tensor_totype
torch._tensor_str.tensor_totype = lambda t: _as_float64(
    t.cpu() if t.device.type == "kernpick" else t
)
