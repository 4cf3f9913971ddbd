"""An update by hand, the bias registered first, file objects, and markers on a bare Figure."""

from pathlib import Path

import torch
from matplotlib.figure import Figure


class LinearRegressionModel(torch.nn.Module):
    def __init__(self):
        super().__init__()
        slope, intercept = torch.randn(1), torch.randn(1)
        self.b = torch.nn.Parameter(intercept)
        self.a = torch.nn.Parameter(slope)

    def forward(self, x):
        return torch.addcmul(self.b, self.a, x)


def l1(model, x, y):
    return torch.nn.functional.l1_loss(y.view(-1, 1), model(x.view(-1, 1)))


def train(model, x_train, y_train, x_test, y_test, lr, epochs):
    rows = []
    for _ in range(epochs):
        loss = l1(model.train(), x_train, y_train)
        loss.backward()
        with torch.no_grad():
            for parameter in model.parameters():
                parameter -= lr * parameter.grad
                parameter.grad.zero_()
            rows.append((loss.detach(), l1(model.eval(), x_test, y_test)))
    model.train()
    return [list(column) for column in zip(*rows, strict=True)]


def save_model(model, path):
    path = Path(path).resolve()
    if not path.parent.exists():
        path.parent.mkdir(parents=True)
    with path.open("wb") as file:
        torch.save({name: value.cpu() for name, value in model.state_dict().items()}, file)
    return path


def load_model(path):
    model = LinearRegressionModel()
    with open(path, "rb") as file:
        model.load_state_dict(torch.load(file), assign=True)
    return model.train(False)


def plot_predictions(x_train, y_train, x_test, y_test, predictions=None):
    figure = Figure()
    axes = figure.add_subplot()
    axes.axhline(0, color="grey")
    sets = {"train": (x_train, y_train), "test": (x_test, y_test), "model": (x_test, predictions)}
    for label, (x, y) in sets.items():
        if y is not None:
            order = x.argsort()
            axes.plot(x[order].tolist(), y[order].tolist(), "o", label=label)
    return figure
