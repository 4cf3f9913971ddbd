"""The whole workflow. The task is in README.md; check your answer with `grade ex09`."""

from pathlib import Path

import matplotlib.pyplot as plt
import torch
from matplotlib.figure import Figure
from torch import Tensor, nn


class LinearRegressionModel(nn.Module):
    """weight * x + bias, each drawn by `torch.randn(1)`, the weight first."""

    def __init__(self) -> None:
        raise NotImplementedError

    def forward(self, x: Tensor) -> Tensor:
        raise NotImplementedError


def train(
    model: nn.Module,
    x_train: Tensor,
    y_train: Tensor,
    x_test: Tensor,
    y_test: Tensor,
    lr: float,
    epochs: int,
) -> tuple[list[float], list[float]]:
    """Full-batch SGD on the L1 loss: (train losses before each step, test losses after it)."""
    raise NotImplementedError


def save_model(model: nn.Module, path: str | Path) -> None:
    """Write the model's state dict to `path`, creating missing folders."""
    raise NotImplementedError


def load_model(path: str | Path) -> LinearRegressionModel:
    """A new model with the saved weights, in evaluation mode."""
    raise NotImplementedError


def plot_predictions(
    x_train: Tensor,
    y_train: Tensor,
    x_test: Tensor,
    y_test: Tensor,
    predictions: Tensor | None = None,
) -> Figure:
    """A new figure with the training rows, the test rows and any predictions, each labelled."""
    raise NotImplementedError
