"""Working on the arrays inside nested arguments and results."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor


def arrays_in(value: Any) -> Iterator[Any]:
    """The tensors and NumPy arrays in nested lists, tuples and dicts, in order."""
    if isinstance(value, Tensor | np.ndarray):
        yield value
    elif isinstance(value, list | tuple | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from arrays_in(part)


def copy_of(value: Any) -> Any:
    """A copy of nested containers and of the arrays in them. Tensors stay in their graph."""
    if isinstance(value, Tensor):
        return value.clone()
    if isinstance(value, np.ndarray):
        return value.copy()
    if isinstance(value, dict):
        return {key: copy_of(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        parts = [copy_of(part) for part in value]
        return parts if isinstance(value, list) else tuple(parts)
    return value


def call_with(function: Callable[..., Any], arguments: Any) -> Any:
    """Call with a dict of arguments by name, or with a sequence of them by position."""
    return function(**arguments) if isinstance(arguments, dict) else function(*arguments)


def send_back(outputs: Sequence[Any], upstream: Sequence[Tensor]) -> None:
    """Run a backward pass from those of `outputs` that have the form for it."""
    sums = [
        (output * gradient.to(output)).sum()
        for output, gradient in zip(outputs, upstream, strict=False)
        if isinstance(output, Tensor) and output.requires_grad and output.shape == gradient.shape
    ]
    if sums:  # passing `upstream` to backward would import SymPy, which takes half a second
        torch.autograd.backward(sums)
