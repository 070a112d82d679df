"""The networks of train_mnist and train_mlp in eager PyTorch, at its defaults.

The values do not change the time, so they are random. All of them are on the device beforehand.
"""

import time

import torch
from torch import nn


def mnist() -> tuple[nn.Module, torch.Tensor, int]:
    network = nn.Sequential(
        *(nn.Conv2d(1, 8, 5, padding=2), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(8, 16, 5, padding=2), nn.ReLU(), nn.MaxPool2d(3)),
        *(nn.Flatten(), nn.Linear(256, 150), nn.Tanh(), nn.Linear(150, 10)),
    )
    return network, torch.randn(60_000, 1, 28, 28), 128


def mlp() -> tuple[nn.Module, torch.Tensor, int]:
    network = nn.Sequential(
        nn.Linear(50, 50), nn.ELU(), nn.Linear(50, 11), nn.ELU(), nn.Linear(11, 2)
    )
    return network, torch.randn(1_000_000, 50), 1000


def epoch_seconds(program: str, device: str, epochs: int) -> list[float]:
    network, inputs, batch = {"train_mnist": mnist, "train_mlp": mlp}[program]()
    network, inputs = network.to(device), inputs.to(device)
    labels = (inputs.flatten(1)[:, 0] > 0).long()
    optimiser = torch.optim.SGD(network.parameters(), lr=0.01, momentum=0.9)
    times = []
    for _ in range(epochs):
        start = time.perf_counter()
        for indices in torch.randperm(len(inputs), device=device).split(batch):
            optimiser.zero_grad()
            loss = nn.functional.cross_entropy(network(inputs[indices]), labels[indices])
            torch.autograd.backward(loss)
            optimiser.step()
        loss.item()  # waits for the device
        times.append(time.perf_counter() - start)
    return times
