"""Splitting the data."""

import torch
from torch import Tensor

Pair = tuple[Tensor, Tensor]


def ordered_split(
    x: Tensor, y: Tensor, train_fraction: float = 0.8
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    cut = int(train_fraction * len(x))
    return x[:cut], y[:cut], x[cut:], y[cut:]


def random_split(
    data: Tensor, seed: int, train_end: float = 0.6, val_end: float = 0.8
) -> tuple[Pair, Pair, Pair]:
    order = torch.randperm(len(data), generator=torch.Generator().manual_seed(seed))
    first, second = int(train_end * len(data)), int(val_end * len(data))
    parts = order[:first], order[first:second], order[second:]
    train, val, test = ((data[rows, :-1], data[rows, -1:]) for rows in parts)
    return train, val, test
