"""Hidden checks for ex08."""

import pytest
import torch
from test_ex08 import (
    alike_data,
    assert_same_parameters,
    generated,
    huge_data,
    model_inputs,
    one_step,
    train,
)

from grader import as_numbers, assert_close, assert_converges, assert_unchanged, expect


@pytest.mark.points(0.2)
@pytest.mark.needs("test_synthetic_labels")
def test_synthetic_edges(student, rng):
    """`synthetic_data` is right for one row, one feature, and as many rows as features."""
    for rows, width in [(1, 3), (5, 1), (6, 6)]:
        noise = generated(student, 9 * rng.nonzero(width), rng.number(-9, 9), rows)[1]
        expect(noise.abs().max() < 0.07, "The labels are off the line.")


@pytest.mark.points(0.1)
@pytest.mark.needs("test_init_values")
def test_init_again(student):
    """Each call of `init_params` makes new tensors, also for a single input."""

    def after_training(code):
        for parameter in code.init_params(1):
            parameter.data += 5
        return code.init_params(1)

    w, b = student.run(after_training)
    expect(w.shape == (1, 1) and 0 < w.abs() < 0.07 and b == 0, "The start is not a new one.")


@pytest.mark.points(0.15)
@pytest.mark.needs("test_linreg")
def test_linreg_float64(student, reference, rng):
    """`linreg` keeps the dtype of its arguments, and leaves them unchanged."""
    X, w, b = model_inputs(rng, dtype=torch.float64)
    for arguments in [(X, w, b), (X[:, :1], w[:1], b), (X[:3, :3], w[:3], b)]:
        assert_close(student.linreg(*arguments), reference.linreg(*arguments))
    assert_unchanged(student, "linreg", X, w, b)


@pytest.mark.points(0.15)
@pytest.mark.needs("test_squared_loss")
def test_loss_edges(student, reference, rng):
    """`squared_loss` is right in float64, for one row, and for tiny and huge errors."""
    for rows, scale in [(1, 1), (4, 1e-4), (30, 1e4)]:
        y_hat, y = (rng.nonzero(*shape, dtype=torch.float64) for shape in [(rows, 1), (rows,)])
        arguments = scale * y_hat, 5 * scale * y
        assert_close(student.squared_loss(*arguments), reference.squared_loss(*arguments), atol=0)


@pytest.mark.points(0.2)
@pytest.mark.needs("test_sgd")
def test_sgd_other_parameters(student, reference, rng):
    """`sgd` is right for any number of parameters, of any shape."""
    for shapes, size in [([(2, 3), (), (4,)], 1), ([(3,)], 64)]:
        params, grads = ([rng.nonzero(*s, dtype=torch.float64) for s in shapes] for _ in range(2))
        setup = params, [20 * grad for grad in grads], rng.number(1, 2), size
        assert_close(student.run(one_step, *setup)[:2], reference.run(one_step, *setup)[:2])


@pytest.mark.points(0.3)
@pytest.mark.needs("test_mini_batches")
def test_other_settings(student, reference, rng):
    """`train` is right with its defaults, with batches of one, and on a single feature."""
    x, y = huge_data(rng, 6)
    for setup in [
        alike_data(rng, 20),
        (*alike_data(rng, 110), 0.002, 1),
        (*alike_data(rng, 3), 0.02, 2, 1),
        (x[:, :1], y, 0.01, 12, 6),
    ]:
        assert_same_parameters(train(student, *setup), train(reference, *setup))
    # The divisor of a short batch is free, so only the direction is known.
    w, b, losses = train(student, x, y, 0.1, 1, 8)
    expect(0.07 < b / y.mean() < 0.11, "A batch that is not full should still get its step.")
    loss = ((x @ w.float() + b - y) ** 2).mean().item() / 2
    assert_close(losses, [loss])


@pytest.mark.points(0.4)
@pytest.mark.needs("test_mini_batches")
def test_finds_the_line(student, rng):
    """`train` finds the true weights, and its last loss is that of what it returns."""
    x, true_w, true_b = rng.tensor(1000, 2), 2 * rng.nonzero(2), rng.number(3, 5)
    y = x @ true_w + true_b + 0.01 * rng.tensor(1000)
    w, b, losses = train(student, x, y)
    assert_converges(as_numbers(losses), below=1e-4, within=5)
    assert_close([w, b], [true_w, torch.tensor([true_b])], atol=0.005, dtype=False)
    w, b, losses = train(student, x[:20], y[:20], 0.05, 2, 4)
    loss = ((x[:20] @ w.float() + b - y[:20]) ** 2).mean().item() / 2
    assert_close(as_numbers(losses)[1:], [loss], rtol=1e-3)
