import json
import os
import runpy
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from layer_list import FOLDER, Layer, read_lacking, read_layers, write_lacking, write_layers
from problem import Problem
from step_tables import as_text
from step_times import Model, Pick, Step, StepTimes

ADD = "forward add batch=2 size=8"
RELU = "forward activate batch=2 size=8 activation=relu"


def weights_of(layer):
    problem = Problem.parse(layer.problem)
    number, kind = problem.number, (problem.direction, problem.operation)
    if kind == ("backprop_weights", "conv2d"):
        height, width = problem.size("filter")
        return number("out_channels") * number("in_channels") // number("groups") * height * width
    if kind == ("backprop_weights", "dense"):
        return number("outputs") * (number("inputs") + problem.flag("bias"))
    if kind == ("backward", "batch_norm"):
        return 2 * number("channels")
    return 2 * number("size") if kind == ("backward", "layer_norm") else 0


class Lists(unittest.TestCase):
    def test_the_layers_account_for_every_weight_that_the_optimiser_steps(self):
        # GPT-2's embedding of positions, and Llama's two RMS norms.
        in_lacking_layers = {"gpt2": 1024 * 768, "llama7b_block": 2 * 4096}
        names = sorted(path.stem for path in FOLDER.glob("*.csv"))
        self.assertEqual(names, sorted(read_lacking(FOLDER)))
        for name in names:
            with self.subTest(name):
                *layers, optimiser = read_layers(FOLDER / f"{name}.csv")
                self.assertEqual(len({layer.problem for layer in layers}), len(layers))
                self.assertEqual(
                    sum(layer.count * weights_of(layer) for layer in layers),
                    Problem.parse(optimiser.problem).number("size")
                    - in_lacking_layers.get(name, 0),
                )


class Text(unittest.TestCase):
    def test_sums_ratios_and_what_is_left_out(self):
        picks = [Pick("a", 1, ADD, "map", 4e-3, 0, 0), Pick("b", 3, RELU, "map", 2e-3, 4e9, 6e6)]
        steps = {"float32": Step(0.02, ["NCHW"]), "bfloat16": Step(2e-3, ["NHWC", "a kernel"])}
        model = Model("net", ["embedding"], {"float32": picks, "bfloat16": picks[:1]}, steps)
        text = " ".join(as_text(StepTimes([model]), layers=1).split())
        for expected in [
            "pick b forward activate 3 6.00 2.0 3 map net, bfloat16",
            "net 10.0 4.0 20.0 2.0",
            "net: our sum leaves out embedding",
            "float32 is 2.00 times as fast as PyTorch in float32 (NCHW)",
            "bfloat16 is 0.50 times as fast as PyTorch in bfloat16 (NHWC, a kernel)",
        ]:
            self.assertIn(expected, text)

    def test_a_network_with_a_layer_that_failed_has_no_sum(self):
        add_picks = runpy.run_path("bench/models")["add_picks"]
        timed = {"error": None, "selected": "map", "seconds": 2.0, "flops": 0, "bytes": 0}
        run = {"device": {}, "results": [timed, {"error": "no memory"}]}
        times = StepTimes([Model("whole", []), Model("broken", [])])
        lists = [[Layer("a", 3, ADD)], [Layer("a", 1, ADD), Layer("b", 1, RELU)]]
        finished = subprocess.CompletedProcess([], 1, json.dumps(run))
        with mock.patch("subprocess.run", return_value=finished):
            add_picks(times, lists, "kernpick", "tf32")
        self.assertEqual(times.models[0].seconds("tf32"), 6)
        self.assertEqual(times.models[1].picks, {})
        self.assertEqual(times.failures, [f"broken, tf32, {RELU}: no memory"])


class Command(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.list = self.folder / "tiny.csv"

    def models(self, *flags):
        command = ["bench/models", "--build", os.environ["KERNPICK_BUILD"], self.list, *flags]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def test_it_prints_the_sum_of_the_picks_that_it_saves(self):
        write_layers(self.list, [Layer("sum", 70000, ADD), Layer("relu", 2, RELU)])
        write_lacking(self.folder, {"tiny": ["multiply"]})
        run = self.models("--modes", "tf32", "--json", self.folder / "saved.json")
        self.assertEqual(run.returncode, 0, run.stderr)
        saved = json.loads((self.folder / "saved.json").read_text())
        add, relu = saved["models"][0]["picks"]["tf32"]
        total = 70000 * add["seconds"] + 2 * relu["seconds"]
        self.assertRegex(run.stdout, rf"\ntiny +{total * 1e3:.1f}\n")
        self.assertIn("tiny: our sum leaves out multiply", run.stdout)

    def test_mistakes_in_a_list_are_named(self):
        for text, mistake in {
            "name,problem\n": "must have the header",
            f"name,count,problem\na,many,{ADD}\n": "line 2",
            "name,count,problem\na,1,forward nothing\n": "nothing",
        }.items():
            with self.subTest(mistake):
                self.list.write_text(text)
                run = self.models()
                self.assertNotEqual(run.returncode, 0)
                self.assertIn(mistake, run.stderr)
                self.assertNotIn("Traceback", run.stderr)
