"""Derivatives written by hand, in an autograd function."""

import torch


class PowerOfError(torch.autograd.Function):
    @staticmethod
    def forward(ctx, error, power):
        ctx.save_for_backward(error)
        ctx.power = power
        return error.abs() ** power

    @staticmethod
    def backward(ctx, upstream):
        (error,) = ctx.saved_tensors
        return upstream * ctx.power * error.sign() * error.abs() ** (ctx.power - 1), None


def loss(pred, target, power, reduction):
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(f"unknown reduction {reduction!r}")
    values = PowerOfError.apply(pred - target, power)
    return values if reduction == "none" else getattr(values, reduction)()


def l1_loss(pred, target, reduction="mean"):
    return loss(pred, target, 1, reduction)


def mse_loss(pred, target, reduction="mean"):
    return loss(pred, target, 2, reduction)


def half_squared_loss(pred, target):
    return loss(pred, target.view_as(pred), 2, "none") * 0.5


@torch.no_grad()
def relative_accuracy(pred, target):
    return 1 - l1_loss(pred / target, torch.ones_like(target))
