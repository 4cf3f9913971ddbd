"""House prices with a hidden layer. The task is in README.md; check it with `grade ex10`."""

from collections.abc import Callable

import torch
from torch import Tensor, nn


def standardize(train_x: Tensor, test_x: Tensor) -> tuple[Tensor, Tensor]:
    """Both tables, scaled by the mean and standard deviation of the training columns."""
    raise NotImplementedError


class Net(nn.Module):
    """One hidden layer of 100 ReLU units."""

    def __init__(self, n_features: int, n_outputs: int) -> None:
        raise NotImplementedError

    def forward(self, x: Tensor) -> Tensor:
        raise NotImplementedError


def fit(train_x: Tensor, train_y: Tensor) -> Callable[[Tensor], Tensor]:
    """Learn from raw (N, 12) features and (N,) prices. Returns a function that predicts prices."""
    raise NotImplementedError
