from pathlib import Path

import numpy as np
import pytest
import torch

from grader import as_tensor, assert_tiers


def predict(code, images):
    return code.train_classifier("data/digits_train.csv")(images.cpu())


def accuracy(student, path):
    table = torch.from_numpy(np.loadtxt(path, delimiter=",", dtype="float32"))
    logits = student.run(predict, table[:, :64].reshape(-1, 1, 8, 8) / 16)
    return (as_tensor(logits, (len(table), 10)).argmax(dim=1) == table[:, 64]).float().mean()


@pytest.mark.points(6)
def test_accuracy(student):
    """The classifier gets 90% of unseen digits right."""
    assert_tiers(accuracy(student, Path(__file__).with_name("digits_test.csv")), {0.8: 0.5, 0.9: 1})
