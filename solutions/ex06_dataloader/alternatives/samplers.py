"""Samplers choose the rows, whole batches are fetched at once, and the step takes a closure."""

import numpy as np
import torch
from torch.utils.data import (
    BatchSampler,
    DataLoader,
    RandomSampler,
    SequentialSampler,
    TensorDataset,
)


def data_iter(batch_size, features, labels):
    sampler = BatchSampler(RandomSampler(features), batch_size, drop_last=False)
    return ((features[rows], labels[rows]) for rows in map(sorted, sampler))


class RegressionDataset(TensorDataset):
    def __init__(self, features, labels):
        super().__init__(features, labels)


def make_loader(features, labels, batch_size, shuffle=True):
    rows = RandomSampler(labels) if shuffle else SequentialSampler(labels)
    batches = BatchSampler(rows, batch_size, drop_last=False)
    return DataLoader(RegressionDataset(features, labels), batch_size=None, sampler=batches)


def train_epoch(model, loader, optimizer):
    model.train()
    losses, sizes = [], []
    for batch in loader:

        def closure(batch=batch):
            optimizer.zero_grad()
            loss = torch.nn.functional.mse_loss(model(batch[0]).flatten(), batch[1])
            loss.backward()
            return loss

        losses.append(optimizer.step(closure).item())
        sizes.append(len(batch[1]))
    return np.average(losses, weights=sizes)
