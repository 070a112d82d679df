"""The training of examples/train_gpt, in PyTorch."""

import math

import torch
import torch.nn.functional as F
from torch_gpt import logits_of


def loss_of(weights, sequences):
    logits = logits_of(weights, sequences[:, :-1].clamp(min=0))
    return F.cross_entropy(logits.flatten(0, 1), sequences[:, 1:].flatten(), ignore_index=-1)


def training_batch(text, step, batch, length, seed=1):
    places = len(text) - len(text) // 10 - length
    indices = range(step * batch, (step + 1) * batch)
    fractions = (((seed << 32) + index) * 0x9E3779B97F4A7C15 % 2**64 >> 32 for index in indices)
    return torch.stack([text[each * places >> 32 :][: length + 1] for each in fractions])


def validation_loss(weights, text, length):
    tenth = text[-(len(text) // 10) - 1 :]
    padded = F.pad(tenth, (0, -(len(tenth) - 1) % length), value=-1)
    return loss_of(weights, padded.unfold(0, length + 1, length)).item()


def train(weights, text, steps, batch, length, highest_rate):
    """Returns each step's loss."""
    groups = [
        {"params": [each.requires_grad_()], "weight_decay": 0.1 * (each.dim() == 2)}
        for each in weights.values()
    ]
    optimizer, losses = torch.optim.AdamW(groups, betas=(0.9, 0.95)), []
    for step in range(steps):
        done = (step + 1) / steps
        for group in optimizer.param_groups:
            group["lr"] = highest_rate * min(20 * done, 0.55 + 0.45 * math.cos(math.pi * done))
        optimizer.zero_grad()
        loss = loss_of(weights, training_batch(text, step, batch, length))
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1)
        optimizer.step()
        losses.append(loss.item())
    return losses
