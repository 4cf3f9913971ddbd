import torch


def assert_near(actual, expected):
    assert actual.shape == expected.shape
    assert torch.allclose(actual, expected, atol=1e-5)
