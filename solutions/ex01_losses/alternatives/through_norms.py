"""Other formulas for the same numbers, a table of reductions, and a NumPy accuracy."""

import numpy as np
import torch
import torch.nn.functional as F

HALF = torch.tensor(0.5)
REDUCTIONS = {"mean": torch.mean, "sum": torch.sum, "none": lambda values: values}


def l1_loss(y_hat, y, reduction="mean"):
    return REDUCTIONS[reduction](F.relu(y - y_hat) + F.relu(y_hat - y))


def mse_loss(y_hat, y, reduction="mean"):
    if reduction == "none":
        return torch.square(y - y_hat)
    total = torch.linalg.vector_norm(y - y_hat) ** 2
    return total / y.numel() if reduction == "mean" else total


def half_squared_loss(y_hat, y):
    return HALF * mse_loss(y_hat, y[:, None] if y.ndim == 1 else y, "none")


def relative_accuracy(y_hat, y):
    return 1 - np.abs(1 - (y_hat / y).detach().cpu().numpy()).mean()
