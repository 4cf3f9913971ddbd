import pytest
import torch


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def qkv():
    return torch.randn(3, 2, 5, 4).unbind()
