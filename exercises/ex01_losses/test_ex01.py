"""Public checks for ex01."""

import difflib
from unittest import mock

import pytest
import torch

from grader import (
    as_tensor,
    assert_close,
    assert_finite_differences,
    assert_gradients,
    assert_unchanged,
    expect,
    is_close,
)


def random_pair(rng, *shape, dtype=torch.float32):
    """Predictions and targets, with errors of both signs that stay away from zero."""
    target = rng.nonzero(*shape, dtype=dtype)
    return target + rng.nonzero(*shape, dtype=dtype), target


def telling_pair(rng, errors, targets):
    """Nearly these numbers, for which no two of the usual wrong formulas give the same result."""
    rows = torch.tensor([errors, targets]) * rng.uniform(2, len(errors), low=0.98, high=1.02)
    error, target = rows[:, rng.permutation(len(errors))]
    return target + error, target


def with_outside_variables(code, name, pred, target):
    """Called the function, then again with the target stored in each outside variable."""

    def attempt(variables):
        with mock.patch.dict(vars(code), variables):
            try:
                return getattr(code, name)(pred.clone(), target.clone())
            except Exception as error:
                return error

    result = attempt({})
    outside = [key for key, value in vars(code).items() if isinstance(value, torch.Tensor)]
    if isinstance(result, NameError) and result.name:
        is_misspelt = difflib.get_close_matches(result.name, ["target"], cutoff=0.8)
        outside = [] if is_misspelt and "target" not in result.name else [result.name]
    return result, {key: attempt({key: target}) for key in outside}


def assert_reads_its_target(student, name, pred, target, right):
    result, retries = student.run(with_outside_variables, name, pred, target)
    for variable, retry in retries.items():
        expect(
            is_close(result, right) or not is_close(retry, right),
            f"The result is right only if the outside variable `{variable}` holds the target.",
            mistake="loss-reads-global",
        )


def assert_flat_and_column(student, reference, name, pred, target):
    """The function gives one right number, whether the tensors are flat or columns."""
    right = reference.call(name, pred, target)
    assert_reads_its_target(student, name, pred, target, right)
    for shape in [(-1,), (-1, 1)]:
        result = student.call(name, pred.reshape(shape), target.reshape(shape))
        if isinstance(right, torch.Tensor) and isinstance(result, float):
            expect(
                not is_close(result, right.item()),
                "The value is right, but it is a plain number instead of a tensor.",
                mistake="loss-off-graph",
            )
        assert_close(result, right)


def assert_mean(student, reference, rng, name):
    pred, target = telling_pair(rng, [-2.0, -1, 3, 7, 12], [1.0, 4, -6, 3, 5])
    assert_flat_and_column(student, reference, name, pred, target)


def assert_reductions(student, reference, rng, name):
    pred, target = random_pair(rng, *rng.sizes(2, high=4))
    calls = [(pred, target, reduction) for reduction in ("mean", "sum", "none")]
    calls.append((pred[None, ..., None], target[None, ..., None], "none"))
    for arguments in calls:
        assert_close(student.call(name, *arguments), reference.call(name, *arguments))
    assert_unchanged(student, name, pred, target, mistake="input-modified")


def assert_differentiable(student, reference, rng, name):
    pred, target = random_pair(rng, *rng.sizes(2, high=4))
    for reduction in ("mean", "sum"):
        assert_gradients(student, reference, rng, name, pred, target, reduction)
    assert_finite_differences(student, rng, name, *random_pair(rng, 3, dtype=torch.float64), "none")


@pytest.mark.points(0.75)
def test_l1_mean(student, reference, rng):
    """`l1_loss` gives the mean absolute error."""
    assert_mean(student, reference, rng, "l1_loss")


@pytest.mark.points(0.75)
@pytest.mark.needs("test_l1_mean")
def test_l1_reductions(student, reference, rng):
    """`l1_loss` follows `reduction`, and leaves its arguments unchanged."""
    assert_reductions(student, reference, rng, "l1_loss")


@pytest.mark.points(0.75)
@pytest.mark.needs("test_l1_reductions")
def test_l1_gradients(student, reference, rng):
    """Gradients flow through `l1_loss`."""
    assert_differentiable(student, reference, rng, "l1_loss")


@pytest.mark.points(0.75)
def test_mse_mean(student, reference, rng):
    """`mse_loss` gives the mean squared error."""
    assert_mean(student, reference, rng, "mse_loss")


@pytest.mark.points(0.75)
@pytest.mark.needs("test_mse_mean")
def test_mse_reductions(student, reference, rng):
    """`mse_loss` follows `reduction`, and leaves its arguments unchanged."""
    assert_reductions(student, reference, rng, "mse_loss")


@pytest.mark.points(0.75)
@pytest.mark.needs("test_mse_reductions")
def test_mse_gradients(student, reference, rng):
    """Gradients flow through `mse_loss`."""
    assert_differentiable(student, reference, rng, "mse_loss")


@pytest.mark.points(1.25)
@pytest.mark.parametrize("rows", ["several rows", "one row"])
def test_half_squared(student, reference, rng, rows):
    """`half_squared_loss` gives a column, whether the target is a column or flat."""
    n = 1 if rows == "one row" else rng.integer(4, 9)
    target = rng.nonzero(n, 1)
    pred = target + 6 * rng.nonzero(n, 1)
    right = reference.half_squared_loss(pred, target)
    assert_reads_its_target(student, "half_squared_loss", pred, target, right)
    for given in (target, target.flatten()):
        result = as_tensor(student.half_squared_loss(pred, given))
        expect(
            n == 1 or result.numel() != n * n,
            f"The result should have shape ({n}, 1), but has {tuple(result.shape)}.",
            mistake="broadcast-target",
        )
        assert_close(result, right)


@pytest.mark.points(0.75)
@pytest.mark.needs("test_half_squared")
def test_half_squared_gradients(student, reference, rng):
    """`half_squared_loss` leaves its arguments unchanged, and gradients flow through it."""
    pred, target = random_pair(rng, rng.integer(3, 6), 1)
    arguments = "half_squared_loss", pred, target.flatten()
    assert_unchanged(student, *arguments, mistake="input-modified")
    assert_gradients(student, reference, rng, *arguments)


@pytest.mark.points(1)
def test_accuracy(student, reference, rng):
    """`relative_accuracy` gives the accuracy."""
    pred, target = telling_pair(rng, [-0.2, -0.1, 0.3, 0.7, 1.2, 0], [1.0, 4, 6, 3, 5, 2])
    assert_flat_and_column(student, reference, "relative_accuracy", pred, target)


@pytest.mark.points(1)
@pytest.mark.needs("test_accuracy")
def test_accuracy_any_input(student, reference, rng):
    """`relative_accuracy` takes negative targets, changes nothing and returns no graph."""
    pred, target = telling_pair(rng, [0.3, -0.9, 0.2, -0.4], [-2.0, -3, 5, 1])
    right = reference.relative_accuracy(pred, target)
    assert_close(student.relative_accuracy(pred, target), right)
    assert_unchanged(student, "relative_accuracy", pred, target, mistake="input-modified")
    assert_close(student.relative_accuracy(pred.requires_grad_(), target), right)
