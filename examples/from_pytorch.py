import torch

import kernpick.torch  # noqa: F401

model = torch.nn.Conv2d(3, 16, 3).to("kernpick")
model(torch.randn(8, 3, 32, 32, device="kernpick")).square().mean().backward()
print(torch.kernpick.report())
