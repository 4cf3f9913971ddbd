"""House prices with a hidden layer."""

from collections.abc import Callable

import torch
from torch import Tensor, nn


def standardize(train_x: Tensor, test_x: Tensor) -> tuple[Tensor, Tensor]:
    mean, std = train_x.mean(dim=0), train_x.std(dim=0)
    std = torch.where(std > 0, std, 1)
    return (train_x - mean) / std, (test_x - mean) / std


class Net(nn.Module):
    def __init__(self, n_features: int, n_outputs: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(n_features, 100)
        self.output = nn.Linear(100, n_outputs)

    def forward(self, x: Tensor) -> Tensor:
        return self.output(torch.relu(self.hidden(x)))


def fit(train_x: Tensor, train_y: Tensor) -> Callable[[Tensor], Tensor]:
    def scaled(x: Tensor) -> Tensor:
        return standardize(train_x, x)[1]

    model = Net(train_x.shape[1], 1).to(train_x)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    inputs, targets = scaled(train_x), train_y.reshape(-1, 1)
    for _ in range(25):
        for rows in torch.randperm(len(inputs)).split(32):
            loss = ((model(inputs[rows]) - targets[rows]) ** 2).mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    model.eval()

    def predict(x: Tensor) -> Tensor:
        with torch.no_grad():
            return model(scaled(x))

    return predict
