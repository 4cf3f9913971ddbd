import math

import numpy as np
import pytest
import torch

from grader import (
    Inputs,
    assert_at_least,
    assert_close,
    assert_converges,
    assert_same_run,
    assert_tiers,
)
from grader.checking.experiment import prepare_experiment
from grader.checking.failure import CheckFailed
from grader.core.errors import AuthorError
from grader.worker.wire import Opaque

COLUMN = torch.tensor([[1.0], [2.0]])


@pytest.mark.parametrize(
    ("actual", "expected", "told"),
    [
        (None, COLUMN, "should be a tensor, but is None"),
        (COLUMN.flatten() + 1, COLUMN, r"shape \(2, 1\), but has \(2,\)"),
        (COLUMN.double() + 1, COLUMN, "dtype float32"),
        (COLUMN + 1, COLUMN.clone().requires_grad_(), "cut off from the graph"),
        (torch.zeros(2), torch.full((2,), 1e-6), "differs in 2 of 2"),
        (math.nan, 1.0, "but is nan"),
        (True, 1.0, "should be a number"),
        (torch.ones((), requires_grad=True), 1.0, "attached to a graph"),
        ([1.0], [1.0, 2.0], "should hold 2 values"),
        (Opaque("Linear"), Opaque("Linear"), "not data"),
        (203, 202, "should be 202"),
        (12345678, 12345679, "should be 12345679, but is 12345678"),
    ],
)
def test_form_is_reported_before_numbers(actual, expected, told):
    with pytest.raises(CheckFailed, match=told):
        assert_close(actual, expected)


@pytest.mark.parametrize("number", [2, 2.00001, np.array(2.0), torch.tensor([2.0])])
def test_a_float_may_come_in_many_forms(number):
    assert_close(number, 2.0)
    with pytest.raises(CheckFailed):
        assert_close(number, 2.1)


def test_a_run_that_converges_can_still_be_wrong():
    right, wrong = [8.0, 4.0, 2.0, 1.0], [8.0, 4.0, 1.0, 0.1]
    assert_converges(wrong, below=1.5, within=4)
    with pytest.raises(CheckFailed, match="at epoch 3 should be 2"):
        assert_same_run(wrong, right)
    with pytest.raises(CheckFailed, match="1 to 3 epochs"):
        assert_converges(right, below=1.5, within=3)
    with pytest.raises(CheckFailed, match="end below"):
        assert_converges([1.0, math.nan], below=1.5, within=3)


@pytest.mark.parametrize(("score", "credit"), [(0.85, 0.5), (0.1, 0), (math.nan, 0)])
def test_tiers_give_partial_credit(score, credit):
    assert_at_least(0.9, 0.9)
    with pytest.raises(CheckFailed) as failure:
        assert_tiers(score, {0.8: 0.5, 0.9: 1})
    assert failure.value.credit == credit


def test_sizes_are_distinct_and_seeded():
    sizes = Inputs(bytes(32)).sizes(8)
    assert sorted(sizes) == list(range(2, 10))
    assert sizes == Inputs(bytes(32)).sizes(8) != Inputs(bytes(31) + b"1").sizes(8)


def test_an_experiment_cannot_carry_a_value_across():
    expected = torch.ones(1)
    with pytest.raises(AuthorError, match="`expected` from outside"):
        prepare_experiment(lambda code: code.f() == expected)
