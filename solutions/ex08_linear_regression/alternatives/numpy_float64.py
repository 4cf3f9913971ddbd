"""NumPy draws every random number, unseeded, and trains in float64 without autograd."""

import numpy as np
import torch

generator = np.random.default_rng()


def synthetic_data(w, b, num_examples):
    features = generator.standard_normal((num_examples, w.numel()))
    labels = generator.normal(features @ w.cpu().numpy() + b, 0.01)
    return w.new_tensor(features), w.new_tensor(labels)


def init_params(num_inputs):
    values = generator.normal(0, 0.01, (num_inputs, 1)), np.zeros(1)
    return tuple(torch.tensor(v, dtype=torch.float32, requires_grad=True) for v in values)


def linreg(X, w, b):
    return (X * w.T).sum(dim=1, keepdim=True) + b


def squared_loss(y_hat, y):
    return (y_hat.flatten() - y.flatten()).square().div(2).view_as(y_hat)


@torch.no_grad()
def sgd(params, lr, batch_size):
    for p in params:
        p.sub_(p.grad, alpha=lr / batch_size)
    for p in params:
        p.grad = torch.zeros_like(p)


def train(features, labels, lr=0.03, epochs=5, batch_size=10):
    x, y = features.cpu().double().numpy(), labels.cpu().double().numpy().reshape(-1, 1)
    w, b = (p.detach().double().numpy() for p in init_params(x.shape[1]))
    losses = np.zeros(epochs)
    for epoch in range(epochs):
        order = generator.permutation(len(x))
        for rows in np.split(order, range(batch_size, len(x), batch_size)):
            error = x[rows] @ w + b - y[rows]
            w, b = w - lr * x[rows].T @ error / len(rows), b - lr * error.mean()
        losses[epoch] = np.square(x @ w + b - y).mean() / 2
    return features.new_tensor(w), features.new_tensor(b), losses
