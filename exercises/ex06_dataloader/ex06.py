"""Mini-batches and DataLoader. The task is in README.md; check your answer with `grade ex06`."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset


def data_iter(batch_size: int, features: Tensor, labels: Tensor) -> Iterable[tuple[Tensor, Tensor]]:
    """(X, y) batches that hold each row once, in a new random order. No DataLoader here."""
    raise NotImplementedError


class RegressionDataset(Dataset):
    """Item i is (features[i], labels[i])."""

    def __init__(self, features: Tensor, labels: Tensor) -> None:
        raise NotImplementedError

    def __len__(self) -> int:
        raise NotImplementedError

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        raise NotImplementedError


def make_loader(
    features: Tensor, labels: Tensor, batch_size: int, shuffle: bool = True
) -> DataLoader:
    """A DataLoader of (X, y) batches that drops no row."""
    raise NotImplementedError


def train_epoch(model: nn.Module, loader: DataLoader, optimizer: torch.optim.Optimizer) -> float:
    """A step a batch on the mean squared error. Returns the mean loss per sample."""
    raise NotImplementedError
