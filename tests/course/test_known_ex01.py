import torch
from pytest import approx
from support import reference


def test_prediction_two_and_target_five():
    code = reference("ex01")
    pred, target = torch.tensor(2.0), torch.tensor(5.0)
    assert code.l1_loss(pred, target) == 3
    assert code.mse_loss(pred, target) == 9


def test_worked_example():
    code = reference("ex01")
    pred, target = torch.tensor([2.0, 6]), torch.tensor([5.0, 5])
    reductions = ("none", "sum", "mean")
    assert [code.l1_loss(pred, target, r).tolist() for r in reductions] == [[3, 1], 4, 2]
    assert [code.mse_loss(pred, target, r).tolist() for r in reductions] == [[9, 1], 10, 5]
    assert code.half_squared_loss(pred[:, None], target).tolist() == [[4.5], [0.5]]
    assert code.relative_accuracy(pred, target) == approx(0.6)
