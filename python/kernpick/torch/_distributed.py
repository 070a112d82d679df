"""gloo takes only tensors of the host, so each collective runs on copies there."""

from collections.abc import Callable
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

# Each writes to its first argument.
COLLECTIVES = [
    "allreduce_",
    "allreduce_coalesced_",
    "broadcast_",
    "reduce_",
    "allgather_",
    "_allgather_base_",
    "gather_",
    "scatter_",
    "reduce_scatter_",
    "_reduce_scatter_base_",
    "alltoall_base_",
    "send",
    "recv_",
    "barrier",
]
_libraries: list[object] = []  # a library's kernels last only as long as it does


def staged(collective: Any) -> Callable[..., Any]:
    def run(*arguments: Any) -> Any:
        on_host = tree_map_only(torch.Tensor, lambda each: each.detach().cpu(), arguments)
        results = collective(*on_host)
        work = results[-1] if isinstance(results, tuple) else results
        torch.distributed.Work.unbox(work).wait()
        for tensor, copy in zip(tree_leaves(arguments[0]), tree_leaves(on_host[0]), strict=True):
            tensor.detach().copy_(copy)
        return (arguments[0], work) if isinstance(results, tuple) else work

    return run


def stage_through_host() -> None:
    if not torch.distributed.is_available():
        return
    # PyTorch has kernels of its own at the device's key, and this one comes before it.
    library = torch.library.Library("c10d", "IMPL", "AutogradPrivateUse1")
    for name in COLLECTIVES:
        library.impl(name, staged(getattr(torch.ops.c10d, name).default))
    _libraries.append(library)
