"""One-hot labels, a module of its own with functional dropout, scaled inputs, and plain SGD."""

import csv

import torch
from torch import nn
from torch.nn import functional as F


def log_probabilities(logits):
    shifted = logits - logits.max(1, keepdim=True).values
    return shifted - shifted.exp().sum(1, keepdim=True).log()


def softmax(logits):
    return log_probabilities(logits).exp()


def cross_entropy(logits, labels):
    is_label = labels[:, None] == torch.arange(logits.shape[1], device=logits.device)
    return -(log_probabilities(logits) * is_label).sum() / len(labels)


class Net(nn.Module):
    def __init__(self, x):
        super().__init__()
        self.mean, self.std = x.mean(0), x.std(0)
        self.hidden, self.out = nn.Linear(4, 16), nn.Linear(16, 3)

    def forward(self, x):
        hidden = self.hidden((x - self.mean) / self.std).tanh()
        return self.out(F.dropout(hidden, 0.1, self.training))


def train_classifier(path):
    with open(path) as file:
        table = torch.tensor([[float(cell) for cell in row] for row in [*csv.reader(file)][1:]])
    model = Net(table[:, :4])
    optimizer = torch.optim.SGD(model.parameters(), lr=0.3)
    for _ in range(200):
        F.cross_entropy(model(table[:, :4]), table[:, 4].long()).backward()
        optimizer.step()
        optimizer.zero_grad()
    model.eval()
    return model
