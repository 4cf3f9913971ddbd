"""Optimizers from scratch."""

import torch
from torch.optim.optimizer import Optimizer, ParamsT


class Momentum(Optimizer):
    def __init__(self, params: ParamsT, lr: float, momentum: float = 0.9) -> None:
        super().__init__(params, {"lr": lr, "momentum": momentum})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            decay = group["momentum"]
            for p in group["params"]:
                if p.grad is None:
                    continue
                g, state = p.grad, self.state[p]
                v = decay * state.get("v", 0) + g
                state.update(v=v)
                p -= group["lr"] * v


class RMSprop(Optimizer):
    def __init__(self, params: ParamsT, lr: float, alpha: float = 0.99, eps: float = 1e-8) -> None:
        super().__init__(params, {"lr": lr, "alpha": alpha, "eps": eps})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            decay, eps = group["alpha"], group["eps"]
            for p in group["params"]:
                if p.grad is None:
                    continue
                g, state = p.grad, self.state[p]
                v = decay * state.get("v", 0) + (1 - decay) * g**2
                state.update(v=v)
                p -= group["lr"] * g / (v.sqrt() + eps)


class Adam(Optimizer):
    def __init__(
        self,
        params: ParamsT,
        lr: float,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
    ) -> None:
        super().__init__(params, {"lr": lr, "betas": betas, "eps": eps})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            (beta1, beta2), eps = group["betas"], group["eps"]
            for p in group["params"]:
                if p.grad is None:
                    continue
                g, state = p.grad, self.state[p]
                t = state.get("t", 0) + 1
                m = beta1 * state.get("m", 0) + (1 - beta1) * g
                v = beta2 * state.get("v", 0) + (1 - beta2) * g**2
                m_hat = m / (1 - beta1**t)
                v_hat = v / (1 - beta2**t)
                state.update(t=t, m=m, v=v)
                p -= group["lr"] * m_hat / (v_hat.sqrt() + eps)
