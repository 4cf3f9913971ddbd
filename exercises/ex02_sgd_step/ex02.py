"""An SGD step. The task is in README.md; check your answer with `grade ex02`."""

import torch
from torch import Tensor


def gradients(w: float, b: float, x: float, y: float) -> tuple[float, float]:
    """(dw, db) of (w * x + b - y) ** 2."""
    raise NotImplementedError


def sgd_step(params: list[Tensor], lr: float) -> None:
    """Update each tensor in place and clear its gradient. Skip those without one."""
    raise NotImplementedError


def train_per_sample(
    train: list[tuple[float, float]],
    val: list[tuple[float, float]],
    lr: float = 0.01,
    target: float = 0.99,
    max_epochs: int = 10000,
) -> tuple[float, float, int]:
    """One step a pair, until the validation accuracy exceeds `target`: (w, b, epochs)."""
    raise NotImplementedError
