"""One element at a time, with Python's own `abs` and `sum`."""

import torch


def elementwise(cost, pred, target, reduction):
    pairs = zip(pred.cpu().double().flatten(), target.cpu().double().flatten(), strict=True)
    costs = [cost(p - t) for p, t in pairs]
    print(f"{len(costs)} elements")
    if reduction == "none":
        return torch.stack(costs).reshape(pred.shape).to(pred)
    return (sum(costs) / (len(costs) if reduction == "mean" else 1)).to(pred)


def l1_loss(pred, target, reduction="mean"):
    return elementwise(abs, pred, target, reduction)


def mse_loss(pred, target, reduction="mean"):
    return elementwise(lambda error: error * error, pred, target, reduction)


def half_squared_loss(pred, target):
    return elementwise(lambda error: error * error / 2, pred, target, "none")


def relative_accuracy(pred, target):
    pairs = zip(pred.flatten().tolist(), target.flatten().tolist(), strict=True)
    return sum(1 - abs((t - p) / t) for p, t in pairs) / target.numel()
