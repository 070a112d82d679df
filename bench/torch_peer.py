"""Times cuDNN and cuBLAS through PyTorch, and checks what they computed.

Calls are replayed from a CUDA graph, which leaves out Python's and PyTorch's overhead.
"""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch_reference
from peers import ERROR_BOUNDS, WRONG_CONVOLUTION
from problem import Problem

SAMPLES = 5
# A graph is long enough to hide the gap between two replays, and no longer.
GRAPH_SECONDS = 2e-3
MOST_CALLS = 64

LAYOUTS = {"NCHW": torch.contiguous_format, "NHWC": torch.channels_last}


@dataclass(frozen=True)
class Call:
    run: Callable[[], torch.Tensor]
    exact: Callable[[], torch.Tensor]
    own_kernels: bool = False  # PyTorch runs kernels of its own in place of NVIDIA's library


@dataclass(frozen=True)
class Timing:
    seconds: float
    error: float
    own_kernels: bool


def available() -> bool:
    return bool(torch.cuda.is_available())


def versions() -> str:
    cudnn = torch.backends.cudnn.version()  # type: ignore[no-untyped-call, unused-ignore]
    return f"PyTorch {torch.__version__}, CUDA {torch.version.cuda}, cuDNN {cudnn}"


def configure(precision: str) -> None:
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = precision != "float32"
    torch.backends.cuda.matmul.allow_tf32 = precision != "float32"


Uniform = Callable[..., torch.Tensor]  # makes an operand of the given sizes


def convolution(problem: Problem, uniform: Uniform) -> Call:
    batch, inputs, outputs, groups = map(
        problem.number, ("batch", "in_channels", "out_channels", "groups")
    )
    stride, padding, dilation = map(problem.size, ("stride", "padding", "dilation"))
    images = uniform(batch, inputs, *problem.size("input"))
    weights = uniform(outputs, inputs // groups, *problem.size("filter"))
    grad_output = uniform(batch, outputs, *problem.output_size())
    arguments = images, weights, None, stride, padding, dilation, False, [0, 0], groups

    def run() -> torch.Tensor:
        if problem.direction == "forward":
            return torch.convolution(*arguments)
        wanted = {"backward": 0, "backprop_weights": 1}[problem.direction]
        mask = [gradient == wanted for gradient in range(3)]  # of the input, the weights, the bias
        return torch.ops.aten.convolution_backward(grad_output, *arguments, mask)[wanted]

    return Call(
        run,
        lambda: torch_reference.convolution(problem, images, weights, grad_output),
        own_kernels=torch._C._select_conv_backend(*arguments).name != "Cudnn",
    )


def product(problem: Problem, uniform: Uniform) -> Call:
    batch, m, n, k = map(problem.number, ("batch", "m", "n", "k"))
    stored_a = uniform(batch, *((k, m) if problem.flag("transpose_a") else (m, k)))
    stored_b = uniform(batch, *((n, k) if problem.flag("transpose_b") else (k, n)))
    # A transposed view reaches cuBLAS as a flag, with no copy.
    a = stored_a.mT if problem.flag("transpose_a") else stored_a
    b = stored_b.mT if problem.flag("transpose_b") else stored_b
    return Call(
        lambda: torch.bmm(a, b) if batch > 1 else torch.mm(a[0], b[0])[None],
        lambda: torch_reference.product(problem, stored_a, stored_b),
    )


def make_call(problem: Problem, device: str, precision: str, layout: str) -> Call:
    dtype = {"bfloat16": torch.bfloat16, "float16": torch.float16}.get(precision, torch.float32)

    def uniform(*shape: int) -> torch.Tensor:
        # Drawn in float32, since values drawn in bfloat16 have a mean.
        values = torch.empty(shape, dtype=torch.float32, device=device).uniform_(-1, 1)
        return values.to(dtype, memory_format=LAYOUTS[layout], copy=True)

    return {"conv2d": convolution, "matmul": product}[problem.operation](problem, uniform)


def checked_error(problem: Problem, call: Call, result: torch.Tensor, precision: str) -> float:
    error = torch_reference.error_of(problem, result, call.exact())
    limit = WRONG_CONVOLUTION if problem.operation == "conv2d" else ERROR_BOUNDS[precision]
    if not error <= limit:
        raise RuntimeError(f"its error is {error:.2g}, and the limit is {limit:g}")
    return error


def burst(call: Callable[[], object], count: int) -> float:
    """Seconds a call, over `count` in a row on the current stream."""
    start, end = (
        torch.cuda.Event(enable_timing=True)  # type: ignore[no-untyped-call, unused-ignore]
        for _ in range(2)
    )
    start.record()
    for _ in range(count):
        call()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / 1e3 / count


class Timer:
    def __init__(self, duration: float) -> None:
        """A problem's samples take about `duration` together."""
        self.duration = duration
        # A graph cannot be captured on the default stream. Warming up on the same one makes
        # cuBLAS allocate that stream's workspace before the capture.
        self.stream = torch.cuda.Stream()  # type: ignore[no-untyped-call, unused-ignore]

    def measure(self, problem: Problem, precision: str, layout: str) -> Timing:
        """The median time of a call. Raises if the calls that were timed gave a wrong result."""
        configure(precision)
        with torch.cuda.stream(self.stream):
            call = make_call(problem, "cuda", precision, layout)
            seconds, result = self.replay(call.run)
            error = checked_error(problem, call, result, precision)
            return Timing(seconds, error, call.own_kernels)

    def replay(self, run: Callable[[], torch.Tensor]) -> tuple[float, torch.Tensor]:
        """The median time of a call, and the last one's result. Our stream must be the current."""
        burst(run, 1)  # cuDNN searches here
        calls = min(math.ceil(GRAPH_SECONDS / burst(run, 2)), MOST_CALLS)

        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=self.stream):
            for _ in range(calls - 1):
                run()
            result = run()
        graph.replay()  # the first replay uploads the graph
        replays = math.ceil(self.duration / SAMPLES / burst(graph.replay, 1))
        return statistics.median(
            burst(graph.replay, replays) for _ in range(SAMPLES)
        ) / calls, result
