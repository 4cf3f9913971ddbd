"""Splitting the data. The task is in README.md; check your answer with `grade ex04`."""

import torch
from torch import Tensor

Pair = tuple[Tensor, Tensor]


def ordered_split(
    x: Tensor, y: Tensor, train_fraction: float = 0.8
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Cut at int(train_fraction * N): (x_train, y_train, x_test, y_test)."""
    raise NotImplementedError


def random_split(
    data: Tensor, seed: int, train_end: float = 0.6, val_end: float = 0.8
) -> tuple[Pair, Pair, Pair]:
    """Shuffle an (N, D + 1) table, and cut it into training, validation and test (x, y) pairs."""
    raise NotImplementedError
