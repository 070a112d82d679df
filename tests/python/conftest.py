from collections import Counter

import pytest

import kernpick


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
