from unittest import mock

import pytest
import torch
import torch.nn.functional as F
from comparing import assert_near

import solution
from solution import attention, causal_mask


def attend_causally(q, k, v):
    return attention(q, k, v, causal_mask(q.shape[-2]))


@pytest.mark.parametrize("length, count", [(1, 1), (3, 6), (4, 10)])
def test_mask(length, count):
    """A position sees itself and those before it."""
    mask = causal_mask(length)
    assert mask.dtype == torch.bool
    assert mask.sum() == count
    assert mask[-1].all()  # the last one sees everything


def test_attention(qkv):
    assert_near(attention(*qkv), F.scaled_dot_product_attention(*qkv))


def test_causal_attention(qkv):
    assert_near(attend_causally(*qkv), F.scaled_dot_product_attention(*qkv, is_causal=True))


def test_widths_must_match():
    with pytest.raises(ValueError, match="width"):
        attention(torch.ones(2, 3), torch.ones(2, 4), torch.ones(2, 4))


def test_attention_is_written_out(qkv):
    with mock.patch("torch.nn.functional.scaled_dot_product_attention") as built_in:
        attention(*qkv)
    assert built_in.call_count == 0


class TestLayerNorm:
    @pytest.fixture
    def layer(self):
        return solution.LayerNorm(4)

    def test_parameters(self, layer):
        assert {name for name, _ in layer.named_parameters()} == {"weight", "bias"}

    def test_values(self, layer):
        x = torch.randn(6, 4)
        assert_near(layer(x), F.layer_norm(x, (4,)))
