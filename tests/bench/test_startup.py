import os
import subprocess
import unittest

from tuning import Pick, Start, picks_table, slowdowns, zero_time_table

REPORTS = [{"fast": 1.0, "slow": 4.0}, {"fast": 2.0, "slow": 8.0}]


def start(seconds, *candidates):
    picks = [Pick(f"p{i}", name, name == "slow") for i, name in enumerate(candidates)]
    return Start("device", 0.1, seconds, 0, 0, 7, picks)


class Arithmetic(unittest.TestCase):
    def test_picks_are_held_against_the_best_of_their_own_report(self):
        table = picks_table("search", start(1, "fast", "slow"), REPORTS)
        self.assertEqual(table.rows, [["search", "4", "2.000", "4.00", "p1"]])

    def test_savings_and_losses_are_against_the_rule_switched_off(self):
        starts = {"off": start(10, "fast", "slow"), "1 ms": start(4, "slow", "slow")}
        self.assertEqual(
            zero_time_table(starts, REPORTS).rows,
            [
                ["off", "10.00", "0.00", "7", "1", "0.0%"],
                ["1 ms", "4.00", "6.00", "7", "2", "50.0%"],
            ],
        )

    def test_a_pick_that_was_not_timed_is_named(self):
        with self.assertRaisesRegex(ValueError, "p1: the pick, other,"):
            slowdowns(start(1, "fast", "other"), REPORTS)


class Command(unittest.TestCase):
    def test_only_the_cold_start_compiles_and_tries(self):
        problem = ["suites/awkward.csv", "--filter", "even-filter/forward"]
        command = ["bench/startup", "--build", os.environ["KERNPICK_BUILD"], "--parts"]
        command.append("cache,picks,planning")
        # With one candidate left, a busy machine cannot keep the pick out of the cache.
        alone = os.environ | {"KERNPICK_DISABLE": "direct,gemm"}
        output = subprocess.run(
            command + problem, env=alone, stdout=subprocess.PIPE, text=True, check=True
        )
        lines = {words[0]: words for words in map(str.split, output.stdout.splitlines()) if words}

        compiled, _, trials = map(int, lines["cold"][-3:])
        self.assertGreater(min(compiled, trials), 0)
        compiled, loaded, trials = map(int, lines["warm"][-3:])
        self.assertEqual((compiled, trials), (0, 0))
        self.assertGreater(loaded, 0)
        self.assertEqual(lines["the"][-1], "even-filter/forward")
        self.assertEqual(lines["each"][-1], "even-filter/forward")
