import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from first_steps import Pick, Run, first_close_step, longest_stall, run_steps, sizes_rows
from resnet18 import resnet18_step

BUILD = os.environ["KERNPICK_BUILD"]


class Arithmetic(unittest.TestCase):
    def test_the_first_step_is_no_stall_and_a_close_one_is_within_3_percent(self):
        seconds = [4, 0.1, 0.3, 0.104, 0.102, 0.1, 0.1]
        run = Run(seconds, [4, 4.1, 4.3, 4.4, 4.5, 4.6, 4.7], [0.1, 0.1, 0.5], [])
        self.assertEqual((first_close_step(run), longest_stall(run)), ("4.5", "200"))
        self.assertEqual(first_close_step(Run([4], [4], [0.1], [])), "over 4")

    def test_the_two_sizes_that_are_tuned_do_not_count(self):
        picks = [Pick("a", "fastest", None), Pick("b", "shared", 4.0), Pick("c", "shared", 1.0)]
        rows = sizes_rows(Run([9, 9, 2, 1], [], [5, 5, 1, 1], picks))
        figures = ["3.00", "2.00", "1.50", "1", "2", "2.000", "4.00"]
        self.assertEqual([figure for _, figure in rows], figures)

    def test_resnet18_has_its_published_size(self):
        products = 0
        for call in resnet18_step(1, 224):
            if call.startswith("forward conv2d"):
                fields = (int(word.split("=")[1]) for word in call.split()[3:])
                inputs, outputs, side, taps, _, stride = fields
                products += inputs * outputs * (taps * side // stride) ** 2
        self.assertAlmostEqual(products / 1e9, 1.81, places=2)


class Command(unittest.TestCase):
    def test_the_start_of_a_network(self):
        with tempfile.TemporaryDirectory() as folder:
            tiny = Path(folder, "tiny.csv")
            tiny.write_text("name,count,problem\nstep,2,forward sgd size=9\n")
            command = ["bench/models", "--build", BUILD, tiny, "--start", "0.2"]
            output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
        name, *firsts = output.splitlines()[-1].split()[:4]
        self.assertEqual(name, "tiny")
        self.assertGreater(min(map(float, firsts)), 0)

    def test_a_shared_pick_is_compared_with_an_exact_one(self):
        steps = [[f"forward dense batch={batch} inputs=40 outputs=40"] for batch in (40, 44, 42)]
        with tempfile.TemporaryDirectory() as folder:
            program = f"{BUILD}/bin/kernpick_steps"
            run = run_steps(program, Path(folder), steps, "--tuned=1", "--compare=9")
        self.assertEqual((len(run.seconds), len(run.tuned_seconds)), (3, 3))
        self.assertEqual([pick.problem for pick in run.picks if pick.slowdown], steps[2])
