"""The whole workflow."""

from pathlib import Path

import matplotlib.pyplot as plt
import torch
from matplotlib.figure import Figure
from torch import Tensor, nn


class LinearRegressionModel(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(1))
        self.bias = nn.Parameter(torch.randn(1))

    def forward(self, x: Tensor) -> Tensor:
        return self.weight * x + self.bias


def train(
    model: nn.Module,
    x_train: Tensor,
    y_train: Tensor,
    x_test: Tensor,
    y_test: Tensor,
    lr: float,
    epochs: int,
) -> tuple[list[float], list[float]]:
    optimizer = torch.optim.SGD(model.parameters(), lr=lr)
    train_losses, test_losses = [], []
    for _ in range(epochs):
        model.train()
        pred = model(x_train)
        loss = (pred - y_train).abs().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        train_losses.append(loss.item())
        model.eval()
        with torch.no_grad():
            test_loss = (model(x_test) - y_test).abs().mean()
        test_losses.append(test_loss.item())
    return train_losses, test_losses


def save_model(model: nn.Module, path: str | Path) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    torch.save(model.state_dict(), path)


def load_model(path: str | Path) -> LinearRegressionModel:
    model = LinearRegressionModel()
    model.load_state_dict(torch.load(path, map_location="cpu"))
    return model.eval()


def plot_predictions(
    x_train: Tensor,
    y_train: Tensor,
    x_test: Tensor,
    y_test: Tensor,
    predictions: Tensor | None = None,
) -> Figure:
    figure, axes = plt.subplots()
    axes.scatter(x_train.cpu(), y_train.cpu(), label="Training rows")
    axes.scatter(x_test.cpu(), y_test.cpu(), label="Test rows")
    if predictions is not None:
        axes.scatter(x_test.cpu(), predictions.cpu(), label="Predictions")
    axes.legend()
    return figure
