"""Comparing optimizers. The task is in README.md; check your answer with `grade ex07`."""

from collections.abc import Iterable

import matplotlib.pyplot as plt
import torch
from matplotlib.figure import Figure
from torch import Tensor, nn

NAMES = ["SGD", "Adagrad", "Adam", "Adamax", "ASGD", "LBFGS", "RMSprop", "Rprop"]


def make_optimizer(name: str, params: Iterable[Tensor], lr: float) -> torch.optim.Optimizer:
    """torch's optimizer of that name, with its defaults. ValueError for a name not in NAMES."""
    raise NotImplementedError


def train_with(
    name: str, model: nn.Module, x: Tensor, y: Tensor, lr: float, epochs: int
) -> list[float]:
    """Train `model` on the summed squared error. Returns the loss before each epoch's step."""
    raise NotImplementedError


def compare(
    model: nn.Module, x: Tensor, y: Tensor, names: list[str], lr: float, epochs: int
) -> dict[str, list[float]]:
    """The losses for each name, every run starting from a copy of `model`."""
    raise NotImplementedError


def best(curves: dict[str, list[float]]) -> str:
    """The name with the lowest last loss. NaN and infinity never win."""
    raise NotImplementedError


def plot_curves(curves: dict[str, list[float]]) -> Figure:
    """A figure with a labelled line for each optimizer, and a legend."""
    raise NotImplementedError
