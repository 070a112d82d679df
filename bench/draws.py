"""Seeded problems of every operation, from the ranges that real networks use."""

import math
import random
from collections.abc import Callable

from problem import Problem

WEIGHTED = ["forward", "backward", "backprop_weights"]
MOST_FLOPS, MOST_ELEMENTS = 1e11, 1e8  # at a scale of 1


class Dice(random.Random):
    def size(self, least: int, most: int) -> int:
        """Each octave is as likely as the next."""
        return round(math.exp(self.uniform(math.log(least), math.log(most))))

    def width(self, least: int, most: int) -> int:
        """Of a layer. Designers mostly take multiples of 8 or 32."""
        size, multiple = self.size(least, most), self.choice([1, 8, 8, 32, 32])
        return size if size < multiple else size // multiple * multiple

    def batch(self) -> int:
        return self.choice([2 ** self.randint(0, 10), self.size(1, 1024)])


def image_convolution(dice: Dice) -> str:
    side, channels = dice.size(7, 300), dice.width(8, 1024)
    kind = dice.choice(["first", "pointwise", "plain", "plain", "depthwise", "grouped"])
    outputs, groups, dilation = dice.width(8, 1024), 1, 1
    taps, stride = dice.choice([3, 3, 3, 4, 5, 7]), dice.choice([1, 1, 1, 2])
    if kind == "first":
        channels, side = dice.choice([1, 3, 3, 4]), dice.size(28, 640)
        taps, stride = dice.choice([(3, 1), (3, 2), (5, 1), (7, 2), (11, 4), (4, 4), (16, 16)])
    elif kind == "pointwise":
        taps = 1
    elif kind == "depthwise":
        outputs = groups = channels
        taps = dice.choice([3, 3, 5, 7, 13, 31])
    elif kind == "grouped":
        groups = dice.choice([2, 4, 8, 32])
        channels = outputs = groups * dice.width(4, 64)
    elif stride == 1:
        dilation = dice.choice([1, 1, 1, 2, 6])
    padding = 0 if taps == stride else (taps - 1) // 2 * dilation
    return (
        f"conv2d batch={dice.batch()} in_channels={channels} out_channels={outputs} "
        f"input={side}x{dice.choice([side, side * 4 // 3])} filter={taps} padding={padding} "
        f"stride={stride} dilation={dilation} groups={groups}"
    )


def audio_convolution(dice: Dice) -> str:
    channels, outputs, groups = dice.width(8, 768), dice.width(8, 768), 1
    taps, stride = dice.choice([(3, 1), (3, 2), (7, 1), (8, 4), (11, 1), (16, 8)])
    kind = dice.choice(["first", "plain", "plain", "depthwise"])
    if kind == "first":
        channels = 1
        taps, stride = dice.choice([(7, 1), (10, 5), (80, 4), (400, 160), (1024, 256)])
    elif kind == "depthwise":
        outputs = groups = channels
        taps, stride = dice.choice([4, 9, 15, 31, 65]), 1
    return (
        f"conv2d batch={dice.batch()} in_channels={channels} out_channels={outputs} "
        f"input=1x{taps + dice.size(100, 100_000)} filter=1x{taps} padding=0x{(taps - 1) // 2} "
        f"stride=1x{stride} groups={groups}"
    )


def transposed_convolution(dice: Dice) -> str:
    """A decoder's, a generator's or a vocoder's."""
    if dice.random() < 0.3:
        taps, stride = dice.choice([(4, 2), (8, 4), (16, 8), (1024, 256)])
        shape = f"input=1x{dice.size(20, 10_000)} filter=1x{taps} stride=1x{stride}"
        outputs = 1 if stride > 8 else dice.width(8, 256)
    else:
        taps, padding = dice.choice([(2, 0), (3, 1), (4, 1)])
        shape = f"input={dice.size(4, 150)} filter={taps} padding={padding} stride=2"
        outputs = dice.choice([3, dice.width(8, 512), dice.width(8, 512)])
    channels = f"in_channels={dice.width(16, 1024)} out_channels={outputs}"
    return f"conv_transpose2d batch={dice.batch()} {channels} {shape}"


def dense(dice: Dice) -> str:
    samples = dice.batch() * dice.choice([1, 1, dice.size(8, 512)])
    return f"dense batch={samples} inputs={dice.width(8, 16384)} outputs={dice.width(2, 16384)}"


