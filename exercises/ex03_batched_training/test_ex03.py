"""Public checks for ex03."""

import math

import pytest
import torch

from grader import (
    Trace,
    as_number,
    as_numbers,
    as_parts,
    as_tensor,
    assert_at_least,
    assert_close,
    assert_gradients,
    assert_same_run,
    assert_unchanged,
    expect,
    is_close,
)

NEVER = math.inf  # a target that no accuracy exceeds


def model_inputs(rng, dtype=torch.float32):
    """x, y, weight and bias."""
    n, d = rng.sizes(2, low=3)
    shapes = [(n, d), (n, 1), (d, 1), ()]
    return [rng.nonzero(*shape, dtype=dtype) for shape in shapes]


def training_data(rng, dtype=torch.float32, features=None):
    """Training and validation rows, with errors of both signs and a clear gradient for the bias."""
    d = features or rng.integer(2, 4)
    data = []
    for rows in rng.sizes(2, low=5):
        x = rng.nonzero(rows, d, dtype=dtype)
        data += [x, x.sum(1, keepdim=True) + 3 * rng.nonzero(rows, 1, dtype=dtype).clamp(min=-0.4)]
    return data


def trained(result, features):
    """The weight, bias and losses in what `train_batched` returned."""
    weight, bias, losses = as_parts(result, 3, "the result of `train_batched`")
    weight = as_tensor(weight, (features, 1), what="the weight")
    bias = as_number(bias.detach() if isinstance(bias, torch.Tensor) else bias, "the bias")
    return weight.detach(), bias, as_numbers(losses, "`losses`")


def train(code, data, *settings):
    return trained(code.train_batched(*data, *settings), data[0].shape[1])


def traced(code, data, lr, max_epochs):
    """Called `train_batched` with a target that is out of reach."""
    with Trace() as trace:
        return code.train_batched(*data, lr, math.inf, max_epochs), trace.story


def assert_same_training(student, reference, data, *settings):
    weight, bias, losses = train(student, data, *settings)
    right_weight, right_bias, right_losses = train(reference, data, *settings)
    assert_same_run(losses, right_losses)
    assert_close(weight, right_weight, "the weight", dtype=data[0].dtype == torch.float64)
    assert_close(bias, right_bias, "the bias", atol=1e-5)


@pytest.mark.points(1)
@pytest.mark.parametrize("rows", ["several rows", "one row"])
def test_predict(student, reference, rng, rows):
    """`predict` gives one prediction a row, as a column."""
    x, _, weight, bias = model_inputs(rng)
    x = x[:1] if rows == "one row" else x
    assert_close(student.predict(x, weight, bias), reference.predict(x, weight, bias))


@pytest.mark.points(0.5)
@pytest.mark.needs("test_predict")
def test_predict_gradients(student, reference, rng):
    """Gradients flow through `predict` to the weight and the bias."""
    x, _, weight, bias = model_inputs(rng)
    assert_gradients(student, reference, rng, "predict", x, weight, bias, wrt=(1, 2))


@pytest.mark.points(1)
@pytest.mark.parametrize("targets", ["positive targets", "targets of both signs", "one feature"])
def test_evaluate(student, reference, rng, targets):
    """`evaluate` gives the accuracy."""
    x, y, weight, bias = model_inputs(rng)
    y = y if targets == "targets of both signs" else y.abs()
    if targets == "one feature":
        x, weight = x[:, :1], weight[:1]
    # Each prediction is near its target, some above and some below.
    x[:, :1] += (y + 0.2 * rng.nonzero(*y.shape) - x @ weight - bias) / weight[0]
    accuracy = student.evaluate(x, y, weight, bias)
    assert_close(accuracy, reference.evaluate(x, y, weight, bias), "the accuracy")


@pytest.mark.points(0.5)
@pytest.mark.needs("test_evaluate")
def test_evaluate_only_measures(student, rng):
    """`evaluate` returns a plain number, and leaves its arguments alone."""

    def evaluate_parameters(code, x, y, weight, bias):
        """Called `evaluate` with a weight and a bias that require gradients."""
        accuracy = code.evaluate(x, y, weight.requires_grad_(), bias.requires_grad_())
        has_gradient = any(p.grad is not None and bool(p.grad.any()) for p in (weight, bias))
        return accuracy, (x, y), (weight, bias), has_gradient

    x, y, weight, bias = model_inputs(rng)
    accuracy, data, parameters, has_gradient = student.run(evaluate_parameters, x, y, weight, bias)
    expect(is_close(data, (x, y)), "`evaluate` changed its data.", mistake="input-modified")
    moved = not is_close(parameters, (weight, bias), rtol=1e-7)
    expect(not moved, "`evaluate` changed the parameters.", mistake="eval-updates-weights")
    expect(not has_gradient, "`evaluate` left a gradient behind.", mistake="eval-leaks-gradient")
    as_number(accuracy, "the accuracy")


