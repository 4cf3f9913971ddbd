"""No running averages: every gradient is kept, and weighted afresh in NumPy's float64."""

import numpy as np
import torch
from torch.optim import Optimizer


def faded_sum(history, decay, power=1):
    return sum(decay**age * np.array(g) ** power for age, g in enumerate(reversed(history)))


def step_by(direction):
    def step(self):
        for group in self.param_groups:
            for p in filter(lambda p: p.grad is not None, group["params"]):
                history = [*self.state[p].get("history", []), p.grad.tolist()]
                self.state[p] = {"history": history}
                move = group["lr"] * direction(history, **group)
                p.detach().copy_(p.detach() - torch.as_tensor(move).to(p))

    return step


def velocity(history, momentum, **_):
    return faded_sum(history, momentum)


def scaled_gradient(history, alpha, eps, **_):
    return np.array(history[-1]) / (np.sqrt((1 - alpha) * faded_sum(history, alpha, 2)) + eps)


def scaled_mean(history, betas, eps, **_):
    ones = [1.0] * len(history)
    mean, square = (faded_sum(history, b, n) / faded_sum(ones, b) for n, b in enumerate(betas, 1))
    return mean / (np.sqrt(square) + eps)


class Momentum(Optimizer):
    step = step_by(velocity)

    def __init__(self, parameters, rate, mu=0.9):
        super().__init__(parameters, {"lr": rate, "momentum": mu})


class RMSprop(Optimizer):
    step = step_by(scaled_gradient)

    def __init__(self, parameters, rate, rho=0.99, epsilon=1e-8):
        super().__init__(parameters, {"lr": rate, "alpha": rho, "eps": epsilon})


class Adam(Optimizer):
    step = step_by(scaled_mean)

    def __init__(self, parameters, rate, decays=(0.9, 0.999), epsilon=1e-8):
        super().__init__(parameters, {"lr": rate, "betas": decays, "eps": epsilon})
