"""The libraries that kernpick is compared with, and how each is run."""

from dataclasses import dataclass

PRECISIONS = {"float32": "float32", "tf32": "TF32", "float16": "float16", "bfloat16": "bfloat16"}
OWN_KERNELS = "PyTorch's own kernels"

# On the largest error, over sqrt(L) * rms(a) * rms(b). The first two are kernpick's own. In
# bfloat16, rounding a result of 6 standard deviations already costs 0.023, and in float16 0.003.
ERROR_BOUNDS = {"float32": 1e-4, "tf32": 5e-3, "float16": 7e-3, "bfloat16": 5e-2}
# The algorithm that cuDNN finds fastest can be far outside those: 0.05 in float32, for a 5x5
# filter. That is reported, and the time counts. Only an error above this is a wrong result.
WRONG_CONVOLUTION = 0.2


@dataclass(frozen=True)
class Peer:
    library: str
    variant: str = ""  # tells a library's columns apart
    torch_operation: str = ""  # what it runs through PyTorch; kernpick_bench links the others
    precision: str = "float32"  # or "" for the same as ours
    layouts: tuple[str, ...] = ("NCHW",)  # the fastest of them counts

    @property
    def operations(self) -> list[str]:
        linked = {"oneDNN": ["conv2d"], "OpenBLAS": ["matmul"], "CLBlast": ["conv2d", "matmul"]}
        return linked.get(self.library, [self.torch_operation])

    @property
    def label(self) -> str:
        return f"{self.library} {self.variant}".strip()

    def setting(self, our_precision: str) -> str:
        precision = PRECISIONS[self.precision or our_precision]
        if self.torch_operation != "conv2d":
            return precision
        return f"{precision} {' or '.join(self.layouts)}"


PEERS = {
    "cudnn": Peer("cuDNN", "", "conv2d", ""),
    "cudnn-best": Peer("cuDNN", "best", "conv2d", "", ("NCHW", "NHWC")),
    "cudnn-bf16": Peer("cuDNN", "bf16", "conv2d", "bfloat16", ("NHWC",)),
    "cublas": Peer("cuBLAS", "", "matmul", ""),
    "cublas-bf16": Peer("cuBLAS", "bf16", "matmul", "bfloat16"),
    "onednn": Peer("oneDNN"),
    "openblas": Peer("OpenBLAS"),
    "clblast": Peer("CLBlast"),
}
TORCH_PEERS = [name for name, peer in PEERS.items() if peer.torch_operation]
