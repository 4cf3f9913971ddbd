import pytest

from grader import assert_same_module


@pytest.mark.points(10)
@pytest.mark.parametrize("heads", [1, 3], ids=["one head", "three heads"])
def test_attention(student, reference, rng, heads):
    """`SelfAttention` has the right outputs and gradients."""
    x = rng.tensor(2, rng.integer(5, 7), 12)
    assert_same_module(student, reference, rng, "SelfAttention", init=(12, heads), inputs=(x,))
