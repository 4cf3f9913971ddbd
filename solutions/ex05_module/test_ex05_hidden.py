"""Hidden checks for ex05."""

import pytest
import torch
from test_ex05 import assert_linear, assert_same_fit, built, predicted, problem
from torch import nn

from grader import assert_close, expect, linear


@pytest.mark.points(0.25)
@pytest.mark.needs("test_own_forward")
def test_own_model_in_general(student, reference, rng):
    """`LinearModel` works in float64 and with one feature, and its instances share nothing."""

    def second_instance(code, x):
        for parameter in code.LinearModel(1).parameters():
            parameter.data += 1
        return code.LinearModel(1).to(x.device)(x)

    assert_linear(student, reference, rng, "LinearModel", [rng.integer(10, 14)], 1, torch.float64)
    x = rng.nonzero(rng.integer(2, 9), 1)
    assert_close(student.run(second_instance, x), x, dtype=False)


@pytest.mark.points(0.25)
@pytest.mark.needs("test_net_forward")
def test_net_float64(student, reference, rng):
    """`LinearNet` works in float64, at other sizes."""
    sizes = rng.sizes(2, low=10, high=14)
    assert_linear(student, reference, rng, "LinearNet", sizes, sizes[1], torch.float64)


@pytest.mark.points(0.25)
@pytest.mark.needs("test_sequential_start")
def test_small_sequential(student, rng):
    """`make_sequential` starts a small layer in the same way."""
    d = rng.integer(12, 16)
    weight, bias = built(student, "make_sequential", [d], (1, d))["parameters"]
    expect(1e-3 < weight.abs().max() < 0.07 and not bias.any(), "The start is wrong.")


@pytest.mark.points(0.5)
@pytest.mark.needs("test_first_step")
def test_two_layers(student, reference, rng):
    """`fit` trains a deeper model on many rows, and a second call carries on from the first."""

    def fit_twice(code, layers, x, y, lr):
        model = nn.Sequential(linear(*layers[0]), nn.Tanh(), linear(*layers[1]))
        code.fit(model, x, y, 2 * lr, 3)
        return code.fit(model, x, y, lr, 12), list(model.parameters()), None

    d, width = rng.sizes(2, high=5)
    rows = rng.integer(130, 150)
    shapes = [(width, d), (width,), (1, width), (1,), (rows, d), (rows, 1)]
    *values, x, y = (rng.nonzero(*shape, dtype=torch.float64) for shape in shapes)
    arguments = [values[:2], values[2:]], x, y, rng.number(0.02, 0.04)
    assert_same_fit(student, reference, fit_twice, *arguments, rtol=1e-5)


@pytest.mark.points(0.25)
@pytest.mark.needs("test_predict")
def test_predict_wide_output(student, reference, rng):
    """`predict` handles a model with several outputs."""
    _, _, x, *_ = problem(rng, 4, torch.float64)
    weight, bias = rng.nonzero(3, 4, dtype=x.dtype), rng.nonzero(3, dtype=x.dtype)
    predicted(student, reference, weight, bias, x, 0.0)
