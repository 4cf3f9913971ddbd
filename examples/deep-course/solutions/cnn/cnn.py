"""A convolutional classifier."""

import numpy as np
import torch
from torch import Tensor, nn


def load(path: str) -> tuple[Tensor, Tensor]:
    """The (N, 1, 8, 8) images and the (N,) digits in a CSV file."""
    table = torch.from_numpy(np.loadtxt(path, delimiter=",", dtype="float32"))
    return table[:, :64].reshape(-1, 1, 8, 8) / 16, table[:, 64].long()


def train_classifier(path: str) -> nn.Module:
    ### BEGIN SOLUTION
    images, labels = load(path)
    model = nn.Sequential(nn.Conv2d(1, 8, 3), nn.ReLU(), nn.Flatten(), nn.Linear(8 * 6 * 6, 10))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    for _ in range(6):
        for rows in torch.randperm(len(images)).split(64):
            loss = nn.functional.cross_entropy(model(images[rows]), labels[rows])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    return model.eval()
    ### END SOLUTION
