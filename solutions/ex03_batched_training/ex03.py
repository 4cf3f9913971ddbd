"""Batched training."""

import torch
from torch import Tensor


def predict(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return x @ weight + bias


def evaluate(x: Tensor, y: Tensor, weight: Tensor, bias: Tensor) -> float:
    with torch.no_grad():
        pred = predict(x, weight, bias)
        return 1 - ((y - pred).abs() / y.abs()).mean().item()


def train_batched(
    train_x: Tensor,
    train_y: Tensor,
    val_x: Tensor,
    val_y: Tensor,
    lr: float = 0.01,
    target: float = 0.99,
    max_epochs: int = 10000,
) -> tuple[Tensor, Tensor, list[float]]:
    weight = train_x.new_ones(train_x.shape[1], 1, requires_grad=True)
    bias = train_x.new_zeros((), requires_grad=True)
    optimizer = torch.optim.SGD([weight, bias], lr=lr)
    losses = []
    for _ in range(max_epochs):
        pred = predict(train_x, weight, bias)
        loss = ((pred - train_y) ** 2).mean()
        losses.append(loss.item())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if evaluate(val_x, val_y, weight, bias) > target:
            break
    return weight.detach(), bias.detach(), losses
