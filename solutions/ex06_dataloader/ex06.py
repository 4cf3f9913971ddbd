"""Mini-batches and DataLoader."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset


def data_iter(batch_size: int, features: Tensor, labels: Tensor) -> Iterable[tuple[Tensor, Tensor]]:
    order = torch.randperm(len(features))
    for rows in order.split(batch_size):
        yield features[rows], labels[rows]


class RegressionDataset(Dataset):
    def __init__(self, features: Tensor, labels: Tensor) -> None:
        self.features = features
        self.labels = labels

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        return self.features[index], self.labels[index]


def make_loader(
    features: Tensor, labels: Tensor, batch_size: int, shuffle: bool = True
) -> DataLoader:
    return DataLoader(RegressionDataset(features, labels), batch_size, shuffle)


def train_epoch(model: nn.Module, loader: DataLoader, optimizer: torch.optim.Optimizer) -> float:
    model.train()
    total = count = 0
    for x, y in loader:
        pred = model(x).squeeze(1)
        loss = ((pred - y) ** 2).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        total += loss.item() * len(y)
        count += len(y)
    return total / count
