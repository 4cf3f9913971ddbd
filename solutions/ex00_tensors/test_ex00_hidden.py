"""Hidden checks for ex00."""

import pytest
import torch
from test_ex00 import assert_filled, assert_memory, shape_or_error

from grader import assert_close


@pytest.mark.points(0.15)
@pytest.mark.needs("test_long_zeros")
def test_long_zeros_are_new(student, rng):
    """`long_zeros` gives new zeros at each call."""

    def after_use(code, rows, cols):
        """Memory that was just written to and freed shows up a tensor that was never filled."""
        used = [code.long_zeros(rows, cols).add_(7) for _ in range(8)]
        del used
        return code.long_zeros(rows, cols)

    for shape in [tuple(rng.sizes(2, low=10, high=30)), (3, 1)]:
        assert_filled(student.run(after_use, *shape), shape, torch.int64, 0)


@pytest.mark.points(0.15)
@pytest.mark.needs("test_ones_as")
def test_ones_as_any_like(student, reference, rng):
    """`ones_as` follows any dtype, whatever the shape of `like`."""
    for like in (rng.tensor(2, 3) > 0, rng.tensor().half(), rng.permutation(4)):
        arguments = like, rng.integer(2, 9), 1
        assert_close(student.ones_as(*arguments), reference.ones_as(*arguments))


@pytest.mark.points(0.2)
@pytest.mark.needs("test_add_into")
def test_add_into_view(student, rng):
    """`add_into` writes to the memory that `target` already has."""

    def into_column(code, whole, other):
        code.add_into(whole[:, 1], other)
        return whole

    whole, other = rng.permutation(15).reshape(5, 3), 1 + rng.permutation(5)
    right = whole + other[:, None] * torch.tensor([0, 1, 0])
    assert_close(student.run(into_column, whole, other), right)


@pytest.mark.points(0.15)
@pytest.mark.needs("test_row_view")
def test_row_view_any_matrix(student, reference, rng):
    """`row_view` keeps the dtype, and reaches every row."""
    for x in (rng.permutation(12).reshape(4, 3), rng.tensor(1, 4, dtype=torch.float64)):
        for i in range(len(x)):
            assert_memory(student, reference, "row_view", x, i, shared=True)


@pytest.mark.points(0.25)
@pytest.mark.needs("test_flat_copy")
def test_flat_copy_any_tensor(student, reference, rng):
    """`flat_copy` keeps the dtype, and takes any number of axes."""
    for x in (rng.tensor(*rng.sizes(3, high=4), dtype=torch.float64), rng.permutation(6)):
        assert_memory(student, reference, "flat_copy", x, shared=False)
    assert_memory(student, reference, "flat_copy", rng.tensor(), shared=False)
    assert_memory(student, reference, "flat_copy", rng.tensor(4, 6), shared=False, layout="strided")


@pytest.mark.points(0.4)
@pytest.mark.needs("test_broadcast_shape")
def test_broadcast_many(student, reference, rng):
    """`broadcast_shape` is right for many random pairs of shapes."""

    def each(code, pairs):
        return [shape_or_error(code, a, b) for a, b in pairs]

    def shape():
        return tuple([1, 1, 1, 2, 2, 4, 5][rng.integer(0, 6)] for _ in range(rng.integer(0, 6)))

    pairs = [(shape(), shape()) for _ in range(120)]
    assert_close(student.run(each, pairs), reference.run(each, pairs))


@pytest.mark.points(0.1)
@pytest.mark.needs("test_to_numpy")
def test_to_numpy_any_tensor(student, reference, rng):
    """`to_numpy` shares memory in any dtype and layout."""
    for x in (rng.permutation(6).reshape(2, 3), rng.tensor(3, 4, dtype=torch.float64)):
        assert_memory(student, reference, "to_numpy", x, shared=True, layout="transposed")


@pytest.mark.points(0.1)
@pytest.mark.needs("test_from_numpy")
def test_from_numpy_any_array(student, reference, rng):
    """`from_numpy` shares memory in any dtype and layout."""
    a = rng.permutation(6).reshape(2, 3).int().numpy()
    assert_memory(student, reference, "from_numpy", a, shared=True, layout="transposed")
