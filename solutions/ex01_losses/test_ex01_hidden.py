"""Hidden checks for ex01."""

import pytest
import torch
from test_ex01 import random_pair

from grader import assert_close


def wide_pair(rng, *shape):
    """In float64, with errors from tiny to huge and one exact prediction."""
    pred, target = random_pair(rng, *shape, dtype=torch.float64)
    scale = 10 ** torch.linspace(-3, 3, pred.numel(), dtype=torch.float64).reshape(shape)
    pred.view(-1)[1] = target.view(-1)[1]
    return pred * scale, target * scale


def each_call(code, name, calls):
    """Made these calls. One trip to the worker costs more than all of them."""
    return [getattr(code, name)(*arguments) for arguments in calls], calls


def assert_calls(student, reference, name, calls, **tolerance):
    """The results are right, and the arguments unchanged."""
    results, afterwards = student.run(each_call, name, calls)
    assert_close(results, reference.run(each_call, name, calls)[0], "the results", **tolerance)
    assert_close(afterwards, calls, "the arguments", rtol=1e-7, atol=0, dtype=False)


def assert_any_tensor(student, reference, rng, name):
    wide = wide_pair(rng, *rng.sizes(3, high=6))
    calls = [(*wide, reduction) for reduction in ("mean", "sum", "none")]
    calls += [random_pair(rng), random_pair(rng, 1)]
    assert_calls(student, reference, name, calls, atol=1e-12)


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
    calls = [(pred, target.flatten()), (pred, target)]
    assert_calls(student, reference, "half_squared_loss", calls, atol=1e-12)


@pytest.mark.points(0.35)
@pytest.mark.needs("test_accuracy")
def test_accuracy_poor_model(student, reference, rng):
    """`relative_accuracy` is right for a poor model, and for other shapes and magnitudes."""
    pairs = wide_pair(rng, *rng.sizes(2, low=3)), random_pair(rng, 1)
    calls = [(target + 10 * (pred - target), target) for pred, target in pairs]
    assert_calls(student, reference, "relative_accuracy", calls, rtol=1e-3, atol=1e-4)
