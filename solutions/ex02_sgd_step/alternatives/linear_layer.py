"""An `nn.Linear` that is cleared before each step, and gradients by central differences."""

import numpy as np
import torch
from torch import nn


def gradients(w, b, x, y):
    point, step = np.array([w, b]), 1e-4

    def loss(at):
        return (at @ [x, 1] - y) ** 2

    return tuple((loss(point + h) - loss(point - h)) / (2 * step) for h in step * np.eye(2))


def sgd_step(params, lr):
    for p in filter(lambda p: p.grad is not None, params):
        p.detach().copy_(p.detach() - p.grad * lr)
        p.grad = torch.zeros_like(p)


def train_per_sample(train, val, lr=0.01, target=0.99, max_epochs=10000):
    model = nn.Linear(1, 1)
    nn.init.ones_(model.weight)
    nn.init.zeros_(model.bias)
    val_x, val_y = torch.tensor(val).split(1, dim=1)
    epochs = 0
    for _ in range(max_epochs):
        epochs += 1
        for x, y in torch.tensor(train).unsqueeze(-1):
            model.zero_grad()
            nn.MSELoss()(model(x), y).backward()
            for p in model.parameters():
                p.data -= lr * p.grad
        with torch.inference_mode():
            if 1 - (model(val_x) - val_y).div(val_y).abs().mean() > target:
                break
    return model.weight.detach(), model.bias.detach(), epochs
