from pathlib import Path

import pytest
from test_cnn import accuracy

from grader import assert_tiers


@pytest.mark.points(4)
def test_other_digits(student):
    """The classifier does as well on digits that are not in your copy of the course."""
    model = student.train_classifier("data/digits_train.csv")
    assert_tiers(accuracy(model, Path(__file__).with_name("digits_hidden.csv")), {0.8: 0.5, 0.9: 1})
