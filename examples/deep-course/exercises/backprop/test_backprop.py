import pytest

from grader import assert_backward


@pytest.mark.points(10)
def test_layer(student, reference, rng):
    """The layer has the right output and gradients."""
    n, d, m = rng.sizes(3)
    x, w, b = rng.array(n, d), rng.array(d, m) / 3, rng.array(m)
    assert_backward(student, reference, rng, "layer_forward", "layer_backward", x, w, b)
