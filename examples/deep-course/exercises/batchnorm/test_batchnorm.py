import pytest

from grader import assert_same_module


@pytest.mark.points(10)
@pytest.mark.parametrize("settings", [(), (0.3, 0.4)], ids=["defaults", "other settings"])
def test_batchnorm(student, reference, rng, settings):
    """`BatchNorm2d` normalises, learns, and keeps running statistics."""
    n, c, h, w = rng.sizes(4, high=6)
    x = 1 + 2 * rng.tensor(n, c, h, w)
    assert_same_module(student, reference, rng, "BatchNorm2d", init=(c, *settings), inputs=(x,))