@pytest.mark.points(1)
def test_first_loss(student, reference, rng):
    """Training starts from ones and zero, and notes one mean squared error an epoch."""
    data, lr = training_data(rng), rng.number(0.04, 0.08)
    losses = train(student, data, lr, NEVER, 2)[2]
    if len(losses) > 4:
        expect(
            len(train(student, data, lr, NEVER, 3)[2]) != len(losses),
            f"Training ran for {len(losses)} epochs whether `max_epochs` was 2 or 3.",
            mistake="settings-replaced",
        )
    expect(len(losses) == 2, f"Two epochs should give two losses, but gave {len(losses)}.")
    # On one data set alone, two wrong formulas can give the same number.
    both = training_data(rng), data
    found, right = (
        [train(c, each, lr, NEVER, 2)[2][0] for each in both] for c in (student, reference)
    )
    assert_close(found, right, "the first loss on two data sets")


@pytest.mark.points(1)
@pytest.mark.needs("test_first_loss")
def test_first_step(student, reference, rng):
    """The first step moves both parameters by `lr` times their gradient."""
    data, lr = training_data(rng), rng.number(0.04, 0.08)
    features = data[0].shape[1]
    result, story = student.run(traced, data, lr, 1)
    weight, bias, _ = trained(result, features)
    expect(bias != 0 or (weight != 1).any(), "The parameters did not move.", actual=story)
    right = train(reference, data, lr, NEVER, 1)[:2]
    if not is_close((weight, bias), right, dtype=False):
        same = is_close(train(student, data, lr / 2, NEVER, 1)[:2], (weight, bias), rtol=1e-7)
        expect(not same, "The step is the same at half the rate.", mistake="lr-ignored")
        weight, bias, _ = train(student, data, lr, NEVER, 1)
    step = {"weight": weight - 1, "bias": bias}
    assert_close(
        step, {"weight": right[0] - 1, "bias": right[1]}, "the step", dtype=False, atol=1e-5
    )


@pytest.mark.points(1.5)
@pytest.mark.needs("test_first_loss")
def test_later_steps(student, reference, rng):
    """Each later step uses the gradient of that epoch alone."""
    data, lr = training_data(rng), rng.number(0.04, 0.08)
    result, story = student.run(traced, data, lr, 6)
    _, bias, losses = trained(result, data[0].shape[1])
    expect(
        not bias or len(set(losses)) > 1,
        "The loss never changes, although the parameters move.",
        actual={"bias": bias, "used backward": "never ran" not in story},
    )
    assert_same_training(student, reference, data, lr, NEVER, 6)


@pytest.mark.points(1)
@pytest.mark.needs("test_later_steps")
def test_stopping(student, reference, rng):
    """Training stops after the first epoch whose validation accuracy exceeds the target."""
    # Every error shrinks by about a fifth an epoch, so the accuracies rise in clear steps.
    x, val_x = rng.uniform(6, 1, low=1, high=1.2), torch.tensor([[0.9], [1.1], [1.6], [2.4]])
    slope, lr = rng.number(4, 6), 0.045
    target = 1 - (1 - 1 / slope) * 0.8**6.5
    # The lines that the model reaches early, late and never.
    line = slope * val_x / 2 + slope * x.mean() / 2
    out_of_reach = line * torch.tensor([[0.5], [1.5], [0.6], [1.6]])
    runs = [[x, slope * x, val_x, val_y] for val_y in (0.7 * line, 0.9 * line, out_of_reach)]
    counts = [len(train(student, data, lr, target, 20)[2]) for data in runs]
    right = [len(train(reference, data, lr, target, 20)[2]) for data in runs]
    expect(
        counts == right,
        "Three runs, on the same training rows with other validation targets, took the wrong "
        "numbers of epochs.",
        expected=right,
        actual=counts,
    )


@pytest.mark.points(0.5)
@pytest.mark.needs("test_later_steps")
def test_float64(student, reference, rng):
    """Training works in the dtype of its data, and leaves the data unchanged."""
    data, lr = training_data(rng, torch.float64), rng.number(0.04, 0.08)
    assert_same_training(student, reference, data, lr, NEVER, 3)
    assert_unchanged(student, "train_batched", *data, lr, NEVER, 2, mistake="input-modified")


@pytest.mark.points(0.5)
@pytest.mark.needs("test_stopping")
def test_worked_example(student, reference):
    """With the default settings, the worked example is reproduced."""
    x, val_x = torch.tensor([[2.0], [5], [6], [7], [8]]), torch.tensor([[12.0], [1]])
    data = [x, 2 * x + 1, val_x, 2 * val_x + 1]
    weight, bias, losses = train(student, data)
    assert_same_run(losses, train(reference, data)[2], rtol=5e-3, slack=2)
    test_x = torch.tensor([[9.0], [13]])
    error = (test_x * weight + bias) / (2 * test_x + 1) - 1
    assert_at_least(1 - error.abs().mean(), 0.997, "the accuracy at x = 9 and 13")
