"""Hidden checks for ex01."""

from pathlib import Path

import pytest
from test_ex01 import accuracy

from grader import assert_at_least


@pytest.mark.points(2)
@pytest.mark.needs("test_dropout")
def test_other_flowers(student, rng):
    """The classifier does as well on flowers that are not in your copy of the course."""
    assert_at_least(accuracy(student, rng, Path(__file__).with_name("iris_hidden.csv")), 0.85)
