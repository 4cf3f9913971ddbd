"""An nn.Linear does the training, and its weight is transposed at the end."""

import torch
from torch import nn


def predict(x, weight, bias):
    return nn.functional.linear(x, weight.t()) + bias


@torch.inference_mode()
def evaluate(x, y, weight, bias):
    return float(1 - (predict(x, weight, bias) - y).div(y).abs().sum() / len(y))


def train_batched(train_x, train_y, val_x, val_y, lr=0.01, target=0.99, max_epochs=10000):
    layer = nn.Linear(train_x.shape[1], 1).to(train_x)
    nn.init.ones_(layer.weight)
    nn.init.zeros_(layer.bias)
    criterion, sgd = nn.MSELoss(), torch.optim.SGD(layer.parameters(), lr)
    losses, done = [], False
    while not done:
        loss = criterion(layer(train_x), train_y)
        loss.backward()
        sgd.step()
        layer.zero_grad(set_to_none=False)
        losses += [loss.item()]
        accuracy = evaluate(val_x, val_y, layer.weight.t(), layer.bias[0])
        done = accuracy > target or len(losses) == max_epochs
    return layer.weight.t(), layer.bias[0], losses
