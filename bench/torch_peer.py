"""Times cuDNN and cuBLAS through PyTorch, on NCHW float32 tensors.

Calls are replayed from a CUDA graph, which leaves out Python's and PyTorch's overhead. For
depthwise convolutions PyTorch prefers kernels of its own to cuDNN's; those are what is timed.
"""

import math
import statistics
from collections.abc import Callable

import torch
from problem import Problem

Call = Callable[[], object]

SAMPLES = 5
# A graph is long enough to hide the gap between two replays, and no longer.
GRAPH_SECONDS = 2e-3
MOST_CALLS = 64


def available() -> bool:
    return bool(torch.cuda.is_available())


def versions() -> str:
    cudnn = torch.backends.cudnn.version()  # type: ignore[no-untyped-call, unused-ignore]
    return f"PyTorch {torch.__version__}, CUDA {torch.version.cuda}, cuDNN {cudnn}"


def configure(precision: str) -> None:
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = precision == "tf32"
    torch.backends.cuda.matmul.allow_tf32 = precision == "tf32"


def uniform(device: str, *shape: int) -> torch.Tensor:
    return torch.empty(shape, dtype=torch.float32, device=device).uniform_(-1, 1)


def convolution(problem: Problem, device: str) -> Call:
    batch, inputs, outputs, groups = map(
        problem.number, ("batch", "in_channels", "out_channels", "groups")
    )
    stride, padding, dilation = map(problem.size, ("stride", "padding", "dilation"))
    images = uniform(device, batch, inputs, *problem.size("input"))
    weights = uniform(device, outputs, inputs // groups, *problem.size("filter"))
    if problem.direction == "forward":
        return lambda: torch.conv2d(images, weights, None, stride, padding, dilation, groups)

    grad_output = uniform(device, batch, outputs, *problem.output_size())
    wanted = {"backward": 0, "backprop_weights": 1}[problem.direction]
    mask = [gradient == wanted for gradient in range(3)]  # of the input, the weights, the bias
    return lambda: torch.ops.aten.convolution_backward(
        grad_output, images, weights, None, stride, padding, dilation, False, [0, 0], groups, mask
    )[wanted]


def product(problem: Problem, device: str) -> Call:
    batch, m, n, k = map(problem.number, ("batch", "m", "n", "k"))
    # A transposed view reaches cuBLAS as a flag, with no copy.
    a = uniform(device, batch, *((k, m) if problem.flag("transpose_a") else (m, k)))
    b = uniform(device, batch, *((n, k) if problem.flag("transpose_b") else (k, n)))
    a = a.mT if problem.flag("transpose_a") else a
    b = b.mT if problem.flag("transpose_b") else b
    if batch > 1:
        return lambda: torch.bmm(a, b)
    a, b = a[0], b[0]
    return lambda: torch.mm(a, b)


def make_call(problem: Problem, device: str) -> Call:
    return {"conv2d": convolution, "matmul": product}[problem.operation](problem, device)


def burst(call: Call, count: int) -> float:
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
    def __init__(self) -> None:
        # A graph cannot be captured on the default stream. Warming up on the same one makes
        # cuBLAS allocate that stream's workspace before the capture.
        self.stream = torch.cuda.Stream()  # type: ignore[no-untyped-call, unused-ignore]

    def seconds(self, problem: Problem, duration: float) -> float:
        """The median time of a call, from samples that take about `duration` together."""
        with torch.cuda.stream(self.stream):
            call = make_call(problem, "cuda")
            burst(call, 1)  # cuDNN searches here
            calls = min(math.ceil(GRAPH_SECONDS / burst(call, 2)), MOST_CALLS)

            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, stream=self.stream):
                for _ in range(calls):
                    call()
            graph.replay()  # the first replay uploads the graph
            replays = math.ceil(duration / SAMPLES / burst(graph.replay, 1))
            return statistics.median(burst(graph.replay, replays) for _ in range(SAMPLES)) / calls
