"""The checks of ex01 for graders that run the submission in their own process."""

import torch
from torch.nn import functional
from torch.testing import assert_close


def worked_example(code):
    assert_close(code.mse_loss(torch.tensor([2.0]), torch.tensor([5.0])), torch.tensor(9.0))


def check_values(code):
    for shape in [(5,), (5, 1), (3, 4)]:
        pred, target = torch.randn(shape), torch.randn(shape)
        for name in ("l1_loss", "mse_loss"):
            for reduction in ("mean", "sum", "none"):
                right = getattr(functional, name)(pred, target, reduction=reduction)
                assert_close(getattr(code, name)(pred, target, reduction), right)


def check_gradients(code):
    pred, target = (torch.randn(3, 1, dtype=torch.float64) for _ in range(2))
    for loss in (code.l1_loss, code.mse_loss, code.half_squared_loss):
        assert torch.autograd.gradcheck(loss, (pred.requires_grad_(), target))


def check_half_squared(code):
    pred, target = torch.randn(6, 1), torch.randn(6, 1)
    for given in (target, target.flatten()):
        assert_close(code.half_squared_loss(pred, given), (pred - target) ** 2 / 2)


def check_accuracy(code):
    pred, target = torch.randn(6), torch.tensor([1.0, -2, 3, -4, 5, 6])
    right = 1 - ((target - pred) / target).abs().mean().item()
    assert abs(float(code.relative_accuracy(pred, target)) - right) < 1e-4


def check_unchanged(code):
    pair = torch.randn(4, 1), torch.randn(4, 1)
    for loss in (code.l1_loss, code.mse_loss, code.half_squared_loss, code.relative_accuracy):
        copies = [tensor.clone() for tensor in pair]
        loss(*copies)
        assert_close(copies, list(pair))
