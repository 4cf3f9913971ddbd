"""No optimizer, and no `backward`."""

import torch


def fit(model, x, y, lr, epochs):
    parameters = list(model.train().parameters())
    history = []
    while len(history) < epochs:
        loss = torch.nn.functional.mse_loss(model.forward(x), y)
        history.append(loss.detach())
        gradients = torch.autograd.grad(loss, parameters)
        for parameter, gradient in zip(parameters, gradients, strict=True):
            parameter.data.sub_(gradient, alpha=lr)
    return history
