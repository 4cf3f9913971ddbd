"""An SGD step."""

import torch
from torch import Tensor


def gradients(w: float, b: float, x: float, y: float) -> tuple[float, float]:
    error = w * x + b - y
    return 2 * error * x, 2 * error


def sgd_step(params: list[Tensor], lr: float) -> None:
    with torch.no_grad():
        for p in params:
            if p.grad is not None:
                p -= lr * p.grad
                p.grad = None


def train_per_sample(
    train: list[tuple[float, float]],
    val: list[tuple[float, float]],
    lr: float = 0.01,
    target: float = 0.99,
    max_epochs: int = 10000,
) -> tuple[float, float, int]:
    w = torch.tensor(1.0, requires_grad=True)
    b = torch.tensor(0.0, requires_grad=True)
    epochs = 0
    while epochs < max_epochs:
        for x, y in train:
            loss = (w * x + b - y) ** 2
            loss.backward()
            sgd_step([w, b], lr)
        epochs += 1
        misses = [abs(y - (w * x + b).item()) / abs(y) for x, y in val]
        if 1 - sum(misses) / len(misses) > target:
            break
    return w.item(), b.item(), epochs
