"""The layers that memory binds, on 200 MB of float32, and their share of its bandwidth."""

from typing import Any

from tables import Table

LAYERS = {
    "relu": "activate batch=64 size=802816 activation=relu",
    "elu": "activate batch=64 size=802816 activation=elu",
    "leaky-relu": "activate batch=64 size=802816 activation=leaky_relu",
    "sigmoid": "activate batch=64 size=802816 activation=sigmoid",
    "scaled-tanh": "activate batch=64 size=802816 activation=scaled_tanh",
    "gelu": "activate batch=64 size=802816 activation=gelu",
    "silu": "activate batch=64 size=802816 activation=silu",
    "max-pool-2x2": "max_pool2d batch=64 channels=64 input=112 window=2",
    "max-pool-3x3": "max_pool2d batch=64 channels=64 input=112 window=3 padding=1 stride=2",
    "avg-pool-2x2": "avg_pool2d batch=64 channels=64 input=112 window=2",
    "global-avg-pool": "avg_pool2d batch=64 channels=256 input=56 window=56",
    "global-max-pool": "max_pool2d batch=64 channels=256 input=56 window=56",
    "batch-norm-56": "batch_norm batch=64 channels=256 input=56",
    "batch-norm-14": "batch_norm batch=256 channels=1024 input=14",
    "layer-norm-768": "layer_norm batch=65536 size=768",
    "layer-norm-4096": "layer_norm batch=12288 size=4096",
    "softmax-128": "softmax batch=3072 rows=128 size=128 scale=0.125",
    "softmax-1024": "softmax batch=48 rows=1024 size=1024 scale=0.125",
    "squared-loss": "squared_loss batch=64 size=802816",
    "dropout": "dropout batch=64 size=802816 probability=0.1",
    "add": "add batch=64 size=802816",
    "rms-norm": "rms_norm batch=12288 size=4096",
    "group-norm": "group_norm batch=48 channels=256 pixels=4096 groups=32",
    "swiglu": "gated_activation batch=4096 size=11008",
    "rotary": "rotary_embedding batch=4 heads=32 positions=3072 depth=128",
    "resize": "resize2d batch=16 channels=64 input=112 output=224 mode=bilinear",
}

STRIDED = {
    "copy": "pointwise a=50331648",
    "sum-of-two": "pointwise function=add a=50331648 b=50331648",
    "exp": "pointwise function=exp a=50331648",
    "times-a-row": "pointwise function=multiply a=49152x1024 b=1024",
    "times-a-column": "pointwise function=multiply a=49152x1024 b=49152x1",
    "transpose": "pointwise a=8192x6144 a_strides=1x8192",
    "merge-heads": "pointwise a=64x1024x12x64 a_strides=786432x64x65536x1",
    "sum-of-all": "reduce input=100663296",
    "sums-of-rows": "reduce axes=1 input=98304x1024",
    "sums-of-columns": "reduce axes=0 input=98304x1024",
    "argmax-of-rows": "reduce function=argmax axes=1 input=2048x50257",
    "means-of-channels": "reduce function=mean axes=0x2 input=128x256x3136",
}

OPTIMISERS = {
    "sgd": "sgd size=50000000 momentum=0.9 nesterov=true",
    "adagrad": "adagrad size=50000000",
    "rmsprop": "rmsprop size=50000000",
    "adadelta": "adadelta size=50000000",
    "adam": "adam size=50000000",
    "adamw": "adamw size=50000000",
}

PROBLEMS = {
    f"{name}/{direction}": f"{direction} {text}"
    for name, text in LAYERS.items()
    for direction in ("forward", "backward")
} | {f"{name}/forward": f"forward {text}" for name, text in (OPTIMISERS | STRIDED).items()}

# A report counts each tensor once. Batch normalisation can write nothing until it has read a whole
# channel, so it must read its inputs twice: 3 passes for 2, and 5 for 3.
MORE_PASSES = {"forward batch_norm": 3 / 2, "backward batch_norm": 5 / 3}


def bytes_moved(report: dict[str, Any]) -> float:
    return float(report["bytes"]) * MORE_PASSES.get(" ".join(report["problem"].split()[:2]), 1)


def bandwidth_table(names: list[str], run: dict[str, Any]) -> Table:
    """From the JSON of `kernpick bench`."""
    limit = run["device"]["limits"]["memory_bytes_per_second"]
    rows = []
    for name, report in zip(names, run["results"], strict=True):
        rate = bytes_moved(report) / report["seconds"]
        figures = f"{report['seconds'] * 1e6:.1f}", f"{rate / 1e9:.1f}", f"{rate / limit:.0%}"
        rows.append([name, *figures, report["selected"]])
    return Table(["layer", "us", "GB/s", f"of {limit / 1e9:.0f} GB/s", "pick"], "<>>><", rows)
