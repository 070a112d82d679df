"""Under torchrun: each rank has half of the batch, and must end as one rank with all of it."""

import copy

import torch
import torch.distributed as dist
from torch import nn

import kernpick.torch  # noqa: F401


def train(model, x):
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    for _ in range(4):
        optimizer.zero_grad()
        model(x).square().mean().backward()
        optimizer.step()


dist.init_process_group("gloo")
torch.manual_seed(1)
alone = nn.Sequential(nn.Linear(6, 9), nn.ReLU(), nn.Linear(9, 2)).to("kernpick")
x, shared = torch.randn(8, 6).to("kernpick"), copy.deepcopy(alone)
# The first rank's weights must reach the other.
shared[0].weight.data += dist.get_rank()
train(alone, x)
train(nn.parallel.DistributedDataParallel(shared), x.chunk(2)[dist.get_rank()])
torch.testing.assert_close(shared.state_dict(), alone.state_dict())
print("matches")
dist.destroy_process_group()
