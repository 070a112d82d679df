"""Runs entries of PyTorch's own op_db and module_db on the device and on the CPU, in float32.

    compare_samples.py [--update] [PATTERN]

An entry passes if each sample gives the CPU's results and gradients with no work on the host. Those
in passing.txt must pass, and no other may be wrong or crash unless exceptions.txt says why. With
--update, the entries that pass are added to passing.txt.
"""

import argparse
import copy
import itertools
import os
import re
import subprocess
import sys
import warnings
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

HERE = Path(__file__).parent
MOST_SAMPLES = int(os.environ.get("KERNPICK_TEST_SAMPLES", "1000"))
TOLERANCE = {"rtol": 1e-4, "atol": 1e-4, "equal_nan": True, "check_device": False}


def moved(value, device):
    """With the same strides, and for a CPU's twin, with its own memory."""
    if isinstance(value, torch.Tensor):
        if value.layout != torch.strided:
            return value if device == "cpu" else value.to(device)
        if value.is_conj() or value.is_neg() or value.numel() == 0:
            return value.detach().to(device, copy=True).requires_grad_(value.requires_grad)
        whole = value.detach().as_strided(
            [value.untyped_storage().nbytes() // value.itemsize], [1], 0
        )
        view = whole.to(device, copy=True).as_strided(
            value.shape, value.stride(), value.storage_offset()
        )
        return view.requires_grad_(value.requires_grad)
    return device if isinstance(value, str | torch.device) and str(value) == "cpu" else value


def results_and_gradients(function, arguments, keywords, device, parameters=()):
    arguments, keywords = tree_map(lambda each: moved(each, device), (arguments, keywords))
    if getattr(function, "name", "") == "tensor_split":  # which wants its indices on the host
        arguments = (*arguments[:1], *tree_map_only(torch.Tensor, torch.Tensor.cpu, arguments[1:]))
    results = function(*arguments, **keywords)

    def differentiable(tree):
        return [
            each
            for each in tree_leaves(tree)
            if isinstance(each, torch.Tensor) and each.requires_grad
        ]

    outputs, leaves = differentiable(results), differentiable((arguments, keywords, [*parameters]))
    outputs = [each for each in outputs if each.layout == torch.strided]
    if not outputs or not leaves:
        return results, ()
    generator = torch.Generator().manual_seed(1)
    incoming = [torch.rand(each.shape, generator=generator).to(each) for each in outputs]
    return results, torch.autograd.grad(outputs, leaves, incoming, allow_unused=True)


def operation_samples(info):
    for sample in info.sample_inputs("cpu", torch.float32, requires_grad=info.supports_autograd):
        arguments = (sample.input, *sample.args)
        yield lambda device, a=arguments, k=sample.kwargs: results_and_gradients(info, a, k, device)


def module_samples(info):
    for training in False, True:
        for sample in info.module_inputs_func(
            info, device="cpu", dtype=torch.float32, requires_grad=True, training=training
        ):
            if sample.forward_input is None:
                continue
            made, given = sample.constructor_input, sample.forward_input
            module = info.module_cls(*made.args, **made.kwargs).train(training)

            def run(device, module=module, given=given):
                twin = copy.deepcopy(module).to(device)
                return results_and_gradients(
                    twin, given.args, given.kwargs, device, twin.parameters()
                )

            yield run


def entries():
    from torch.testing._internal.common_methods_invocations import op_db
    from torch.testing._internal.common_modules import module_db

    operations = {
        f"op:{each.full_name}": operation_samples(each)
        for each in op_db
        if torch.float32 in each.supported_dtypes("cpu")
    }
    return operations | {f"module:{each.name}": module_samples(each) for each in module_db}


def outcome_of(samples):
    before, compared = torch.kernpick.host_calls(), 0
    for run in itertools.islice(samples, MOST_SAMPLES):
        state = torch.get_rng_state()
        try:
            expected = run("cpu")
        except Exception:
            continue
        # The device draws other numbers, so only their shapes can be compared.
        device_state = torch.kernpick.get_rng_state()
        try:
            found = run("kernpick")
            torch.kernpick.synchronize()
        except Exception as error:
            return "error", str(error)
        is_random = not (
            torch.equal(state, torch.get_rng_state())
            and torch.equal(device_state, torch.kernpick.get_rng_state())
        )
        if is_random:
            expected, found = tree_map_only(
                torch.Tensor, lambda each: torch.tensor(each.shape), (expected, found)
            )
        try:
            torch.testing.assert_close(
                tree_map_only(torch.Tensor, torch.Tensor.cpu, found), expected, **TOLERANCE
            )
        except (AssertionError, TypeError, ValueError) as error:
            return "wrong", str(error)
        compared += not is_random
    on_host = [
        name for name, count in torch.kernpick.host_calls().items() if count > before.get(name, 0)
    ]
    return ("host", " ".join(on_host)) if on_host else ("passed" if compared else "random", "")


def serve(pattern, share, shares, after):
    import kernpick.torch  # noqa: F401

    warnings.simplefilter("ignore")
    # PyTorch's wrappers of random entries would hide that they draw.
    seed, torch.manual_seed = torch.manual_seed, lambda _: None
    torch.set_rng_state = lambda _: None
    chosen = [each for each in entries().items() if re.search(pattern, each[0])][share::shares]
    for name, samples in chosen[after:]:
        print(f"@ {name} crash", flush=True)  # unless another line follows
        seed(1)
        outcome, detail = outcome_of(samples)
        print(f"@ {name} {outcome} {' '.join(detail.split())[:200]}", flush=True)


def outcomes_of_share(pattern, share, shares):
    """In a child, since an entry may crash; and then in another."""
    outcomes = {}
    while True:
        command = [
            sys.executable,
            __file__,
            pattern,
            "--serve",
            *map(str, (share, shares, len(outcomes))),
        ]
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
        lines = re.findall(r"^@ (\S+) (\w+) ?(.*)", done.stdout, re.M)
        outcomes |= {name: rest for name, *rest in lines}
        if done.returncode == 0:
            return outcomes
        if not lines:
            sys.exit("a child failed before its first entry")


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--update", action="store_true")
    parser.add_argument("--serve", nargs=3, type=int, help=argparse.SUPPRESS)
    flags = parser.parse_args()
    if flags.serve:
        return serve(flags.pattern, *flags.serve)

    shares = os.cpu_count()
    with ThreadPoolExecutor(shares) as pool:
        parts = pool.map(
            lambda share: outcomes_of_share(flags.pattern, share, shares), range(shares)
        )
    outcomes = dict(sorted(each for part in parts for each in part.items()))
    passing = set((HERE / "passing.txt").read_text().split())
    excused = {line.split()[0] for line in (HERE / "exceptions.txt").read_text().splitlines()}
    failures = 0
    for name, (outcome, detail) in outcomes.items():
        fails = outcome != "passed" and (
            name in passing or (outcome in ("wrong", "crash") and name not in excused)
        )
        failures += fails
        if outcome != "passed":
            print("FAILED" if fails else "      ", name, outcome, detail)
    counts = Counter(
        f"{name.partition(':')[0]}_db {outcome}" for name, (outcome, _) in outcomes.items()
    )
    print(*(f"{count:4} {kind}" for kind, count in sorted(counts.items())), sep="\n")
    if flags.update:
        passing |= {name for name, (outcome, _) in outcomes.items() if outcome == "passed"}
        (HERE / "passing.txt").write_text("".join(f"{name}\n" for name in sorted(passing)))
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
