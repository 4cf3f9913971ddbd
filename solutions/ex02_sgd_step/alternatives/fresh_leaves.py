"""Float64 tensors, made anew at each step, and `torch.autograd.grad` instead of `.grad`."""

import torch


def slope(theta, x, y):
    theta = theta.detach().requires_grad_()
    loss = torch.nn.functional.mse_loss(theta[0] * x + theta[1], theta.new_tensor(y))
    return torch.autograd.grad(loss, theta)[0]


def gradients(w, b, x, y):
    return list(slope(torch.tensor([w, b], dtype=torch.float64), x, y))


@torch.no_grad()
def sgd_step(params, lr):
    live = [p for p in params if p.grad is not None]
    for p in live:
        p.add_(p.grad, alpha=-lr)
    for p in live:
        del p.grad


def train_per_sample(train, val, lr=0.01, target=0.99, max_epochs=10000):
    theta = torch.tensor([1, 0], dtype=torch.float64)
    xs, ys = torch.tensor(val, dtype=torch.float64).T
    epochs, accuracy = 0, -float("inf")
    while accuracy <= target and epochs < max_epochs:
        for pair in train:
            theta = theta - lr * slope(theta, *pair)
        accuracy = 1 - ((theta[0] * xs + theta[1] - ys) / ys).abs().mean()
        epochs += 1
    return [*theta, epochs]
