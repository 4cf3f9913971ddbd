"""Softmax and a classifier. The task is in README.md; check your answer with `grade ex01`."""

import numpy as np
import torch
from torch import Tensor, nn


def load(path: str) -> tuple[Tensor, Tensor]:
    """The (N, 4) measurements and the (N,) species in a CSV file."""
    table = torch.from_numpy(np.loadtxt(path, delimiter=",", skiprows=1))
    return table[:, :4].float(), table[:, 4].long()


def softmax(logits: Tensor) -> Tensor:
    """(N, C) logits give (N, C) probabilities."""
    raise NotImplementedError


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """The mean over the rows of -log(the probability of the row's label)."""
    raise NotImplementedError


def train_classifier(path: str) -> nn.Module:
    """A trained model with dropout, in evaluation mode."""
    raise NotImplementedError
