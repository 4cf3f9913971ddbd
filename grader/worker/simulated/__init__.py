"""A simulated accelerator, `sim:0`, that shows device bugs on a machine without a GPU.

Its tensors are ordinary tensors on torch's spare backend. Their memory is CPU memory and their
kernels are the CPU's, so the numbers are the CPU's; what CUDA would reject is rejected.
"""

from .backend import activate
from .limits import SimulationLimit, is_limit

__all__ = ["SimulationLimit", "activate", "is_limit"]
