"""The benchmarks that need PyTorch, each on one small layer."""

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
