"""Losses."""

from torch import Tensor


def l1_loss(pred: Tensor, target: Tensor, reduction: str = "mean") -> Tensor:
    errors = (pred - target).abs()
    if reduction == "mean":
        return errors.mean()
    return errors.sum() if reduction == "sum" else errors


def mse_loss(pred: Tensor, target: Tensor, reduction: str = "mean") -> Tensor:
    errors = (pred - target) ** 2
    if reduction == "mean":
        return errors.mean()
    return errors.sum() if reduction == "sum" else errors


def half_squared_loss(pred: Tensor, target: Tensor) -> Tensor:
    return (pred - target.reshape(pred.shape)) ** 2 / 2


def relative_accuracy(pred: Tensor, target: Tensor) -> float:
    return 1 - ((target - pred).abs() / target.abs()).mean().item()
