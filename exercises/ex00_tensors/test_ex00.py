"""Public checks for ex00."""

from contextlib import contextmanager, suppress

import pytest
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from grader import as_tensor, assert_close, assert_unchanged, expect, is_close


class UnusedResults(TorchFunctionMode):
    """Keeps the tensors that a method returned and that nothing has used since."""

    def __init__(self):
        super().__init__()
        self.unused = {}

    def __torch_function__(self, func, types, args, kwargs=None):
        for arg in (*args, *(kwargs or {}).values()):
            for part in arg if isinstance(arg, list | tuple) else [arg]:
                self.unused.pop(id(part), None)
        result = func(*args, **(kwargs or {}))
        methods = "to long type type_as add flatten reshape view contiguous clone detach"
        is_method = getattr(func, "__name__", "") in methods.split()
        if is_method and args and isinstance(result, Tensor) and result is not args[0]:
            self.unused[id(result)] = func.__name__, result
        return result


def discarded_results(code, name, arguments, device):
    """Called the function."""
    first, *others = arguments
    first = first.to(device) if device else first
    with UnusedResults() as mode, suppress(RuntimeError):
        result = getattr(code, name)(first, *others)
        mode.unused.pop(id(result), None)
        if result is None:  # then it is the `return` that is missing
            return []
    return [method for method, _ in mode.unused.values()]


@contextmanager
def explaining(student, name, *arguments, device=""):
    """If the block fails, and this call throws away the result of a method, says so instead."""
    discarded = student.run(discarded_results, name, arguments, device)
    try:
        yield
    except AssertionError as failure:
        for method in discarded:
            message = f"{failure} The result of `{method}` is never used."
            expect(False, message, mistake="result-discarded")
        raise


def assert_filled(result, shape, dtype, value):
    tensor = as_tensor(result, shape)
    expect(tensor.dtype == dtype, f"The dtype should be {dtype}, but is {tensor.dtype}.")
    expect((tensor == value).all(), f"Every element should be {value}.", actual=tensor)


@pytest.mark.points(0.75)
def test_long_zeros(student, rng):
    """`long_zeros` gives int64 zeros."""
    rows, cols = rng.sizes(2)
    with explaining(student, "long_zeros", rows, cols):
        for shape in [(rows, cols), (1, rows)]:
            assert_filled(student.long_zeros(*shape), shape, torch.int64, 0)


@pytest.mark.points(0.75)
def test_ones_as(student, reference, rng):
    """`ones_as` gives ones in the dtype of `like`, and leaves `like` unchanged."""
    rows, cols, size = rng.sizes(3)
    like = 9 * rng.nonzero(size)
    with explaining(student, "ones_as", like.int(), rows, cols):
        for dtype in (torch.float32, torch.int32, torch.float64):
            arguments = like.to(dtype), rows, cols
            assert_close(student.ones_as(*arguments), reference.ones_as(*arguments))
    assert_unchanged(student, "ones_as", like, rows, cols, mistake="input-modified")


@pytest.mark.points(0.25)
@pytest.mark.needs("test_ones_as")
def test_ones_as_device(student, rng):
    """`ones_as` follows `like` to another device."""

    def on_meta(code, like, rows, cols):
        """Called `ones_as` with `like` on "meta", a device that every machine has."""
        return code.ones_as(like.to("meta"), rows, cols).device.type

    arguments = rng.tensor(3), *rng.sizes(2)
    with explaining(student, "ones_as", *arguments, device="meta"):
        assert_close(student.run(on_meta, *arguments), "meta", "the result's device")


@pytest.mark.points(1)
def test_add_into(student, rng):
    """`add_into` changes `target`, and returns that very tensor."""

    def adding(code, target, other):
        """Called `add_into`."""
        result = code.add_into(target, other)
        return result, result is target, target, other

    shape = rng.sizes(2, high=4)
    target, other = rng.nonzero(*shape), rng.nonzero(*shape)
    with explaining(student, "add_into", target, other):
        result, is_target, target_after, other_after = student.run(adding, target, other)
        expect(is_close(other_after, other), "`other` was changed.", mistake="input-modified")
        expect(
            not (is_close(result, target + other) and is_close(target_after, target)),
            "The sum is right, but it is in a new tensor, and `target` is as it was.",
            mistake="update-rebinds",
        )
        assert_close(target_after, target + other, "`target` after the call")
        expect(is_target, "The result should be `target` itself.", actual=result)


def written_through(code, name, x, *others, layout=""):
    """Called the function, then wrote to its result to see whether its argument changes too."""
    x = x.cpu() if name == "to_numpy" else x
    x = x.T if layout == "transposed" else x[:, ::2] if layout == "strided" else x
    before = x * 1
    result = getattr(code, name)(x, *others)
    if not hasattr(result, "shape"):
        return result, False, True
    snapshot, is_unchanged = result * 1, x.shape == before.shape and bool((x == before).all())
    (result.detach() if isinstance(result, Tensor) else result)[...] = 99
    return snapshot, bool((x == 99).any()), is_unchanged


