import importlib.util
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from layer_list import FOLDER


def needs(*packages):
    missing = [name for name in packages if importlib.util.find_spec(name) is None]
    return unittest.skipIf(missing, f"not installed: {', '.join(missing)}")


def small_network():
    import torch
    from networks import SGD, Network
    from torch import nn

    model = nn.Sequential(
        *(nn.Conv2d(2, 2, 3, padding=1), nn.ReLU6(), nn.Conv2d(2, 2, 3, padding=1)),
        *(nn.Mish(inplace=True), nn.AdaptiveAvgPool2d(2), nn.Flatten()),
    )
    return Network(model, torch.randn(4, 2, 5, 6), model, SGD)


@needs("torch")
class Tracing(unittest.TestCase):
    def test_each_call_is_a_layer_or_lacking_unless_it_is_a_view(self):
        from tracing import trace

        step = trace(small_network())
        conv = (
            "conv2d batch=4 in_channels=2 out_channels=2 input=5x6 filter=3x3 padding=1x1 bias=true"
        )
        self.assertEqual(
            [(layer.name, layer.count, layer.problem) for layer in step.layers.values()],
            [
                ("0", 2, f"forward {conv}"),
                ("0", 2, f"backprop_weights {conv}"),
                ("1", 1, "forward activate batch=4 size=60 activation=relu6"),
                ("1", 1, "backward activate batch=4 size=60 activation=relu6"),
                ("2", 1, f"backward {conv}"),
                ("optimiser", 1, "forward sgd size=76 momentum=0.9 weight_decay=0.0001"),
            ],
        )
        self.assertEqual(
            step.lacking, {"Mish": {"mish": 1}, "AdaptiveAvgPool2d": {"adaptive_avg_pool2d": 1}}
        )

    def test_batch_norm_takes_over_what_follows_unless_another_reads_its_result(self):
        import torch
        from networks import SGD, Network
        from tracing import trace

        norm = torch.nn.BatchNorm2d(2)

        def forward(images):
            block = torch.relu(norm(images) + images)
            shared = norm(block)
            return torch.relu(shared) * shared

        step = trace(Network(norm, torch.randn(4, 2, 3, 3), forward, SGD))
        plain = "batch_norm batch=4 channels=2 input=3x3 saves_statistics=true"
        self.assertEqual(
            list(step.layers)[:-1],
            [
                f"forward {plain} residual=true activation=relu",
                f"backward {plain} residual=true activation=relu",
                "backward add batch=4 size=18",
                f"forward {plain}",
                f"backward {plain}",
                "forward activate batch=4 size=18 activation=relu",
                "backward activate batch=4 size=18 activation=relu",
            ],
        )

    @needs("torchvision", "transformers")
    def test_the_committed_lists_are_what_the_script_writes(self):
        with tempfile.TemporaryDirectory() as folder:
            shutil.copy(FOLDER / "README.md", folder)
            subprocess.run([sys.executable, "bench/make_model_lists", folder], check=True)
            self.assertEqual(
                {path.name: path.read_text() for path in Path(folder).iterdir()},
                {path.name: path.read_text() for path in FOLDER.iterdir()},
            )


@needs("torch")
class TrainingStep(unittest.TestCase):
    def test_a_step_moves_the_weights_in_the_type_and_layout_that_it_names(self):
        import torch
        from torch_step import Trainer

        for mode, dtype in {"float32": torch.float32, "bfloat16": torch.bfloat16}.items():
            network, outputs = small_network(), []
            first = network.model[0]
            first.register_forward_hook(lambda *call, seen=outputs: seen.append(call[2]))
            before = first.weight.clone()
            Trainer(network, mode, "NHWC").step()
            self.assertEqual(outputs[0].dtype, dtype)
            self.assertTrue(outputs[0].is_contiguous(memory_format=torch.channels_last))
            self.assertFalse(torch.equal(first.weight, before))

    def test_it_names_what_ran(self):
        from torch_step import time_step

        layout, *others = time_step(small_network, "float32", "cpu").ran
        self.assertIn(layout, ["NCHW", "NHWC"])
        self.assertEqual(others, ["a fused optimiser"])

    def test_a_step_that_gives_nan_is_not_a_result(self):
        from torch_step import time_step

        def broken():
            network = small_network()
            network.inputs[0] = float("nan")
            return network

        with self.assertRaisesRegex(RuntimeError, "no finite gradient"):
            time_step(broken, "float32", "cpu")
