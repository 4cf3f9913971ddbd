"""The checks of ex03 for graders that run the submission in their own process."""

import torch
from torch.testing import assert_close


def worked_example(code):
    x, val_x = torch.tensor([[2.0], [5], [6], [7], [8]]), torch.tensor([[12.0], [1]])
    weight, _, _ = code.train_batched(x, 2 * x + 1, val_x, 2 * val_x + 1)
    assert_close(weight.item(), 2.00996, rtol=1e-4, atol=0)


def check_predict(code):
    for rows in (1, 5):
        x, weight, bias = torch.randn(rows, 3), torch.randn(3, 1), torch.randn(())
        assert_close(code.predict(x, weight, bias), x @ weight + bias)


def check_evaluate(code):
    x, weight, bias = torch.randn(4, 3), torch.randn(3, 1), torch.randn(())
    y = torch.tensor([[1.0], [-2], [3], [4]])
    right = 1 - ((x @ weight + bias - y) / y).abs().mean().item()
    assert abs(float(code.evaluate(x, y, weight, bias)) - right) < 1e-4


def check_steps(code):
    for dtype in (torch.float32, torch.float64):
        x, y = torch.randn(7, 3, dtype=dtype), torch.randn(7, 1, dtype=dtype)
        weight, bias, right = torch.ones(3, 1, dtype=dtype), 0, []
        for _ in range(6):
            error = x @ weight + bias - y
            right.append(error.square().mean().item())
            weight, bias = weight - 0.1 * x.T @ error / len(x), bias - 0.1 * error.mean()
        losses = code.train_batched(x, y, x, y, 0.05, float("inf"), 6)[2]
        assert_close([float(loss) for loss in losses], right, rtol=1e-3, atol=0)


def check_stopping(code):
    x = torch.tensor([[1.0], [2]])
    assert len(code.train_batched(x, 5 * x, x, 5 * x, 0.05, 0.85, 50)[2]) == 4


def check_worked_example(code):
    check_steps(code)  # as in ours, a wrong loop is spared the long run
    worked_example(code)
