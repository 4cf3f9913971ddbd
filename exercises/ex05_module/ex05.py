"""Models as modules. The task is in README.md; check your answer with `grade ex05`."""

import torch
from torch import Tensor, nn


class LinearModel(nn.Module):
    """x @ weight + bias, from a (D, 1) weight of ones and a bias of zero."""

    def __init__(self, in_features: int) -> None:
        raise NotImplementedError

    def forward(self, x: Tensor) -> Tensor:
        raise NotImplementedError


class LinearNet(nn.Module):
    """A module around one `nn.Linear`."""

    def __init__(self, in_features: int, out_features: int = 1) -> None:
        raise NotImplementedError

    def forward(self, x: Tensor) -> Tensor:
        raise NotImplementedError


def make_sequential(in_features: int) -> nn.Sequential:
    """One layer named `linear`, with one output, weights from N(0, 0.01²) and a bias of zero."""
    raise NotImplementedError


def fit(model: nn.Module, x: Tensor, y: Tensor, lr: float, epochs: int) -> list[float]:
    """Train `model` in place by full-batch SGD. Returns the loss before each step."""
    raise NotImplementedError


def predict(model: nn.Module, x: Tensor) -> Tensor:
    """The model's output in evaluation mode, without a graph."""
    raise NotImplementedError
