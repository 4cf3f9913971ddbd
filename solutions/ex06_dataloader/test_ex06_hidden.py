"""Hidden checks for ex06."""

import pytest
import torch
from test_ex06 import (
    assert_same_steps,
    by_hand,
    by_loader,
    examples,
    problem,
    rows_served,
    run_epochs,
    snapshot,
)
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from grader import assert_close, expect, linear

EDGES = [(1, 1, 4), (5, 1, 1), (7, 2, 7), (7, 9, 3), (6, 3, 50)]  # rows, width, batch size


@pytest.mark.points(0.4)
@pytest.mark.needs("test_data_iter")
def test_data_iter_edges(student, rng):
    """`data_iter` is right for tiny data and odd batch sizes, and any row can come last."""
    for rows, width, size in EDGES:
        rows_served(student, by_hand, *examples(rng, rows, width), size)
    passes = rows_served(student, by_hand, *examples(rng, 9), 4, 20)
    expect(len({batches[-1][0] for batches in passes}) > 2, "The same rows always come last.")


@pytest.mark.points(0.3)
@pytest.mark.needs("test_dataset_items")
def test_two_datasets(student, reference, rng):
    """Two datasets of other shapes and dtypes each keep their own rows, unchanged."""

    def side_by_side(code, tables):
        datasets = [code.RegressionDataset(*table) for table in tables]
        return [[snapshot(each[i]) for i in range(len(each))[:20]] for each in datasets], tables

    features, labels = examples(rng, 6, 1, torch.float64)
    tables = [(features, labels.reshape(6, 1)), examples(rng, 1), examples(rng, 4, 9)]
    assert_close(student.run(side_by_side, tables), reference.run(side_by_side, tables))


@pytest.mark.points(0.2)
@pytest.mark.needs("test_make_loader")
def test_loader_edges(student, rng):
    """`make_loader` is right for tiny data and odd batch sizes."""
    for index, (rows, width, size) in enumerate(EDGES):
        rows_served(student, by_loader, *examples(rng, rows, width), size, index % 2 == 0)


@pytest.mark.points(0.3)
@pytest.mark.needs("test_one_step")
def test_odd_batches(student, reference, rng):
    """`train_epoch` is right with a batch of one, and with one that is not full."""
    for rows, width, size in [(4, 1, 1), (7, 3, 3), (6, 2, 50)]:
        setup = problem(rng, rows, size, width=width)
        run, right = student.run(run_epochs, *setup, 2), reference.run(run_epochs, *setup, 2)
        assert_same_steps(run, right)
        assert_close(run["losses"], right["losses"])


@pytest.mark.points(0.3)
@pytest.mark.needs("test_one_step")
def test_other_model(student, reference, rng):
    """`train_epoch` trains a deeper model on the batches that its loader chooses."""

    def two_layers(code, x, y, layers, order):
        model = nn.Sequential(linear(*layers[0]), nn.Tanh(), linear(*layers[1]))
        optimizer = torch.optim.SGD(model.parameters(), 0.02, weight_decay=0.1)
        loader = DataLoader(TensorDataset(x, y), 4, sampler=order)
        loss = code.train_epoch(model, loader, optimizer)
        return [loss], [parameter.data for parameter in model.parameters()], x, y

    layers = [(rng.nonzero(5, 3) / 3, rng.nonzero(5) / 3), (rng.nonzero(1, 5), rng.nonzero(1))]
    setup = rng.nonzero(11, 3), rng.nonzero(11), layers, rng.permutation(11).tolist()
    assert_close(student.run(two_layers, *setup), reference.run(two_layers, *setup))
