"""The loss from the closure's first call, in float64, as tensors; one panel an optimizer."""

import math
from collections import OrderedDict
from copy import deepcopy

import torch
from matplotlib.figure import Figure


def make_optimizer(name, params, lr):
    match name:
        case "Adam":
            return torch.optim.Adam(list(params), lr=lr, betas=(0.9, 0.999), foreach=False)
        case "SGD" | "Adagrad" | "Adamax" | "ASGD" | "LBFGS" | "RMSprop" | "Rprop":
            return vars(torch.optim)[name]([{"params": params}], lr=lr)
    raise ValueError(f"unknown optimizer: {name}")


def train_with(name, model, x, y, lr, epochs):
    optimizer = make_optimizer(name, model.parameters(), lr)
    losses, calls = [], []

    def closure():
        optimizer.zero_grad()
        error = (model(x).double() - y.double()).flatten()
        loss = error @ error
        loss.backward()
        calls.append(loss.detach())
        return loss.item()

    while len(losses) < epochs:
        calls.clear()
        optimizer.step(closure)
        losses.append(calls[0])
    return tuple(losses)


def compare(model, x, y, names, lr, epochs):
    copies = [deepcopy(model) for _ in names]
    return OrderedDict(
        (name, train_with(name, twin, x, y, lr, epochs))
        for name, twin in zip(names, copies, strict=True)
    )


def best(curves):
    winner, lowest = None, math.inf
    for name, losses in curves.items():
        if losses[-1] < lowest:
            winner, lowest = name, losses[-1]
    return winner


def plot_curves(curves):
    figure = Figure()
    for index, (name, losses) in enumerate(curves.items(), 1):
        axes = figure.add_subplot(len(curves), 1, index)
        axes.axhline(0, color="grey")
        axes.plot([float(loss) for loss in losses], label=f"{name} ({float(losses[-1]):.3g})")
    figure.legend()
    return figure
