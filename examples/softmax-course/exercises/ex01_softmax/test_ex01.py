"""Public checks for ex01."""

from pathlib import Path

import numpy as np
import pytest
import torch

from grader import as_tensor, assert_at_least, assert_close, assert_gradients, expect, is_close


def logits_and_labels(rng, scale=1):
    rows, classes = rng.sizes(2, low=3)
    return scale * rng.tensor(rows, classes), rng.permutation(rows) % classes


@pytest.mark.points(2)
@pytest.mark.parametrize("scale", [1, 300], ids=["small logits", "large logits"])
def test_softmax(student, reference, rng, scale):
    """`softmax` turns each row into probabilities."""
    logits, _ = logits_and_labels(rng, scale)
    assert_close(student.softmax(logits), reference.softmax(logits))


@pytest.mark.points(2)
@pytest.mark.parametrize("scale", [1, 300], ids=["small logits", "large logits"])
def test_cross_entropy(student, reference, rng, scale):
    """`cross_entropy` has the right value and gradient."""
    assert_gradients(student, reference, rng, "cross_entropy", *logits_and_labels(rng, scale))


def train_and_predict(code, x):
    """Trained a classifier, and called it twice as returned and once in training mode."""
    model = code.train_classifier("data/iris_train.csv")
    x = x.cpu()
    with torch.no_grad():
        return model(x), model(x), model.train()(x)


@pytest.mark.points(2)
def test_dropout(student, rng):
    """The classifier has dropout, which is switched off when it is returned."""
    first, second, in_training = student.run(train_and_predict, rng.uniform(50, 4, low=1, high=6))
    as_tensor(first, (50, 3), what="the logits")
    expect(is_close(first, second), "Two calls gave different logits.", mistake="dropout-left-on")
    expect(not is_close(first, in_training), "Training mode changes nothing: is there dropout?")


def accuracy(student, rng, path):
    """Computed here, from labels that never reach the student's code."""
    table = torch.from_numpy(np.loadtxt(path, delimiter=",", skiprows=1)).float()
    table = table[rng.permutation(len(table))]
    logits, _, _ = student.run(train_and_predict, table[:, :4])
    guesses = as_tensor(logits, (len(table), 3), what="the logits").argmax(dim=1)
    return (guesses == table[:, 4]).float().mean()


@pytest.mark.points(2)
@pytest.mark.needs("test_dropout")
def test_accuracy(student, rng):
    """The classifier gets 85% of unseen flowers right."""
    assert_at_least(accuracy(student, rng, Path(__file__).with_name("iris_test.csv")), 0.85)
