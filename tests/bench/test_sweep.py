import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from cliffs import Finding, against_limits, against_peers, distribution_table, write_suite
from draws import MOST_FLOPS, draw, flops_and_elements
from problem import Problem
from results import Row

LIMITS = {"memory_bytes_per_second": 1e9, "flops_per_second": 1e10, "launch_seconds": 4e-6}


class Draws(unittest.TestCase):
    def test_a_seed_gives_its_own_problems_again(self):
        self.assertEqual(draw(1, 50), draw(1, 50))
        self.assertLess(len(set(draw(1, 50)) & set(draw(2, 50))), 3)

    def test_they_reach_many_operations_within_the_limit(self):
        problems = [Problem.parse(text) for text in draw(3, 300, 0.1)]
        self.assertGreater(len({each.operation for each in problems}), 12)
        self.assertLessEqual(max(flops_and_elements(each)[0] for each in problems), MOST_FLOPS / 10)


class Ratios(unittest.TestCase):
    def test_the_fastest_peer_counts_and_a_short_one_is_charged_a_launch(self):
        long = Row("p", "", 40e-6, peer_seconds={"cudnn": 20e-6, "clblast": 90e-6})
        short = Row("p", "", 12e-6, peer_seconds={"cublas": 2e-6})
        self.assertEqual(against_peers(long, 4e-6).against, "cuDNN")
        self.assertAlmostEqual(against_peers(long, 4e-6).ratio, 0.5)
        self.assertAlmostEqual(against_peers(short, 4e-6).ratio, 0.5)

    def test_the_limit_that_binds_counts(self):
        report = {"problem": "forward add", "selected": "", "seconds": 4e-3, "bytes": 1e6}
        for flops, limit, ratio in [(1e6, "bandwidth", 0.25), (2e7, "arithmetic", 0.5)]:
            finding = against_limits(report | {"flops": flops}, LIMITS)
            self.assertEqual((finding.against, finding.ratio), (limit, ratio))

    def test_the_table_gives_what_most_reach_beside_the_worst(self):
        findings = [Finding("", "", 1, "cuDNN", ratio, 0) for ratio in [0.25, 4, *[1] * 18]]
        self.assertEqual(
            distribution_table(findings).rows, [["cuDNN", "20", "1.00", "1.00", "0.25"]]
        )

    def test_a_drawn_layer_becomes_a_row_of_a_suite(self):
        text = "backprop_weights conv2d batch=2 in_channels=3 out_channels=4 input=1x9 filter=1x5"
        with tempfile.TemporaryDirectory() as folder:
            wanted = write_suite(Path(folder, "a.csv"), [Problem.parse(text)])
            row = Path(folder, "a.csv").read_text().splitlines()[1]
        self.assertEqual((wanted, row), ("^(p0/weights)$", "p0,2,3,4,1,9,1,5,0,0,1,1,1,1,1"))

    def test_the_peers_take_a_dense_or_transposed_layer_as_the_same_arithmetic(self):
        for drawn, given in {
            "backward dense batch=2 inputs=3 outputs=5": "forward matmul batch=1 m=2 n=3 k=5",
            "forward conv_transpose2d batch=1 in_channels=8 out_channels=3 input=5x6 filter=4 "
            "stride=2": "backward conv2d batch=1 in_channels=3 out_channels=8 input=12x14 filter=4 "
            "stride=2",
        }.items():
            self.assertEqual(Problem.parse(drawn).as_peers_take_it(), Problem.parse(given))


class Command(unittest.TestCase):
    def test_it_times_each_problem_and_names_the_worst(self):
        with tempfile.TemporaryDirectory() as folder:
            saved = Path(folder, "sweep.json")
            command = ["bench/sweep", "--build", os.environ["KERNPICK_BUILD"], "--json", saved]
            # This seed draws two that are quick to build.
            output = subprocess.check_output([*command, "--count=2", "--seed=1609"], text=True)
            findings = json.loads(saved.read_text())
        self.assertEqual(len(findings), 2)
        worst = min(findings, key=lambda each: each["ratio"])
        self.assertEqual(output.splitlines()[1].strip(), worst["problem"])
