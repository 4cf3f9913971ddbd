"""Hidden checks for ex01."""

import pytest
import torch
from test_ex01 import random_pair

from grader import assert_close, assert_unchanged


def wide_pair(rng, *shape):
    """In float64, with errors from tiny to huge and one exact prediction."""
    pred, target = random_pair(rng, *shape, dtype=torch.float64)
    scale = 10 ** torch.linspace(-3, 3, pred.numel(), dtype=torch.float64).reshape(shape)
    pred.view(-1)[1] = target.view(-1)[1]
    return pred * scale, target * scale


def assert_any_tensor(student, reference, rng, name):
    wide = wide_pair(rng, *rng.sizes(3, high=6))
    calls = [(*wide, reduction) for reduction in ("mean", "sum", "none")]
    for arguments in [*calls, random_pair(rng), random_pair(rng, 1)]:
        assert_close(student.call(name, *arguments), reference.call(name, *arguments), atol=1e-12)
    for arguments in calls[1:]:
        assert_unchanged(student, name, *arguments)


@pytest.mark.points(0.4)
@pytest.mark.needs("test_l1_mean")
def test_l1_any_tensor(student, reference, rng):
    """`l1_loss` is right for other shapes and magnitudes, and keeps float64."""
    assert_any_tensor(student, reference, rng, "l1_loss")


@pytest.mark.points(0.4)
@pytest.mark.needs("test_mse_mean")
def test_mse_any_tensor(student, reference, rng):
    """`mse_loss` is right for other shapes and magnitudes, and keeps float64."""
    assert_any_tensor(student, reference, rng, "mse_loss")


@pytest.mark.points(0.35)
@pytest.mark.needs("test_half_squared")
def test_half_squared_any_tensor(student, reference, rng):
    """`half_squared_loss` is right for other magnitudes, and keeps float64."""
    pred, target = wide_pair(rng, rng.integer(20, 40), 1)
    right = reference.half_squared_loss(pred, target)
    assert_close(student.half_squared_loss(pred, target.flatten()), right, atol=1e-12)
    assert_unchanged(student, "half_squared_loss", pred, target)


@pytest.mark.points(0.35)
@pytest.mark.needs("test_accuracy")
def test_accuracy_poor_model(student, reference, rng):
    """`relative_accuracy` is right for a poor model, and for other shapes and magnitudes."""
    for pred, target in (wide_pair(rng, *rng.sizes(2, low=3)), random_pair(rng, 1)):
        poor = target + 10 * (pred - target)
        right = reference.relative_accuracy(poor, target)
        assert_close(student.relative_accuracy(poor, target), right, rtol=1e-3)
