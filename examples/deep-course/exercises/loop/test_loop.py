import pytest
from torch import nn

from grader import assert_training


def network(x, y):
    return nn.Sequential(nn.Linear(x.shape[1], 4), nn.Tanh(), nn.Linear(4, 1))


@pytest.mark.points(10)
def test_fit(student, reference, rng):
    """`fit` trains by gradient descent, and notes each epoch's loss."""
    x, y = rng.tensor(9, 3), 2 + rng.tensor(9, 1)
    assert_training(student, reference, rng, "fit", x, y, model=network, lr=0.05)