def attention_product(dice: Dice) -> str:
    batch, keys, depth = dice.size(4, 4096), dice.size(8, 2048), dice.width(16, 256)
    rows = f"matmul batch={batch} m={dice.choice([1, keys, keys])}"
    return dice.choice(
        [f"{rows} n={keys} k={depth} transpose_b=true", f"{rows} n={depth} k={keys}"]
    )


def on_images(dice: Dice) -> str:
    side = dice.size(4, 300)
    images = f"batch={dice.batch()} channels={dice.width(1, 2048)} input={side}"
    window = dice.choice(["2", "3 padding=1 stride=2", "3 padding=1 stride=1", str(side)])
    pooling = f"{dice.choice(['max', 'avg'])}_pool2d {images} window={window}"
    return dice.choice([pooling, f"batch_norm {images}"])


def on_rows(dice: Dice) -> str:
    """From a table's few columns to a vocabulary, or all of an image."""
    size = dice.width(2, dice.choice([64, 8192, 8192, 4_000_000]))
    rows = f"batch={max(dice.size(10_000, 100_000_000) // size, 2)}"
    return dice.choice(
        [
            f"softmax {rows} size={size}",
            f"layer_norm {rows} size={size}",
            f"batch_norm {rows} channels={min(size, 8192)}",
            f"softmax_cross_entropy {rows} classes={size}",
        ]
    )


def elementwise(dice: Dice) -> str:
    samples = f"batch={dice.batch()} size={dice.size(100, 10_000_000)}"
    activation = dice.choice(["relu", "gelu", "silu", "tanh", "sigmoid"])
    return dice.choice(
        [
            f"activate {samples} activation={activation}",
            f"add {samples}",
            f"dropout {samples} probability=0.1",
            f"squared_loss {samples}",
        ]
    )


def optimiser(dice: Dice) -> str:
    rule = dice.choice(["sgd", "adagrad", "rmsprop", "adadelta", "adam", "adamw"])
    return f"{rule} size={dice.size(1000, 100_000_000)}"


# Each kind of problem with its directions, and how often it is drawn.
KINDS: list[tuple[Callable[[Dice], str], list[str], int]] = [
    (image_convolution, WEIGHTED, 14),
    (audio_convolution, WEIGHTED, 6),
    (transposed_convolution, WEIGHTED, 2),
    (dense, WEIGHTED, 6),
    (attention_product, ["forward"], 3),
    (on_images, ["forward", "backward"], 4),
    (on_rows, ["forward", "backward"], 4),
    (elementwise, ["forward", "backward"], 2),
    (optimiser, ["forward"], 1),
]


def flops_and_elements(problem: Problem) -> tuple[float, float]:
    """The second is of its largest tensor."""
    problem = problem.as_peers_take_it()
    number = problem.number
    if problem.operation == "matmul":
        batch, m, n, k = map(number, ("batch", "m", "n", "k"))
        return 2 * batch * m * n * k, batch * max(m * k, k * n, m * n)
    if problem.operation == "conv2d":
        inputs = number("batch") * number("in_channels") * math.prod(problem.size("input"))
        outputs = number("batch") * number("out_channels") * math.prod(problem.output_size())
        terms = number("in_channels") // number("groups") * math.prod(problem.size("filter"))
        return 2 * outputs * terms, max(inputs, outputs)
    sizes = [
        number(name) for name in ("batch", "size", "channels", "classes") if name in problem.fields
    ]
    return 0, math.prod(sizes + (problem.size("input") if "input" in problem.fields else []))


def draw(seed: int, count: int, scale: float = 1) -> list[str]:
    """Problem texts. `scale` shrinks the limits on their work and on their tensors."""
    dice = Dice(seed)
    problems: list[str] = []
    while len(problems) < count:
        make, directions, _ = dice.choices(KINDS, [share for *_, share in KINDS])[0]
        # A kind that is often too large must not become rare.
        while True:
            text = f"{dice.choice(directions)} {make(dice)}"
            flops, elements = flops_and_elements(Problem.parse(text))
            if flops <= MOST_FLOPS * scale and elements <= MOST_ELEMENTS * math.sqrt(scale):
                break
        problems.append(text)
    return problems
