"""Gradients assigned instead of accumulated, a scaled mean, arrays, and a restored model."""

import matplotlib.pyplot as plt
import numpy as np
import torch
import torch.nn.functional as F


class UnknownOptimizer(ValueError):
    pass


def make_optimizer(name, params, lr):
    o = torch.optim
    for kind in (o.Rprop, o.RMSprop, o.LBFGS, o.ASGD, o.Adamax, o.Adam, o.Adagrad, o.SGD):
        if kind.__name__.lower() == name.lower():
            return kind(params, lr=lr)
    raise UnknownOptimizer(name)


def train_with(name, model, x, y, lr, epochs):
    params = list(model.train().parameters())
    optimizer = make_optimizer(name, params, lr)

    def fill_gradients():
        loss = F.mse_loss(model(x), y) * y.numel()
        for p, gradient in zip(params, torch.autograd.grad(loss, params), strict=True):
            p.grad = gradient.contiguous()
        return loss.detach()

    losses = np.empty(epochs)
    for epoch in range(epochs):
        losses[epoch] = fill_gradients().item()
        optimizer.step(fill_gradients)
    return losses


def compare(model, x, y, names, lr, epochs):
    start = {key: value.clone() for key, value in model.state_dict().items()}
    curves = {}
    for name in names:
        curves[name] = train_with(name, model, x, y, lr, epochs)
        model.load_state_dict(start)
        model.zero_grad()
    return curves


def best(curves):
    return sorted((run[-1], name) for name, run in curves.items() if np.isfinite(run[-1]))[0][1]


def plot_curves(curves):
    figure, axes = plt.subplots()
    for name in sorted(curves):
        (line,) = axes.plot(np.log10(curves[name]))
        line.set_label(name.upper())
    axes.legend(title="log10 of the loss")
    return figure
