"""How far two computations of the same formula may differ.

An error is measured against the largest expected entry. That is not enough where large terms
cancel, as in the gradient of a saturated softmax: what is left is the rounding error of those
terms, and another order of the same operations leaves another.
"""

from typing import Any, cast

import numpy as np
import torch
from numpy.typing import NDArray

from grader.checking.display import dtype_name
from grader.worker.nested import arrays_in

Numbers = NDArray[np.float64]

RTOL = 1e-4
ROUNDINGS = 4  # how many units in the last place a short computation may lose
_FLOAT32 = 2.0**-23
_COARSER = {"float16": 2.0**-10, "bfloat16": 2.0**-7}
_VANISHED = 1e-5
_SATURATING = 8  # beside exp(8), float32 loses exp(-8)


def to_float64(value: Any) -> Numbers:
    if isinstance(value, torch.Tensor):
        return value.detach().double().numpy()
    return np.asarray(value, dtype=np.float64)


def largest(value: Any) -> float:
    """The size of the largest finite floating-point entry among the arrays in `value`."""
    sizes = [0.0]
    for array in arrays_in(value):
        if "float" in dtype_name(array):
            numbers = to_float64(array)
            sizes.append(float(np.abs(numbers[np.isfinite(numbers)]).max(initial=0)))
    return max(sizes)


def _precision(expected: Any) -> float:
    """Float64 counts as float32, since a right answer may keep a constant in that."""
    return max([_FLOAT32, *(_COARSER.get(dtype_name(array), 0) for array in arrays_in(expected))])


def rtol_for(expected: Any) -> float:
    return max(RTOL, ROUNDINGS * _precision(expected))


def _rounding_of(input_size: float, expected: Any) -> float:
    """What rounding can leave when terms as large as the inputs cancel."""
    return min(ROUNDINGS * _precision(expected) * input_size, rtol_for(expected))


def noise_of_small(expected: Any, inputs: Any) -> float:
    """The error to allow if `expected` is zero as far as the precision of `inputs` can tell.

    So too if large inputs left some entries as nothing beside the others, as a softmax does.
    """
    sizes, precision = np.abs(to_float64(expected)), _precision(expected)
    size, input_size = largest(sizes), largest(inputs)
    # Squared, since small inputs rightly give far smaller products.
    is_zero = size <= 2 * precision * min(input_size, 1) ** 2
    is_saturated = input_size > _SATURATING and (sizes < precision * size).any()
    return _rounding_of(input_size, expected) if is_zero or is_saturated else 0.0


def noise_of_cancelling(expected: Any, inputs: Any) -> float:
    """The error to allow if some entry of `expected` has vanished beside `inputs`.

    An entry that is small only because the inputs are large, as in 1 / x, has not.
    """
    input_size = largest(inputs)
    smallest = float(np.abs(to_float64(expected)).min(initial=np.inf))
    has_vanished = smallest * input_size < _VANISHED
    return _rounding_of(input_size, expected) if has_vanished else 0.0


def differing(
    actual: Numbers, expected: Numbers, rtol: float, atol: float | None, noise: float = 0.0
) -> NDArray[np.bool_]:
    """Which entries differ. Without `atol`, an error as large as `noise` is forgiven too."""
    unequal = actual != expected
    if not unequal.any():  # the usual case, and quick
        return cast(NDArray[np.bool_], unequal)
    if atol is None:
        scale = largest(expected)
        # The floor forgives a sum that cancels, and shrinks so that zeros never pass for 1e-6.
        floor = min(1e-6, scale / 10)
        atol = rtol * scale + max(floor, noise)
    with np.errstate(all="ignore"):
        return ~np.isclose(actual, expected, rtol, atol, equal_nan=True)
