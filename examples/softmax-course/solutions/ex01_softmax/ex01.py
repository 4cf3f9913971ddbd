"""Softmax and a classifier."""

import numpy as np
import torch
from torch import Tensor, nn


def load(path: str) -> tuple[Tensor, Tensor]:
    """The (N, 4) measurements and the (N,) species in a CSV file."""
    table = torch.from_numpy(np.loadtxt(path, delimiter=",", skiprows=1))
    return table[:, :4].float(), table[:, 4].long()


def softmax(logits: Tensor) -> Tensor:
    weights = (logits - logits.amax(dim=1, keepdim=True)).exp()
    return weights / weights.sum(dim=1, keepdim=True)


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    chosen = logits.gather(1, labels[:, None])[:, 0]
    return (logits.logsumexp(dim=1) - chosen).mean()


def train_classifier(path: str) -> nn.Module:
    x, y = load(path)
    model = nn.Sequential(nn.Linear(4, 32), nn.ReLU(), nn.Dropout(0.2), nn.Linear(32, 3))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    for _ in range(150):
        optimizer.zero_grad()
        cross_entropy(model(x), y).backward()
        optimizer.step()
    return model.eval()
