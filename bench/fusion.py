"""Joins a batch normalisation with the add and the activation after it, as BatchNorm can."""

import re
from dataclasses import dataclass

from torch import Tensor

FUSED_ACTIVATION = re.compile(r"forward activate .*(activation=relu6?)")


@dataclass
class Call:
    name: str
    problems: list[str]  # none for a call that is no layer of ours
    operands: list[Tensor]
    result: object

    def reads(self, tensor: object) -> bool:
        return any(operand is tensor for operand in self.operands)


def field_for(norm: Call, after: Call) -> str | None:
    """The field that makes the first call do the work of the second too."""
    if not norm.problems or not after.problems or not after.reads(norm.result):
        return None
    forward = norm.problems[0]
    if not forward.startswith("forward batch_norm ") or "activation=" in forward:
        return None
    if after.problems[0].startswith("forward add ") and "residual=" not in forward:
        return "residual=true"
    activation = FUSED_ACTIVATION.fullmatch(after.problems[0])
    return activation[1] if activation else None


def fused(calls: list[Call]) -> list[Call]:
    joined: list[Call] = []
    for index, call in enumerate(calls):
        norm = joined[-1] if joined else call
        field = field_for(norm, call)
        in_place = call.result is norm.result
        if not field or (
            not in_place and any(later.reads(norm.result) for later in calls[index + 1 :])
        ):
            joined.append(call)
            continue
        problems = [f"{text} {field}" if " batch_norm " in text else text for text in norm.problems]
        # The two gradients must still be added where the residual branch began.
        problems += [text for text in call.problems if text.startswith("backward add ")]
        joined[-1] = Call(norm.name, problems, norm.operands, call.result)
    return joined
