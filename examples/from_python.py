"""Fits y = 2 a - 3 b + 1 on NumPy arrays."""

import numpy as np

import kernpick

context = kernpick.Context()  # or Context(queue), with a PyOpenCL queue
dense = "dense batch=4 inputs=2 outputs=1 bias=true"
forward = kernpick.Operation(context, f"forward {dense}")
backprop = kernpick.Operation(context, f"backprop_weights {dense}")
sgd = kernpick.Operation(context, "forward sgd", size=3)

x = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]], np.float32)
target = np.array([0, 6, -4, 2], np.float32)
y = np.empty(forward.size("output"), np.float32)
parameters, gradients = np.zeros((2, 3), np.float32)

for _ in range(30):
    report = forward.run(input=x, weights=parameters[:2], bias=parameters[2:], output=y)
    y -= target
    backprop.run(input=x, grad_output=y, grad_weights=gradients[:2], grad_bias=gradients[2:])
    sgd.run(grad_weights=gradients, weights=parameters, learning_rate=0.125)

print(report)
print("weights {:.3g} and {:.3g}, bias {:.3g}".format(*parameters))
