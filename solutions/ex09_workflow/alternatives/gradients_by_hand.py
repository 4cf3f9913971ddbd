"""No autograd in training, parameters in a container, and weights loaded by their position."""

from pathlib import Path

import numpy as np
import torch
from matplotlib import pyplot
from torch import nn


class LinearRegressionModel(nn.Module):
    def __init__(self):
        super().__init__()
        self.line = nn.ParameterList(torch.randn(1) for _ in range(2))

    def forward(self, x):
        slope, intercept = self.line
        return (slope.double() * x + intercept).to(x.dtype)


@torch.no_grad()
def train(model, x_train, y_train, x_test, y_test, lr, epochs):
    weight, bias = model.parameters()
    losses = np.zeros((2, epochs))
    for epoch in range(epochs):
        error = model.train()(x_train) - y_train
        weight -= lr * (error.sign() * x_train).mean()
        bias -= lr * error.sign().mean()
        test_error = model.eval()(x_test) - y_test
        losses[:, epoch] = error.abs().mean().item(), test_error.abs().mean().item()
    return losses[0], losses[1]


def save_model(model, path):
    for folder in reversed(Path(path).parents):
        if not folder.is_dir():
            folder.mkdir()
    torch.save(model.state_dict(), str(path))


def load_model(path):
    model = LinearRegressionModel().eval()
    for parameter, value in zip(model.parameters(), torch.load(path).values(), strict=True):
        parameter.data.copy_(value)
    return model


def plot_predictions(x_train, y_train, x_test, y_test, predictions=None):
    figure, (left, right) = pyplot.subplots(1, 2, sharey=True)
    left.scatter(x_train.numpy(force=True), y_train.numpy(force=True), label="seen")
    right.scatter(x_test.numpy(force=True), y_test.numpy(force=True), label="unseen")
    if predictions is not None:
        right.plot(x_test.numpy(force=True), predictions.numpy(force=True), "x", label="guessed")
    figure.legend()
    pyplot.close(figure)
    return figure
