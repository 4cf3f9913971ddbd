"""Makes a worker round as another right answer might, for `grade validate`.

Each arithmetic result moves by up to two units in its last place. Like real rounding, the move
depends on the value alone, and a result that needed no rounding stays as it is.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

Defined = TypeVar("Defined")

_ARITHMETIC = "add sub rsub mul div pow sqrt rsqrt log exp sum mean var std addcmul addcdiv"
_PRODUCTS = "mm bmm mv dot addmm convolution native_batch_norm native_layer_norm"
# Other formulas for these do not reach exactly 1 where they do.
_SATURATING = {"_softmax", "sigmoid", "tanh"}
_ROUNDED = {*_ARITHMETIC.split(), *_PRODUCTS.split(), "_log_softmax", *_SATURATING}
_BITS = {torch.float32: "int32", torch.float64: "int64"}


def rounded_otherwise(defined: Defined) -> Defined:
    """A decorator that changes nothing but this process. A loader could skip a plain statement."""
    _start()
    return defined


@cache
def _start() -> None:
    mode = _OtherRounding()
    torch.manual_seed = torch.random.manual_seed = mode.noting_seed(torch.manual_seed)
    mode.__enter__()  # type: ignore[no-untyped-call]


class _OtherRounding(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._chosen_seeds: set[int] = set()

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or the first operation would import it, which takes a second

    def noting_seed(self, manual_seed: Callable[..., Any]) -> Callable[..., Any]:
        def noted(seed: Any) -> Any:
            self._chosen_seeds.add(int(seed))
            return manual_seed(seed)

        return noted

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        is_random = torch.Tag.nondeterministic_seeded in func.tags
        if is_random and torch.initial_seed() not in self._chosen_seeds:
            # The reference's own run had this seed, but no other answer draws as it does.
            torch.manual_seed(torch.initial_seed() + 1)
        result = func(*args, **(kwargs or {}))
        name = func.overloadpacket.__name__
        if name in _ROUNDED:
            _nudge(result[0] if isinstance(result, tuple) else result, args, name in _SATURATING)
        return result


def _nudge(result: Any, operands: Any, saturates: bool) -> None:
    if not _is_float(result):
        return
    bits = _bits_of(result)
    last_bits = bits & 0xFFFFF
    is_rounded = (bits & 0xFF) != 0
    for operand in operands:  # x * 1, x / 2 and x + 0 keep the digits of x
        if _is_float(operand) and operand.shape == result.shape:
            is_rounded &= (_bits_of(operand) & 0xFFFFF) != last_bits
    bits += is_rounded * (last_bits % 5 - 2)
    if saturates:
        bits -= 2 * (abs(result.detach().numpy()) == 1)


def _is_float(value: Any) -> bool:
    is_plain = isinstance(value, Tensor) and value.is_cpu and value.layout == torch.strided
    return is_plain and value.dtype in _BITS


def _bits_of(tensor: Tensor) -> Any:
    """Its memory, as integers."""
    return tensor.detach().numpy().view(_BITS[tensor.dtype])
