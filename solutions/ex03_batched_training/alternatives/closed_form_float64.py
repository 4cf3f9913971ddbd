"""No autograd in training: gradients by hand, in NumPy's float64."""

import numpy as np


def predict(x, weight, bias):
    return (x * weight.T).sum(dim=1, keepdim=True) + bias


def evaluate(x, y, weight, bias):
    ratio = (predict(x, weight, bias) / y).detach().cpu().numpy()
    return 1 - np.abs(1 - ratio).mean()


def train_batched(train_x, train_y, val_x, val_y, lr=0.01, target=0.99, max_epochs=10000):
    x, y, vx, vy = (t.cpu().double().numpy() for t in (train_x, train_y, val_x, val_y))
    weight, bias, losses = np.ones((x.shape[1], 1)), 0.0, []
    for _ in range(max_epochs):
        error = x @ weight + bias - y
        losses.append(np.square(error).mean())
        weight = weight - lr * 2 * x.T @ error / len(x)
        bias = bias - lr * 2 * error.mean()
        if 1 - np.abs((vx @ weight + bias - vy) / vy).mean() > target:
            break
    return train_x.new_tensor(weight), train_x.new_tensor(bias), losses
