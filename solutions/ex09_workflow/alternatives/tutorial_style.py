"""A loss module, inference mode, arrays as losses, and pyplot's current figure."""

import os

import matplotlib.pyplot as plt
import torch
from torch import nn


class LinearRegressionModel(nn.Module):
    def __init__(self):
        super().__init__()
        self.weights = nn.Parameter(torch.randn(1, dtype=torch.float), requires_grad=True)
        self.bias = nn.Parameter(torch.randn(1, dtype=torch.float), requires_grad=True)

    def forward(self, x):
        return self.weights * x + self.bias


def train(model, x_train, y_train, x_test, y_test, lr, epochs):
    loss_fn, optimizer = nn.L1Loss(), torch.optim.SGD(params=model.parameters(), lr=lr)
    train_values, test_values = [], []
    for epoch in range(epochs):
        model.train()
        loss = loss_fn(model(x_train), y_train)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        model.eval()
        with torch.inference_mode():
            test_loss = loss_fn(model(x_test), y_test)
            train_values.append(loss.detach().cpu().numpy())
            test_values.append(test_loss.cpu().numpy())
        if epoch % 20 == 0:
            print(f"Epoch {epoch}: {loss} {test_loss}")
    return train_values, test_values


def save_model(model, path):
    os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
    torch.save(obj=model.state_dict(), f=path)


def load_model(path):
    model = LinearRegressionModel()
    model.eval()
    model.load_state_dict(torch.load(f=path, weights_only=True))
    return model


def plot_predictions(x_train, y_train, x_test, y_test, predictions=None):
    plt.figure(figsize=(10, 7))
    plt.scatter(x_train.cpu(), y_train.cpu(), c="b", s=4)
    plt.scatter(x_test.cpu(), y_test.cpu(), c="g", s=4)
    names = ["Training data", "Testing data"]
    if predictions is not None:
        plt.scatter(x_test.cpu(), predictions.cpu(), c="r", s=4)
        names.append("Predictions")
    plt.legend(names)
    return plt.gcf()
