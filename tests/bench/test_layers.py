import os
import subprocess
import unittest

from layers import bandwidth_table


class Bandwidth(unittest.TestCase):
    def test_batch_normalisation_counts_its_second_reading(self):
        report = {"bytes": 8e9, "seconds": 1.0, "selected": "rows/1x16"}
        run = {
            "device": {"limits": {"memory_bytes_per_second": 16e9}},
            "results": [
                report | {"problem": "forward layer_norm batch=1"},
                report | {"problem": "forward batch_norm batch=1"},
            ],
        }
        self.assertEqual([row[3] for row in bandwidth_table(["a", "b"], run).rows], ["50%", "75%"])

    def test_the_command_prints_a_row_for_each_layer(self):
        command = ["bench/bandwidth", "--build", os.environ["KERNPICK_BUILD"], "--filter"]
        run = subprocess.run([*command, "^relu/forward"], capture_output=True, text=True)
        self.assertRegex(run.stdout, r"relu/forward +[0-9.]+ +[0-9.]+ +[0-9]+%  map/")
        run = subprocess.run([*command, "nothing"], capture_output=True, text=True)
        self.assertIn("no layer/direction matches", run.stderr)
