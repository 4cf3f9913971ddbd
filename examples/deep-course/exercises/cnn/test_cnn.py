from pathlib import Path

import numpy as np
import pytest
import torch

from grader import as_tensor, assert_tiers


def accuracy(model, path):
    table = torch.from_numpy(np.loadtxt(path, delimiter=",", dtype="float32"))
    logits = as_tensor(model(table[:, :64].reshape(-1, 1, 8, 8) / 16), (len(table), 10))
    return (logits.argmax(dim=1) == table[:, 64]).float().mean()


@pytest.mark.points(6)
def test_accuracy(student):
    """The classifier is convolutional, and gets 90% of unseen digits right."""
    model = student.train_classifier("data/digits_train.csv")
    assert any(isinstance(part, torch.nn.Conv2d) for part in model.modules()), "It has no Conv2d."
    assert_tiers(accuracy(model, Path(__file__).with_name("digits_test.csv")), {0.8: 0.5, 0.9: 1})
