"""Hidden checks for ex07."""

import math

import pytest
import torch
from test_ex07 import (
    RTOL,
    assert_epochs,
    assert_plotted,
    assert_refused,
    assert_same_losses,
    assert_winner,
    linear_problem,
    made_up_curves,
    rotations,
    train,
)

from grader import as_numbers, assert_close, assert_unchanged, linear


def network(layers):
    first, second = (linear(*layer) for layer in layers)
    return torch.nn.Sequential(first, torch.nn.Tanh(), second)


def network_problem(rng, rows, dtype=torch.float32):
    """Two layers with two outputs, and data. The gradients are small enough for SGD."""
    layers = [
        [0.4 * rng.nonzero(*shape, dtype=dtype) for shape in shapes]
        for shapes in ([(4, 3), (4,)], [(2, 4), (2,)])
    ]
    return layers, 0.4 * rng.nonzero(rows, 3, dtype=dtype), rng.nonzero(rows, 2, dtype=dtype)


@pytest.mark.points(0.2)
@pytest.mark.needs("test_optimizers")
def test_odd_names(student, rng):
    """`make_optimizer` refuses names that merely resemble the eight."""
    assert_refused(student, rng, "", "Ada", "NAdam", "SGDW", "Optimizer", "lr_scheduler")


@pytest.mark.points(0.4)
@pytest.mark.needs("test_first_loss")
@pytest.mark.parametrize("rows", [1, 70])
def test_network(student, reference, rng, rows):
    """`train_with` trains a network with several layers and outputs."""

    def training(code, layers, x, y, lr):
        model = network(layers)
        losses = code.train_with("SGD", model, x, y, lr, 12)
        return losses, [p.detach() for p in model.parameters()]

    arguments = *network_problem(rng, rows), rng.number(0.02, 0.03) / rows
    losses, parameters = student.run(training, *arguments)
    right_losses, right_parameters = reference.run(training, *arguments)
    assert_same_losses(losses, right_losses, "SGD")
    assert_close(parameters, right_parameters, rtol=RTOL)


@pytest.mark.points(0.2)
@pytest.mark.needs("test_first_step", "test_later_steps")
def test_every_epoch_runs(student, rng):
    """`train_with` runs every epoch, also after converging or diverging."""
    for lr in (0.2, 1e6):
        problem = linear_problem(rng, rows=1)
        assert_epochs(train(student, "SGD", lr, 40, problem)[0], 40, "SGD")


@pytest.mark.points(0.3)
@pytest.mark.needs("test_compare")
def test_compare_network(student, reference, rng):
    """`compare` copies any model, in any float dtype."""

    def comparing(code, layers, x, y, lr):
        return code.compare(network(layers), x, y, ["ASGD", "SGD"], lr, 6), x, y

    arguments = *network_problem(rng, 5, torch.float64), rng.number(0.004, 0.006)
    curves, *data = student.run(comparing, *arguments)
    right, *right_data = reference.run(comparing, *arguments)
    assert_close({name: as_numbers(run) for name, run in curves.items()}, right, rtol=RTOL)
    assert_close(data, right_data)


@pytest.mark.points(0.2)
@pytest.mark.needs("test_best")
def test_best_extremes(student, rng):
    """`best` copes with huge, tiny and zero losses, and leaves its argument unchanged."""
    for scale in (1e30, 1e-12):
        made_up = made_up_curves(rng, 3).items()
        curves = {name: [scale * loss for loss in run] for name, run in made_up}
        for order in rotations(curves):
            assert_winner(student.best(order), curves)
    curves = dict(zip(curves, ([1.0, 0.0], [0.5, 0.1], [2.0, math.inf]), strict=True))
    for order in rotations(curves):
        assert_winner(student.best(order), curves)
    assert_unchanged(student, "best", curves)


@pytest.mark.points(0.2)
@pytest.mark.needs("test_plot_curves")
def test_plot_diverged(student, rng):
    """`plot_curves` draws eight runs, even if one of them diverged."""
    curves = made_up_curves(rng, 8)
    list(curves.values())[-1][1:] = math.inf, math.nan
    assert_plotted(student, curves)
