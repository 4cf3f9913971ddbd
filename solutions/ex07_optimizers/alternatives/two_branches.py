"""A closure for LBFGS only, MSELoss, the loss from a separate pass, and pyplot's own state."""

import copy

import matplotlib.pyplot as plt
import numpy as np
import torch
from torch import nn, optim

CLASSES = {
    "SGD": optim.SGD,
    "Adagrad": optim.Adagrad,
    "Adam": optim.Adam,
    "Adamax": optim.Adamax,
    "ASGD": optim.ASGD,
    "LBFGS": optim.LBFGS,
    "RMSprop": optim.RMSprop,
    "Rprop": optim.Rprop,
}


def make_optimizer(name, params, lr):
    try:
        return CLASSES[name](params, lr)
    except KeyError:
        raise ValueError(name) from None


def train_with(name, model, x, y, lr, epochs):
    optimizer, criterion = make_optimizer(name, model.parameters(), lr), nn.MSELoss(reduction="sum")

    def evaluate():
        model.zero_grad(set_to_none=False)
        error = criterion(y, model(x))
        error.backward()
        return error

    history = []
    for epoch in range(epochs):
        model.eval()
        with torch.inference_mode():
            history.append(criterion(model(x), y).item())
        model.train()
        if isinstance(optimizer, optim.LBFGS):
            optimizer.step(evaluate)
        else:
            criterion(model(x), y).backward()
            optimizer.step()
            optimizer.zero_grad()
        print(name, epoch, history[-1])
    return history


def compare(model, x, y, names, lr, epochs):
    work, results = copy.deepcopy(model), {}
    for name in sorted(names):
        work.load_state_dict(model.state_dict())
        work.zero_grad()
        results[name] = train_with(name, work, x, y, lr, epochs)
    return results


def best(curves):
    last = np.array([losses[-1] for losses in curves.values()])
    return np.array(list(curves))[np.where(np.isfinite(last), last, np.inf).argmin()]


def plot_curves(curves):
    plt.figure(figsize=(8, 5))
    for losses in curves.values():
        plt.semilogy(range(1, len(losses) + 1), losses, marker="o")
    plt.legend(list(curves))
    plt.show()
    return plt.gcf()
