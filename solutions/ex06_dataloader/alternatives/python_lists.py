"""Python shuffles, a list of batches comes back, and gradients are cleared after the step."""

import random

import torch
from torch import nn
from torch.utils import data


def data_iter(size, X, y):
    numbers = random.sample(range(len(X)), len(X))
    groups = [numbers[start : start + size] for start in range(0, len(X), size)]
    return [[torch.stack([tensor[i] for i in group]) for tensor in (X, y)] for group in groups]


class RegressionDataset(data.Dataset):
    def __init__(self, X, y):
        self.pairs = list(zip(X.clone(), y.clone(), strict=True))

    def __len__(self):
        return len(self.pairs)

    def __getitem__(self, i):
        return self.pairs[i]


def make_loader(X, y, batch_size, shuffle=True):
    return data.DataLoader(data.TensorDataset(X, y), batch_size, shuffle=shuffle, num_workers=2)


def train_epoch(model, loader, optimizer):
    model.train(True)
    criterion, total = nn.MSELoss(), 0
    for X, y in loader:
        loss = criterion(y.view(-1, 1), model(X))
        loss.backward()
        optimizer.step()
        model.zero_grad(set_to_none=False)
        total = total + loss.detach() * X.size(0)
    return total / len(loader.dataset)
