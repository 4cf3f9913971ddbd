"""Optimizers from scratch. The task is in README.md; check your answer with `grade ex11`."""

import torch
from torch.optim.optimizer import Optimizer, ParamsT


class Momentum(Optimizer):
    """SGD with a velocity for each parameter."""

    def __init__(self, params: ParamsT, lr: float, momentum: float = 0.9) -> None:
        raise NotImplementedError

    def step(self) -> None:
        raise NotImplementedError


class RMSprop(Optimizer):
    """Divides each gradient by the root of a running average of its square."""

    def __init__(self, params: ParamsT, lr: float, alpha: float = 0.99, eps: float = 1e-8) -> None:
        raise NotImplementedError

    def step(self) -> None:
        raise NotImplementedError


class Adam(Optimizer):
    """Running averages of the gradient and of its square, both with a bias correction."""

    def __init__(
        self,
        params: ParamsT,
        lr: float,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
    ) -> None:
        raise NotImplementedError

    def step(self) -> None:
        raise NotImplementedError
