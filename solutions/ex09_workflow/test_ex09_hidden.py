"""Hidden checks for ex09."""

import pytest
import torch
from test_ex09 import (
    assert_line,
    assert_plotted,
    assert_same_training,
    assert_saves,
    empty_folder,
    fill,
    plot_data,
)

from grader import assert_close, describe_figure, expect


@pytest.mark.points(0.25)
@pytest.mark.needs("test_model_output")
def test_model_float64(student, rng):
    """The model works in float64 once it is converted."""
    output, x = assert_line(student, rng, rng.nonzero(rng.integer(10, 20), dtype=torch.float64))
    expect(output.dtype == x.dtype, "The output has another dtype than the input.")


@pytest.mark.points(0.5)
@pytest.mark.needs("test_first_step")
def test_longer_run(student, reference, rng):
    """A longer run, on many rows of both signs, follows the reference."""
    data = [
        rng.tensor(rows, dtype=torch.float64)
        for rows in rng.sizes(2, low=130, high=150)
        for _ in ("x", "y")
    ]
    # On a device without float64, an error near zero could change its sign through rounding.
    data[1] += 20 * data[1].sign()
    arguments = rng.nonzero(2, dtype=torch.float64), data, rng.number(0.2, 0.4), 25
    assert_same_training(student, reference, *arguments, histories=["training", "test"], rtol=2e-5)


@pytest.mark.points(0.25)
@pytest.mark.needs("test_save")
@pytest.mark.parametrize("as_path", [False, True])
def test_save_bare_name(student, rng, as_path):
    """`save_model` takes a file name with no folder and any ending."""
    assert_saves(student, rng, "line.pt" if as_path else "line", as_path)


@pytest.mark.points(0.25)
@pytest.mark.needs("test_load")
def test_load_twice(student, rng):
    """Each call of `load_model` reads the file that it is given, and returns a model of its own."""

    def load_both(code, pairs):
        models = []
        with empty_folder():
            for values in pairs:
                torch.save(fill(code.LinearRegressionModel(), values).state_dict(), "weights.bin")
                models.append(code.load_model("weights.bin"))
        return [[p.item() for p in model.parameters() if p.requires_grad] for model in models]

    pairs = rng.nonzero(2, 2).tolist()
    assert_close(student.run(load_both, pairs), pairs)


@pytest.mark.points(0.25)
@pytest.mark.needs("test_plot")
def test_plot_twice(student, rng):
    """Each call of `plot_predictions` draws a figure of its own, and leaves the data unchanged."""

    def plot_both(code, first, second):
        code.plot_predictions(*first)
        return describe_figure(code.plot_predictions(*second[:4], None)), first

    first, second = plot_data(rng), plot_data(rng)
    figure, after = student.run(plot_both, first, second)
    assert_plotted(figure, *second[:4])
    assert_close(after, first)