def assert_memory(student, reference, name, *arguments, shared, **options):
    """The function gives the right values, and shares its argument's memory or does not."""
    result, shares, is_unchanged = student.run(written_through, name, *arguments, **options)
    expect(is_unchanged, f"`{name}` changed its argument.", mistake="input-modified")
    assert_close(result, reference.run(written_through, name, *arguments, **options)[0])
    expect(
        shares or not shared, "The result is a copy: writing to it leaves the argument as it is."
    )
    expect(shared or not shares, "The result is a view: writing to it changes the argument too.")


@pytest.mark.points(1)
@pytest.mark.parametrize("matrix", ["several columns", "one column"])
def test_row_view(student, reference, rng, matrix):
    """`row_view` gives a row that shares its memory with the matrix."""
    rows, cols = rng.sizes(2, low=3, high=5)
    x = rng.tensor(rows, 1 if matrix == "one column" else cols)
    for i in (1, rows - 1):
        assert_memory(student, reference, "row_view", x, i, shared=True)


@pytest.mark.points(0.25)
@pytest.mark.needs("test_row_view")
def test_row_view_transposed(student, reference, rng):
    """`row_view` also works on a non-contiguous matrix."""
    x = rng.tensor(*rng.sizes(2, high=5))
    assert_memory(student, reference, "row_view", x, 0, shared=True, layout="transposed")


@pytest.mark.points(0.75)
def test_flat_copy(student, reference, rng):
    """`flat_copy` gives the elements along one axis, in memory of their own."""
    x = rng.tensor(*rng.sizes(2, high=4))
    with explaining(student, "flat_copy", x):
        for given in (x, rng.tensor(5), rng.tensor(1, 1)):
            assert_memory(student, reference, "flat_copy", given, shared=False)


@pytest.mark.points(0.5)
@pytest.mark.needs("test_flat_copy")
def test_flat_copy_transposed(student, reference, rng):
    """`flat_copy` also works on a non-contiguous tensor."""
    x = rng.tensor(*rng.sizes(2, high=4))
    assert_memory(student, reference, "flat_copy", x, shared=False, layout="transposed")


def shape_or_error(code, a, b):
    """Called `broadcast_shape`."""
    try:
        return code.broadcast_shape(a, b)
    except ValueError:
        return "a ValueError"


def assert_broadcasts(student, a, b, right):
    """In either order."""
    for first, second in [(a, b), (b, a)]:
        result = student.run(shape_or_error, first, second)
        is_right = type(result) is type(right) and is_close(result, right)
        expect(is_right, f"{first} with {second} should give {right}.", actual=result)


@pytest.mark.points(1)
def test_broadcast_shape(student, rng):
    """`broadcast_shape` gives the shape as a tuple, even one too large for any tensor."""
    p, q, r, s = rng.sizes(4)
    assert_broadcasts(student, (1, 1, p), (q, 1), (1, q, p))
    assert_broadcasts(student, (p, 1, r, s), (q, 1, s), (p, q, r, s))
    huge = 2**40
    assert_broadcasts(student, (huge, 1, p * huge), (huge, p * huge), (huge, huge, p * huge))


@pytest.mark.points(0.25)
@pytest.mark.needs("test_broadcast_shape")
def test_broadcast_scalar(student, rng):
    """The shape of a scalar fits any other."""
    for shape in (tuple(rng.sizes(2)), ()):
        assert_broadcasts(student, shape, (), shape)


@pytest.mark.points(0.5)
@pytest.mark.needs("test_broadcast_shape")
def test_broadcast_misfit(student, rng):
    """`broadcast_shape` raises ValueError for shapes that do not fit."""
    p, q, r = rng.sizes(3)
    for a, b in [((p, q), (p,)), ((r, p, r, 1), (q, 1, 1)), ((p, r), (2 * p, r))]:
        assert_broadcasts(student, a, b, "a ValueError")


@pytest.mark.points(0.5)
def test_to_numpy(student, reference, rng):
    """`to_numpy` gives an array that shares its memory with the tensor."""
    assert_memory(student, reference, "to_numpy", rng.tensor(*rng.sizes(2, high=4)), shared=True)


@pytest.mark.points(0.5)
@pytest.mark.needs("test_to_numpy")
def test_to_numpy_with_gradients(student, reference, rng):
    """`to_numpy` takes a tensor that requires gradients, and leaves it so."""

    def still_requires_gradients(code, x):
        """Called `to_numpy` with a tensor that requires gradients."""
        x = x.cpu().requires_grad_()
        code.to_numpy(x)
        return x.requires_grad

    x = rng.tensor(*rng.sizes(2, high=4))
    tracked = x.clone().requires_grad_()
    with explaining(student, "to_numpy", tracked, device="cpu"):
        assert_memory(student, reference, "to_numpy", tracked, shared=True)
    expect(
        student.run(still_requires_gradients, x),
        "After the call, the tensor no longer requires gradients.",
        mistake="input-modified",
    )


@pytest.mark.points(0.5)
def test_from_numpy(student, reference, rng):
    """`from_numpy` gives a tensor that shares its memory with the array."""
    for dtype in (torch.float64, torch.float32):
        a = rng.tensor(*rng.sizes(2, high=4), dtype=dtype).numpy()
        assert_memory(student, reference, "from_numpy", a, shared=True)
