import pytest
from support import reference


def test_shapes_that_fit():
    code = reference("ex00")
    assert code.broadcast_shape((5, 1, 4, 1), (3, 1, 1)) == (5, 3, 4, 1)
    assert code.broadcast_shape((1,), (3, 1, 7)) == (3, 1, 7)


def test_shapes_that_do_not_fit():
    with pytest.raises(ValueError, match="2 meets 3"):
        reference("ex00").broadcast_shape((5, 2, 4, 1), (3, 1, 1))
