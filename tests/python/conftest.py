import math
import os
import random
from collections import Counter

import numpy as np
import pytest
import torch
from drawing import single

import kernpick

FIRST_SEED = int(os.environ.get("KERNPICK_TEST_SEED", "1"))
ROUNDS = int(os.environ.get("KERNPICK_TEST_ROUNDS", "4"))


def set_seed(request, number):
    random.seed(f"{request.node.name} {number}")
    torch.manual_seed(random.getrandbits(32))


@pytest.fixture(params=range(FIRST_SEED, FIRST_SEED + ROUNDS))
def seed(request):
    set_seed(request, request.param)


@pytest.fixture
def one_seed(request):
    """For a test that draws several shapes itself."""
    set_seed(request, FIRST_SEED)


@pytest.fixture(scope="session")
def context():
    return kernpick.Context(cache="off", zero_time=1000)


@pytest.fixture(scope="session")
def each_candidate(context):
    def operations(problem, **fields):
        listed = kernpick.Operation(context, problem, **fields).report().candidates
        names = [row.name for row in listed if row.outcome != "declined"]
        assert len(names) > 1, "there is only the reference"
        return [kernpick.Operation(context, problem, candidate=name, **fields) for name in names]

    return operations


@pytest.fixture
def check(each_candidate):
    """Sums of `terms` products are held to the accuracy contract, and the rest to 1e-5."""

    def run(problem, fields, given, exact, terms=None, **scalars):
        atol, rtol = (1e-4 * math.sqrt(terms) / 3, 0) if terms else (1e-5, 1e-5)
        for operation in each_candidate(problem, **fields):
            arrays = {name: np.full(each.shape, np.nan, np.float32) for name, each in exact.items()}
            arrays |= {name: single(each) for name, each in given.items()}
            report = operation.run(**arrays, **scalars)
            for name, each in exact.items():
                message = f"{name} of {report.selected}, {report.problem}"
                np.testing.assert_allclose(arrays[name], each.detach(), rtol, atol, False, message)

    return run


def pytest_terminal_summary(terminalreporter):
    def onnx_cases(outcome):
        reports = terminalreporter.stats.get(outcome, [])
        return [each for each in reports if "test_onnx_case[" in each.nodeid]

    passed, failed, skipped = map(onnx_cases, ("passed", "failed", "skipped"))
    if not passed + failed + skipped:
        return
    terminalreporter.section(
        f"ONNX: {len(passed)} passed, {len(failed)} failed, {len(skipped)} out of scope"
    )
    reasons = Counter(each.longrepr[2].removeprefix("Skipped: ") for each in skipped)
    for reason, count in reasons.most_common():
        terminalreporter.line(f"{count:4}  {reason}")
