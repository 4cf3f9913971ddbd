"""As older torch did it: through `.data`, in place, with a closure and the rate in the velocity."""

import math

import torch
from torch import optim


def with_gradients(optimizer):
    for group in optimizer.param_groups:
        yield from ((group, p) for p in group["params"] if p.grad is not None)


class Momentum(optim.Optimizer):
    def __init__(self, params, lr, momentum=0.9):
        if lr <= 0:
            raise ValueError("the rate must be positive")
        optim.Optimizer.__init__(self, params, {"lr": lr, "momentum": momentum})

    def step(self, closure=None):
        loss = closure() if closure else None
        for group, p in with_gradients(self):
            move = self.state[p].setdefault("move", torch.zeros_like(p.data))
            move.mul_(group["momentum"]).sub_(p.grad.data, alpha=group["lr"])
            p.data.add_(move)
        return loss


class RMSprop(optim.Optimizer):
    def __init__(self, params, lr, alpha=0.99, eps=1e-8):
        super().__init__(params, {"lr": lr, "alpha": alpha, "eps": eps})
        for group in self.param_groups:
            for p in group["params"]:
                self.state[p]["square_avg"] = torch.zeros_like(p.data)

    def step(self, closure=None):
        for group, p in with_gradients(self):
            average = self.state[p]["square_avg"]
            average.mul_(group["alpha"]).addcmul_(p.grad, p.grad, value=1 - group["alpha"])
            p.data.addcdiv_(p.grad, average.sqrt().add_(group["eps"]), value=-group["lr"])


class Adam(optim.Optimizer):
    def __init__(self, params, lr, betas=(0.9, 0.999), eps=1e-8):
        super().__init__(params, {"lr": lr, "betas": betas, "eps": eps})

    def step(self, closure=None):
        for group, p in with_gradients(self):
            state, (b1, b2) = self.state[p], group["betas"]
            if len(state) == 0:
                state.update(n=0, exp_avg=p.new_zeros(p.shape), exp_avg_sq=p.new_zeros(p.shape))
            state["n"] += 1
            state["exp_avg"].lerp_(p.grad, 1 - b1)
            state["exp_avg_sq"].lerp_(p.grad.square(), 1 - b2)
            spread = state["exp_avg_sq"].sqrt() / math.sqrt(1 - b2 ** state["n"]) + group["eps"]
            p.data = p.data - group["lr"] / (1 - b1 ** state["n"]) * state["exp_avg"] / spread
