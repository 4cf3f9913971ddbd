"""Gradients from `autograd.grad`, parameters in a container, and modes that are put back."""

import collections
import copy

import numpy as np
import torch
from torch import nn


class LinearModel(nn.Module):
    def __init__(self, in_features):
        super().__init__()
        self.values = nn.ParameterList([torch.ones(in_features, 1), torch.zeros(1, 1)])

    def forward(self, x):
        return torch.addmm(self.values[1], x, self.values[0])


class LinearNet(nn.Sequential):
    def __init__(self, in_features, out_features=1):
        super().__init__(nn.Linear(in_features, out_features))


def make_sequential(in_features):
    layer = nn.Linear(in_features, 1)
    draws = np.random.default_rng().normal(0, 0.01, (1, in_features))
    layer.weight = nn.Parameter(torch.tensor(draws, dtype=torch.float32))
    layer.bias = nn.Parameter(torch.zeros(1))
    return nn.Sequential(collections.OrderedDict([("linear", layer)]))


def fit(model, x, y, lr, epochs):
    was_training = model.training
    model.train(True)
    trainable = [p for p in model.parameters() if p.requires_grad]
    losses = np.zeros(epochs)
    for epoch in range(epochs):
        loss = (model(x) - y).double().square().sum() / len(x)
        gradients = torch.autograd.grad(loss, trainable)
        with torch.no_grad():
            for parameter, gradient in zip(trainable, gradients, strict=True):
                parameter.sub_(gradient, alpha=lr)
        losses[epoch] = loss.item()
    model.train(was_training)
    return losses


def predict(model, x):
    return copy.deepcopy(model).eval()(x).detach()
