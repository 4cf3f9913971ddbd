"""A module of its own with pooling, trained with momentum on batches in the order of the file."""

import csv

import torch
from torch import nn
from torch.nn import functional as F


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(1, 12, kernel_size=3, padding=1)
        self.head = nn.Linear(12 * 4 * 4, 10)

    def forward(self, x):
        x = F.max_pool2d(torch.tanh(self.conv(x - 0.3)), 2)
        return self.head(x.flatten(1))


def train_classifier(path):
    with open(path) as file:
        table = torch.tensor([[int(cell) for cell in row] for row in csv.reader(file)])
    images = table[:, :64].view(-1, 1, 8, 8) / 16
    labels = table[:, 64]
    model = Net()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    for _ in range(8):
        for x, y in zip(images.split(40), labels.split(40), strict=True):
            loss = F.cross_entropy(model(x), y)
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
    model.eval()
    return model
