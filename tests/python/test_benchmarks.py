"""The benchmarks that need PyTorch or PyOpenCL, each on one small layer."""

import re
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("command", "layer"), [("attention", "vit/training"), ("volumes", "4-32-24/backprop_weights")]
)
def test_a_layer_gets_its_ratio(command, layer):
    flags = "--filter", f"^{layer}"
    output = subprocess.check_output([sys.executable, f"bench/{command}", *flags], text=True)
    assert re.search(rf"^{layer} +\d+\.\d +\d+\.\d\d ", output, re.M), output
    assert "geometric mean" in output


def test_a_python_call_is_timed_beside_pyopencls():
    output = subprocess.check_output([sys.executable, "bench/python_call"], text=True, timeout=120)
    assert len(re.findall(r"^(kernpick|PyOpenCL)'s .* \d+\.\d$", output, re.M)) == 2, output
