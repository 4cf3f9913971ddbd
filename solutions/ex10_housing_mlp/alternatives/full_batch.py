"""Full-batch Adam on standardized prices, a spread over N, and a module as the predictor."""

import torch
from torch import nn


def standardize(train_x, test_x):
    mean = train_x.mean(0, keepdim=True)
    std = (train_x.var(0, unbiased=False, keepdim=True) + 1e-5).sqrt()
    return [(table - mean) / std for table in (train_x, test_x)]


class Net(nn.Sequential):
    def __init__(self, n_features, n_outputs):
        super().__init__(nn.Linear(n_features, 100), nn.ReLU(True), nn.Linear(100, n_outputs))


class Predictor(nn.Module):
    def __init__(self, x, y):
        super().__init__()
        self.net = Net(x.shape[1], 1).to(x)
        self.x_std, self.x_mean = torch.std_mean(x, dim=0)
        self.y_std, self.y_mean = torch.std_mean(y)

    def forward(self, x):
        return self.net((x - self.x_mean) / self.x_std).squeeze(1) * self.y_std + self.y_mean


def fit(train_x, train_y):
    model = Predictor(train_x, train_y)
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.01)
    for _ in range(100):
        nn.functional.mse_loss(model(train_x), train_y).backward()
        optimizer.step()
        optimizer.zero_grad()
    return model
