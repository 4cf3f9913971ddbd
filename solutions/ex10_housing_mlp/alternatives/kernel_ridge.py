"""`fit` uses no network, and answers in NumPy. `Net` has dropout and a flat single output."""

import numpy as np
import torch.nn as nn


def standardize(train_x, test_x):
    mean, std = train_x.mean(dim=0), train_x.std(dim=0).clamp_min(1e-8)
    return (train_x - mean).div(std), (test_x - mean).div(std)


class Net(nn.Module):
    def __init__(self, n_features, n_outputs):
        super().__init__()
        self.layers = nn.ModuleList([nn.Linear(n_features, 100), nn.Linear(100, n_outputs)])

    def forward(self, x):
        hidden = nn.functional.relu(self.layers[0](x))
        return self.layers[1](nn.functional.dropout(hidden, 0.1, self.training)).squeeze(-1)


def fit(train_x, train_y):
    def kernel(x):
        known, new = (table.cpu().double().numpy() for table in standardize(train_x, x))
        return np.exp(-np.square(new[:, None] - known).sum(axis=2) / 20)

    y = train_y.cpu().numpy()
    weights = np.linalg.solve(kernel(train_x) + 0.03 * np.eye(len(y)), y - y.mean())
    return lambda x: kernel(x) @ weights + y.mean()
