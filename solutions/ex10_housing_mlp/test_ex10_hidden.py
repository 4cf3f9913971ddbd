"""Hidden checks for ex10."""

import pytest
import torch
from test_ex10 import assert_same_net, assert_standardized, scaled, tables

from grader import as_tensor, expect, is_close


@pytest.mark.points(0.5)
@pytest.mark.needs("test_standardize")
def test_few_rows(student, reference, rng):
    """`standardize` is right for a few training rows and a single test row."""
    train_x, test_x = tables(rng, rng.integer(8, 11))
    found, right = scaled(student, train_x, test_x[:1]), scaled(reference, train_x, test_x[:1])
    if not is_close(found["training rows"], right["training rows"], rtol=1e-2):
        to_population = (len(train_x) / (len(train_x) - 1)) ** 0.5
        right = {part: table * to_population for part, table in right.items()}
    assert_standardized(found, right)


@pytest.mark.points(0.25)
@pytest.mark.needs("test_standardize")
def test_outliers(student, reference, rng):
    """`standardize` handles a single column with far outliers."""
    train_x, test_x = (50 * rng.tensor(rows, 1) for rows in (rng.integer(600, 700), 7))
    train_x[0], test_x[0] = 1000, -1500
    assert_standardized(scaled(student, train_x, test_x), scaled(reference, train_x, test_x))


@pytest.mark.points(0.5)
@pytest.mark.needs("test_net_output")
def test_net_float64(student, reference, rng):
    """`Net` works in float64, at other sizes."""
    assert_same_net(student, reference, rng, *rng.sizes(2, low=10, high=20), torch.float64)


@pytest.mark.points(0.25)
@pytest.mark.needs("test_net_output")
def test_one_output(student, rng):
    """`Net` works with a single output, and leaves its input unchanged."""

    def outputs(code, x):
        net = code.Net(x.shape[1], 1).to(x.device)
        return net(x), net(x[:1]), x

    x = rng.nonzero(*rng.sizes(2))
    several, one, after = student.run(outputs, x)
    as_tensor(several, (len(x), 1), (len(x),))
    as_tensor(one, (1, 1), (1,))
    expect(is_close(after, x), "The input changed.")
