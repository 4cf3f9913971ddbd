"""Losses. The task is in README.md; check your answer with `grade ex01`."""

import torch
from torch import Tensor


def l1_loss(pred: Tensor, target: Tensor, reduction: str = "mean") -> Tensor:
    """The absolute errors, reduced by "mean", "sum" or "none"."""
    raise NotImplementedError


def mse_loss(pred: Tensor, target: Tensor, reduction: str = "mean") -> Tensor:
    """The squared errors, reduced by "mean", "sum" or "none"."""
    raise NotImplementedError


def half_squared_loss(pred: Tensor, target: Tensor) -> Tensor:
    """Half of each squared error, as (N, 1) like `pred`. `target` is (N,) or (N, 1)."""
    raise NotImplementedError


def relative_accuracy(pred: Tensor, target: Tensor) -> float:
    """1 - mean(|target - pred| / |target|)."""
    raise NotImplementedError
