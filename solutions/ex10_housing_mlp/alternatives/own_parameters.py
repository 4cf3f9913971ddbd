"""Parameters of its own, stored as (in, out), plain SGD by hand, and NumPy's statistics."""

import numpy as np
import torch


def standardize(train_x, test_x):
    rows = train_x.cpu().numpy().astype(np.float64)
    mean, std = (train_x.new_tensor(values) for values in (rows.mean(0), rows.std(0)))
    return tuple(torch.nan_to_num((x - mean) / std, 0, 0, 0) for x in (train_x, test_x))


class Net(torch.nn.Module):
    def __init__(self, n_features, n_outputs):
        super().__init__()
        self.b2 = torch.nn.Parameter(torch.zeros(1, n_outputs))
        self.w2 = torch.nn.Parameter(torch.randn(100, n_outputs) / 10)
        self.b1 = torch.nn.Parameter(torch.zeros(100))
        self.w1 = torch.nn.Parameter(torch.randn(n_features, 100) / (3 * n_features) ** 0.5)

    def forward(self, x):
        return (x @ self.w1 + self.b1).clamp(min=0) @ self.w2 + self.b2


def fit(train_x, train_y):
    net = Net(12, 1).to(train_x.device, train_x.dtype)
    inputs = standardize(train_x, train_x)[0]
    for _ in range(300):
        (net(inputs)[:, 0] - train_y).pow(2).mean().backward()
        for parameter in net.parameters():
            parameter.data -= 0.01 * parameter.grad
            parameter.grad = None
    return lambda x: net(standardize(train_x, x)[1])
