"""Follows a network's forward pass, and lists the problems of its training step."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from fusion import Call, fused
from layer_list import Layer
from networks import Network
from torch import nn
from torch.overrides import TorchFunctionMode
from translation import TRANSLATIONS, attention_output, describe


@dataclass
class Trace:
    layers: dict[str, Layer] = field(default_factory=dict)  # by problem text
    # The calls that we have no layer for, by the class of the module that makes them.
    lacking: dict[str, Counter[str]] = field(default_factory=dict)

    def add(self, name: str, problem: str) -> None:
        self.layers.setdefault(problem, Layer(name, 0, problem)).count += 1


def tensors_in(value: object) -> list[torch.Tensor]:
    if isinstance(value, list | tuple):
        return [tensor for each in value for tensor in tensors_in(each)]
    return [value] if isinstance(value, torch.Tensor) else []


def storages(value: object) -> set[torch.UntypedStorage]:
    return {tensor.untyped_storage() for tensor in tensors_in(value)}


class Recorder(TorchFunctionMode):  # type: ignore[misc, unused-ignore]
    """Sees each call of PyTorch. One that writes a tensor is either a layer or lacking."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.trace = Trace()
        self.calls: list[Call] = []
        self.names = {module: name for name, module in model.named_modules()}
        self.running = [model]
        for module in self.names:
            module.register_forward_pre_hook(lambda module, _: self.running.append(module))
            module.register_forward_hook(self.leave)

    def leave(self, *_: object) -> None:
        self.running.pop()

    def __torch_function__(
        self, func: Callable[..., Any], types: object, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        call, module = func.__name__, self.running[-1]
        problems = TRANSLATIONS[call](*args, **kwargs) if call in TRANSLATIONS else None
        is_attention = problems and call == "scaled_dot_product_attention"

        operands = tensors_in([*args, *kwargs.values()])
        versions = [tensor._version for tensor in operands]
        result = attention_output(args[0]) if is_attention else func(*args, **kwargs)
        in_place = versions != [tensor._version for tensor in operands]
        writes = in_place or storages(result) - storages(operands)
        # A module's counter, such as BatchNorm's count of batches, is no layer.
        counts = in_place and result.dim() == 0 and not result.is_floating_point()
        if problems is None and writes and not counts:
            self.trace.lacking.setdefault(type(module).__name__, Counter())[call] += 1
        if problems or (tensors_in(result) and not counts):
            self.calls.append(Call(self.names[module] or call, problems or [], operands, result))
        return result


def trace(network: Network) -> Trace:
    with Recorder(network.model) as recorder:
        network.forward(network.inputs)
    result: Trace = recorder.trace
    for call in fused(recorder.calls):
        for problem in call.problems:
            result.add(call.name, problem)
    size = sum(weights.numel() for weights in network.model.parameters())
    step = describe(network.optimiser.operation, {"size": size, **network.optimiser.settings})
    result.add("optimiser", f"forward {step}")
    return result
