import importlib.util
import unittest

from problem import Problem

CONV = (
    "conv2d batch=2 in_channels=6 out_channels=9 input=17x19 filter=3x5 padding=1x4 stride=2x1"
    " dilation=1x2 groups=3"
)
SHAPES = {
    f"forward {CONV}": (2, 9, 9, 19),
    f"backward {CONV}": (2, 6, 17, 19),
    f"backprop_weights {CONV}": (9, 2, 3, 5),
    "forward matmul batch=1 m=5 n=7 k=9 transpose_a=true": (5, 7),
    "forward matmul batch=3 m=5 n=7 k=9 transpose_b=true": (3, 5, 7),
}


@unittest.skipUnless(importlib.util.find_spec("torch"), "PyTorch is not installed")
class TorchPeer(unittest.TestCase):
    def test_each_call_gives_the_tensor_that_the_problem_names(self):
        import torch_peer

        for text, shape in SHAPES.items():
            with self.subTest(text):
                self.assertEqual(torch_peer.make_call(Problem.parse(text), "cpu")().shape, shape)
