"""Training in Python's floats, on gradients from autograd; a step through `.data`."""

import torch


def gradients(w, b, x, y):
    w, b = torch.tensor([w], requires_grad=True), torch.tensor([b], requires_grad=True)
    (y - (w * x + b)).pow(2).backward()
    return w.grad.item(), b.grad.item()


def sgd_step(params, lr):
    for param in params:
        if param.grad is None:
            continue
        param.data = param.data - lr * param.grad.data
        param.grad.data.zero_()


def train_per_sample(train, val, lr=0.01, target=0.99, max_epochs=10000):
    w, b = 1.0, 0.0
    for epoch in range(1, max_epochs + 1):
        for x, y in train:
            dw, db = gradients(w, b, x, y)
            w, b = w - lr * dw, b - db * lr
        accuracy = sum(1 - abs((w * x + b) / y - 1) for x, y in val) / len(val)
        print(f"epoch {epoch}: {accuracy:.4f}")
        if accuracy > target:
            return w, b, epoch
    return w, b, max_epochs
