"""Lets `backward` in a check run on through a call into a worker."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

Backward = Callable[[list[Tensor | None]], Any]


class _Call(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, outputs: list[Tensor], backward: Backward, *inputs: Tensor) -> Any:
        ctx.ask_worker = backward
        ctx.set_materialize_grads(False)
        return tuple(output.detach() for output in outputs)

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor | None) -> Any:
        plain = [None if grad is None else grad.detach() for grad in upstream]
        return None, None, *ctx.ask_worker(plain), None


def linked(outputs: list[Tensor], inputs: Sequence[Tensor], backward: Backward) -> list[Tensor]:
    """`outputs` as if computed from `inputs`, whose gradients `backward` gives."""
    # Even if no input wants a gradient, the parameters in the worker do.
    anchor = torch.zeros((), requires_grad=True)
    results = _Call.apply(outputs, backward, *inputs, anchor)  # type: ignore[no-untyped-call]
    for result, output in zip(results, outputs, strict=True):
        vars(result).update(vars(output))
    return list(results)
