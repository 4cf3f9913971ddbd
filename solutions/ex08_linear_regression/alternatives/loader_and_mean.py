"""A DataLoader shuffles, and the loss is a mean, so `sgd` is told to divide by one."""

import torch
from torch.utils.data import DataLoader, TensorDataset


def synthetic_data(w, b, num_examples):
    draws = torch.randn(num_examples, len(w) + 1, dtype=w.dtype, device=w.device)
    return draws[:, 1:], draws[:, 1:].mv(w) + b + draws[:, 0] / 100


def init_params(num_inputs, **like):
    w, b = torch.empty(num_inputs, 1, **like).normal_(std=0.01), torch.zeros(1, **like)
    w.requires_grad = b.requires_grad = True
    return w, b


def linreg(X, w, b):
    return torch.addmm(b, X, w)


def squared_loss(y_hat, y):
    error = y_hat - y.view(-1, 1)
    return error * error / 2


def sgd(params, lr, batch_size):
    for p in params:
        if p.grad is not None:
            p.data = p.data - p.grad * (lr / batch_size)
            p.grad = None


def train(features, labels, lr=0.03, epochs=5, batch_size=10):
    params = init_params(features.shape[-1], dtype=features.dtype, device=features.device)
    loader = DataLoader(TensorDataset(features, labels), batch_size, shuffle=True)
    losses = []
    while len(losses) < epochs:
        for X, y in loader:
            squared_loss(linreg(X, *params), y).mean().backward()
            sgd(params, lr, 1)
        with torch.inference_mode():
            losses.append(float(squared_loss(linreg(features, *params), labels).mean()))
    return [*params, losses]
