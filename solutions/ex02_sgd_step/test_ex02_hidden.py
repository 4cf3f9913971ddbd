"""Hidden checks for ex02."""

import inspect

import pytest
import torch
from test_ex02 import NEVER, assert_same_model, pairs, parameters, run, steps

from grader import assert_close, expect


@pytest.mark.points(0.35)
@pytest.mark.needs("test_gradients")
def test_gradients_edges(student, reference, rng):
    """`gradients` is right for large and small errors, for a perfect fit and at x = 0."""
    w, b = rng.integer(2, 9) / 4, rng.integer(2, 9) / 4
    for x, y in [(40.0, -900.0), (0.0, 7.0), (2.0, 2 * w + b), (3.0, 3 * w + b + 1 / 64)]:
        right = reference.gradients(w, b, x, y)
        assert_close(student.gradients(w, b, x, y), right, rtol=1e-3, atol=1e-4)


@pytest.mark.points(0.4)
@pytest.mark.needs("test_step_clears", "test_step_skips")
def test_step_any_list(student, reference, rng):
    """`sgd_step` keeps float64, and takes a long list with frozen tensors or an empty one."""

    def frozen_first(code, values, gradients, lr):
        frozen, *params = values
        for p, gradient in zip(params, gradients[1:], strict=True):
            p.requires_grad_().grad = gradient
        code.sgd_step([], lr)
        code.sgd_step([frozen, *params], lr)
        cleared = all(p.grad is None or not p.grad.any() for p in values)
        return values, [p.requires_grad and p.is_leaf for p in values], cleared

    (values, gradients), (more, large) = (parameters(rng, torch.float64) for _ in range(2))
    values, gradients = values + more, gradients + [300 * gradient for gradient in large]
    gradients[1][0] = 0
    lr = rng.number(1.1, 1.9)
    for experiment, settings in [(frozen_first, [lr]), (steps, [lr / 1000, 3])]:
        arguments = experiment, values, gradients, *settings
        result, right = student.run(*arguments), reference.run(*arguments)
        assert_close(result[0], right[0], rtol=1e-6)
        expect(experiment is steps or result[1:] == right[1:], "A tensor is left in a wrong state.")


@pytest.mark.points(0.5)
@pytest.mark.needs("test_training_responds")
def test_longer_run(student, reference, rng):
    """A longer run, on more pairs, follows the reference."""
    arguments = pairs(rng, 17), pairs(rng, 4), rng.number(0.001, 0.003), NEVER, 12
    assert_same_model(run(student, *arguments), run(reference, *arguments))


@pytest.mark.points(0.25)
@pytest.mark.needs("test_later_steps")
def test_stopping_edges(student, rng):
    """At least one epoch runs, an equal accuracy is not enough, and the limit has its default."""

    def default_limit(code):
        found = list(inspect.signature(code.train_per_sample).parameters.values())[4:5]
        return [p.default for p in found if isinstance(p.default, int | float)]

    already_right = [(x, x) for x in (2.0 ** rng.permutation(3)).tolist()]
    for target, max_epochs, epochs in [(0.5, 3, 1), (0.5, 1, 1), (1.0, 3, 3)]:
        result = run(student, already_right, already_right, 0.01, target, max_epochs)
        assert_close(result, (1.0, 0.0, epochs), atol=1e-5)
    # Reading it spares every answer a run of that length.
    expect(student.run(default_limit) in ([], [10000]), "`max_epochs` has another default.")
