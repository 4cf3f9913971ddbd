"""Linear regression from scratch."""

import torch
from torch import Tensor


def synthetic_data(w: Tensor, b: float, num_examples: int) -> tuple[Tensor, Tensor]:
    features = w.new_empty(num_examples, len(w)).normal_()
    noise = 0.01 * w.new_empty(num_examples).normal_()
    return features, features @ w + b + noise


def init_params(num_inputs: int) -> tuple[Tensor, Tensor]:
    w = (0.01 * torch.randn(num_inputs, 1)).requires_grad_()
    return w, torch.zeros(1, requires_grad=True)


def linreg(X: Tensor, w: Tensor, b: Tensor) -> Tensor:
    return X @ w + b


def squared_loss(y_hat: Tensor, y: Tensor) -> Tensor:
    return (y_hat - y.reshape(y_hat.shape)) ** 2 / 2


def sgd(params: list[Tensor], lr: float, batch_size: int) -> None:
    with torch.no_grad():
        for p in params:
            p -= lr * p.grad / batch_size
            p.grad = None


def train(
    features: Tensor, labels: Tensor, lr: float = 0.03, epochs: int = 5, batch_size: int = 10
) -> tuple[Tensor, Tensor, list[float]]:
    w, b = (p.detach().to(features).requires_grad_() for p in init_params(features.shape[1]))
    losses = []
    for _ in range(epochs):
        order = torch.randperm(len(features))
        for rows in order.split(batch_size):
            loss = squared_loss(linreg(features[rows], w, b), labels[rows]).sum()
            loss.backward()
            sgd([w, b], lr, len(rows))
        losses.append(squared_loss(linreg(features, w, b), labels).mean().item())
    return w.detach(), b.detach(), losses
