"""Hidden checks for ex03."""

import inspect

import pytest
import torch
from test_ex03 import NEVER, assert_same_training, model_inputs, train, training_data

from grader import assert_close, assert_unchanged, expect


@pytest.mark.points(0.25)
@pytest.mark.needs("test_predict")
def test_predict_float64(student, reference, rng):
    """`predict` keeps the dtype of its arguments, and leaves them unchanged."""
    x, _, weight, bias = model_inputs(rng, torch.float64)
    assert_close(student.predict(x, weight, bias), reference.predict(x, weight, bias))
    assert_unchanged(student, "predict", x, weight, bias)


@pytest.mark.points(0.25)
def test_evaluate_poor_model(student, reference, rng):
    """`evaluate` is right for a poor model, and for small targets."""
    x, y, weight, bias = model_inputs(rng, torch.float64)
    for scale in (0.1, 1e-3):
        arguments = x, scale * y, weight, bias
        assert_close(student.evaluate(*arguments), reference.evaluate(*arguments), rtol=1e-3)


@pytest.mark.points(0.75)
@pytest.mark.needs("test_first_loss")
@pytest.mark.parametrize("features", [1, 11])
def test_longer_run(student, reference, rng, features):
    """A longer run, on data of another width, follows the reference."""
    data = training_data(rng, features=features)
    assert_same_training(student, reference, data, rng.number(0.005, 0.02), NEVER, 15)


@pytest.mark.points(0.25)
@pytest.mark.needs("test_later_steps")
def test_stopping_edges(student, rng):
    """Training takes at least one step, goes on at an equal accuracy, and has the stated limit."""

    def default_limit(code):
        # Read, not run: 10,000 epochs would take longer than all the other checks.
        limit = inspect.signature(code.train_batched).parameters.get("max_epochs")
        return limit.default if limit else None

    expect(student.run(default_limit) in (10000, None), "`max_epochs` should default to 10000.")
    x = 2.0 ** rng.permutation(4).reshape(4, 1)
    already_right = [x, x, x[:2], x[:2]]
    expect(len(train(student, already_right, 0.01, 0.5, 3)[2]) == 1, "It should stop after one.")
    expect(len(train(student, already_right, 0.01, 1.0, 3)[2]) == 3, "Equal is not greater.")
