"""Gradient descent by hand."""

import torch


def clip(gradients, limit):
    """Scales the tensors in place, so that their joint norm is at most `limit`. Returns the old norm."""
    norm = torch.cat([g.flatten() for g in gradients]).norm().item()
    if norm > limit:
        for g in gradients:
            g.mul_(limit / norm)
    return norm


def warmup(step, steps):
    """The share of the rate at `step`: it rises evenly to 1 at `steps`, which must be positive."""
    if steps <= 0:
        raise ValueError("steps must be positive")
    return min(1.0, step / steps)


class Momentum:
    """As `torch.optim.SGD` with momentum."""

    def __init__(self, parameters, rate, momentum=0.9):
        self.parameters = list(parameters)
        self.rate, self.momentum = rate, momentum
        self.velocities = [torch.zeros_like(p) for p in self.parameters]

    @torch.no_grad()
    def step(self):
        for parameter, velocity in zip(self.parameters, self.velocities):
            velocity.mul_(self.momentum).add_(parameter.grad)
            parameter.sub_(self.rate * velocity)
