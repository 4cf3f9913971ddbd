"""A training loop."""

# ruff: noqa: F401

import torch
from torch import Tensor, nn


def fit(model: nn.Module, x: Tensor, y: Tensor, lr: float, epochs: int) -> list[float]:
    # YOUR CODE HERE
    raise NotImplementedError
