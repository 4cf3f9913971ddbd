"""Tensors."""

from itertools import zip_longest

import numpy as np
import torch
from torch import Tensor


def long_zeros(rows: int, cols: int) -> Tensor:
    return torch.zeros(rows, cols, dtype=torch.int64)


def ones_as(like: Tensor, rows: int, cols: int) -> Tensor:
    return torch.ones(rows, cols, dtype=like.dtype, device=like.device)


def add_into(target: Tensor, other: Tensor) -> Tensor:
    return target.add_(other)


def row_view(x: Tensor, i: int) -> Tensor:
    return x[i]


def flat_copy(x: Tensor) -> Tensor:
    return x.flatten().clone()


def broadcast_shape(a: tuple[int, ...], b: tuple[int, ...]) -> tuple[int, ...]:
    sizes = []
    for m, n in zip_longest(reversed(a), reversed(b), fillvalue=1):
        if m != n and 1 not in (m, n):
            raise ValueError(f"{a} and {b} do not fit: {m} meets {n}")
        sizes.append(n if m == 1 else m)
    return tuple(reversed(sizes))


def to_numpy(x: Tensor) -> np.ndarray:
    return x.detach().numpy()


def from_numpy(a: np.ndarray) -> Tensor:
    return torch.from_numpy(a)
