"""Comparing optimizers."""

import copy
import math
from collections.abc import Iterable

import matplotlib.pyplot as plt
import torch
from matplotlib.figure import Figure
from torch import Tensor, nn

NAMES = ["SGD", "Adagrad", "Adam", "Adamax", "ASGD", "LBFGS", "RMSprop", "Rprop"]


def make_optimizer(name: str, params: Iterable[Tensor], lr: float) -> torch.optim.Optimizer:
    if name not in NAMES:
        raise ValueError(f"{name!r} is not one of {NAMES}")
    return getattr(torch.optim, name)(params, lr=lr)


def train_with(
    name: str, model: nn.Module, x: Tensor, y: Tensor, lr: float, epochs: int
) -> list[float]:
    optimizer = make_optimizer(name, model.parameters(), lr)

    def closure() -> Tensor:
        optimizer.zero_grad()
        pred = model(x)
        loss = ((pred - y) ** 2).sum()
        loss.backward()
        return loss

    losses = []
    for _ in range(epochs):
        losses.append(optimizer.step(closure).item())
    return losses


def compare(
    model: nn.Module, x: Tensor, y: Tensor, names: list[str], lr: float, epochs: int
) -> dict[str, list[float]]:
    return {name: train_with(name, copy.deepcopy(model), x, y, lr, epochs) for name in names}


def best(curves: dict[str, list[float]]) -> str:
    finite = [name for name in curves if math.isfinite(curves[name][-1])]
    return min(finite, key=lambda name: curves[name][-1])


def plot_curves(curves: dict[str, list[float]]) -> Figure:
    figure, axes = plt.subplots()
    for name, losses in curves.items():
        axes.plot(losses, label=name)
    axes.set(xlabel="epoch", ylabel="loss", yscale="log")
    axes.legend()
    return figure
