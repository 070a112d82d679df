"""A problem's text, as kernpick prints it, taken apart."""

import math
from dataclasses import dataclass

# The text leaves out a field that has its default.
DEFAULTS = {"padding": "0", "stride": "1", "dilation": "1", "groups": "1"}


@dataclass(frozen=True)
class Problem:
    direction: str
    operation: str
    fields: dict[str, str]

    @staticmethod
    def parse(text: str) -> "Problem":
        direction, operation, *fields = text.split()
        return Problem(direction, operation, DEFAULTS | dict(f.split("=") for f in fields))

    def number(self, field: str) -> int:
        return int(self.fields[field])

    def size(self, field: str) -> list[int]:
        """[height, width]"""
        height, _, width = self.fields[field].partition("x")
        return [int(height), int(width or height)]

    def flag(self, field: str) -> bool:
        return self.fields.get(field) in ("true", "1")

    def output_size(self) -> list[int]:
        axes = zip(
            *map(self.size, ("input", "filter", "padding", "stride", "dilation")), strict=True
        )
        return [
            (size + 2 * padding - dilation * (taps - 1) - 1) // stride + 1
            for size, taps, padding, stride, dilation in axes
        ]

    def as_peers_take_it(self) -> "Problem":
        """The same arithmetic as a conv2d or a matmul, if it is a dense or a conv_transpose2d."""
        fields = self.fields
        if self.operation == "dense":
            batch, inputs, outputs = fields["batch"], fields["inputs"], fields["outputs"]
            product = {
                "forward": f"m={batch} n={outputs} k={inputs} transpose_b=true",
                "backward": f"m={batch} n={inputs} k={outputs}",
                "backprop_weights": f"m={outputs} n={inputs} k={batch} transpose_a=true",
            }[self.direction]
            return Problem.parse(f"forward matmul batch=1 {product}")
        if self.operation != "conv_transpose2d":
            return self
        axes = zip(
            *map(self.size, ("input", "filter", "padding", "stride", "dilation")), strict=True
        )
        height, width = (
            (size - 1) * stride - 2 * padding + dilation * (taps - 1) + 1
            for size, taps, padding, stride, dilation in axes
        )
        swapped = {"in_channels": fields["out_channels"], "out_channels": fields["in_channels"]}
        direction = {"forward": "backward", "backward": "forward"}.get(self.direction)
        return Problem(
            direction or self.direction, "conv2d", fields | swapped | {"input": f"{height}x{width}"}
        )

    def sum_length(self) -> int:
        """The most products that one result adds up."""
        if self.operation == "matmul":
            return self.number("k")
        if self.direction == "backprop_weights":
            return self.number("batch") * math.prod(self.output_size())
        channels = self.number("in_channels" if self.direction == "forward" else "out_channels")
        return channels // self.number("groups") * math.prod(self.size("filter"))

    @property
    def grouped(self) -> bool:
        return self.number("groups") > 1

    @property
    def depthwise(self) -> bool:
        return self.grouped and self.number("groups") == self.number("in_channels")
