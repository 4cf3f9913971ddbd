"""Batched training. The task is in README.md; check your answer with `grade ex03`."""

import torch
from torch import Tensor


def predict(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """(N, D) inputs, a (D, 1) weight and a scalar bias give (N, 1) predictions."""
    raise NotImplementedError


def evaluate(x: Tensor, y: Tensor, weight: Tensor, bias: Tensor) -> float:
    """1 - mean(|y - prediction| / |y|), for (N, 1) targets."""
    raise NotImplementedError


def train_batched(
    train_x: Tensor,
    train_y: Tensor,
    val_x: Tensor,
    val_y: Tensor,
    lr: float = 0.01,
    target: float = 0.99,
    max_epochs: int = 10000,
) -> tuple[Tensor, Tensor, list[float]]:
    """Full-batch SGD until the validation accuracy exceeds `target`: (weight, bias, losses)."""
    raise NotImplementedError
