"""Neural network layers on any OpenCL device, on kernels picked by measurement."""

from ._c import Error
from ._context import Context, Progress
from ._operation import Operation
from ._report import Candidate, Report

__all__ = ["Candidate", "Context", "Error", "Operation", "Progress", "Report"]
