"""An invented student's answer to ex03, with one mistake in it."""

import torch


def predict(x, weight, bias):
    return x @ weight + bias


def evaluate(x, y, weight, bias):
    errors = (predict(x, weight, bias) - y) / y
    return 1 - errors.abs().mean().item()


def train_batched(train_x, train_y, val_x, val_y, lr=0.01, target=0.99, max_epochs=10000):
    weight = torch.ones_like(train_x[0]).reshape(-1, 1).requires_grad_()
    bias = torch.zeros_like(train_x[0, 0]).requires_grad_()
    optimizer = torch.optim.SGD([weight, bias], lr=lr)
    losses = []
    while len(losses) < max_epochs:
        loss = torch.nn.functional.mse_loss(predict(train_x, weight, bias), train_y)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
        if evaluate(val_x, val_y, weight, bias) > target:
            break
    return weight, bias, losses
