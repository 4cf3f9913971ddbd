"""A convolutional classifier."""

import numpy as np
import torch
from torch import Tensor, nn


def load(path: str) -> tuple[Tensor, Tensor]:
    """The (N, 1, 8, 8) images and the (N,) digits in a CSV file."""
    table = torch.from_numpy(np.loadtxt(path, delimiter=",", dtype="float32"))
    return table[:, :64].reshape(-1, 1, 8, 8) / 16, table[:, 64].long()


def train_classifier(path: str) -> nn.Module:
    # YOUR CODE HERE
    raise NotImplementedError
