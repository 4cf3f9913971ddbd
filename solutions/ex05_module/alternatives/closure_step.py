"""A loss module, a step through a closure, and a model that computes in float64."""

from collections import OrderedDict

import torch
from torch import nn, optim

criterion = nn.MSELoss()


class LinearModel(nn.Module):
    def __init__(self, in_features):
        super().__init__()
        self.slopes = nn.Parameter(torch.ones(in_features, 1, dtype=torch.float64))
        self.offset = nn.Parameter(torch.zeros(1, dtype=torch.float64))

    def forward(self, x):
        return ((x * self.slopes.T).sum(dim=1, keepdim=True) + self.offset).to(x.dtype)


class LinearNet(nn.Module):
    def __init__(self, in_features, out_features=1):
        super().__init__()
        self.fc = nn.Linear(in_features=in_features, out_features=out_features)

    def forward(self, x):
        return self.fc(x.view(x.shape[0], -1))


def make_sequential(in_features):
    net = nn.Sequential(OrderedDict({"linear": nn.Linear(in_features, 1)}))
    with torch.no_grad():
        net[0].weight.copy_(0.01 * torch.randn(1, in_features))
        net[0].bias.zero_()
    return net


def fit(model, x, y, lr, epochs):
    optimizer = optim.SGD(model.train().parameters(), lr)

    def closure():
        model.zero_grad(set_to_none=False)
        loss = criterion(model(x), y.view(-1, 1))
        loss.backward()
        return loss

    return tuple(optimizer.step(closure).item() for _ in range(epochs))


def predict(model, x):
    model.train(False)
    with torch.set_grad_enabled(False):
        output = model(x)
    model.train()
    return output
