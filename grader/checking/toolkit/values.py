"""Comparing values. What is wrong with their form is reported before their numbers."""

from dataclasses import dataclass
from typing import Any, NoReturn, cast

import numpy as np
import torch
from numpy.typing import NDArray

from grader.checking.display import dtype_name, kind_of, leading_numbers, show
from grader.checking.failure import CheckFailed, Symptom
from grader.worker.wire import Opaque, origin_of

RTOL = 1e-4
SYMPTOM_VALUES = 256
_NOT_GIVEN: Any = object()


def expect(
    condition: object,
    message: str,
    *,
    expected: object = _NOT_GIVEN,
    actual: object = _NOT_GIVEN,
    mistake: str = "",
) -> None:
    """Fail with `message` unless `condition` holds.

    `expected` and `actual` are shown, strings as they are. Give `mistake` only where no other
    cause can make the condition false.
    """
    if condition:
        return

    def text(value: object) -> str:
        return "" if value is _NOT_GIVEN else value[:700] if isinstance(value, str) else show(value)

    values = tuple(leading_numbers(actual, SYMPTOM_VALUES))
    symptom = Symptom(
        form="" if values else text(actual), values=values, tolerance=RTOL, named=mistake
    )
    raise CheckFailed(message, expected=text(expected), actual=text(actual), symptom=symptom)


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def _wrong_form(what: str, form: str, actual: object, expected: object = _NOT_GIVEN) -> NoReturn:
    raise CheckFailed(
        sentence(f"{what} {form}."),
        expected="" if expected is _NOT_GIVEN else show(expected),
        actual=show(actual),
        symptom=Symptom(form=f"{what} {form}"),
    )


def _refuse_graph(value: object, what: str) -> None:
    if isinstance(value, torch.Tensor) and value.requires_grad:
        _wrong_form(what, "should be a plain number, but is still attached to a graph", value)


def as_number(value: Any, what: str = "the result") -> float:
    """A Python or NumPy number, or a one-element tensor without a graph, as a float."""
    if isinstance(value, torch.Tensor | np.ndarray):
        if any(size != 1 for size in value.shape):
            _wrong_form(what, f"should be one number, but has shape {tuple(value.shape)}", value)
        _refuse_graph(value, what)
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, int | float):
        _wrong_form(what, f"should be a number, but is {kind_of(value)}", value)
    return float(value)


def as_numbers(values: Any, what: str = "the result") -> list[float]:
    """A list, tuple, or one-dimensional tensor or array of numbers, as a list of floats."""
    if isinstance(values, torch.Tensor | np.ndarray) and values.ndim == 1:
        _refuse_graph(values, f"each entry of {what}")
        values = values.tolist()
    if not isinstance(values, list | tuple):
        _wrong_form(what, f"should be a list of numbers, but is {kind_of(values)}", values)
    return [as_number(value, f"each entry of {what}") for value in values]


def as_parts(value: Any, count: int, what: str = "the result") -> tuple[Any, ...]:
    """A tuple or list of `count` things, safe to unpack."""
    if not isinstance(value, list | tuple):
        _wrong_form(what, f"should hold {count} values, but is {kind_of(value)}", value)
    if len(value) != count:
        _wrong_form(what, f"should hold {count} values, but holds {len(value)}", value)
    return tuple(value)


def as_tensor(value: Any, *shapes: tuple[int, ...], what: str = "the result") -> torch.Tensor:
    """A tensor with any of `shapes`, reshaped to the first. Without `shapes`, any tensor."""
    if not isinstance(value, torch.Tensor):
        _wrong_form(what, f"should be a tensor, but is {kind_of(value)}", value)
    if not shapes:
        return value
    if tuple(value.shape) not in [tuple(shape) for shape in shapes]:
        wanted = " or ".join(str(tuple(shape)) for shape in shapes)
        _wrong_form(what, f"should have shape {wanted}, but has {tuple(value.shape)}", value)
    reshaped = value.reshape(shapes[0])
    vars(reshaped).update(vars(value))
    return reshaped


def to_float64(value: Any) -> NDArray[np.float64]:
    if isinstance(value, torch.Tensor):
        return value.detach().double().numpy()
    return np.asarray(value, dtype=np.float64)


def differing(
    actual: NDArray[np.float64], expected: NDArray[np.float64], rtol: float, atol: float | None
) -> NDArray[np.bool_]:
    """Which entries differ. By default, errors are measured against the largest expected entry."""
    if not (unequal := actual != expected).any():  # the usual case, and quick
        return cast(NDArray[np.bool_], unequal)
    if atol is None:
        scale = float(np.abs(expected[np.isfinite(expected)]).max(initial=0))
        # The floor forgives a sum that cancels, and shrinks so that zeros never pass for 1e-6.
        atol = rtol * scale + min(1e-6, scale / 10)
    with np.errstate(all="ignore"):
        return ~np.isclose(actual, expected, rtol, atol, equal_nan=True)


@dataclass(frozen=True)
class _Leaf:
    what: str
    actual: Any
    expected: Any
    exact: bool


def _leaves(actual: Any, expected: Any, what: str, dtype: bool) -> list[_Leaf]:
    """Pair up the numbers of two values. Raises at the first difference in form."""
    if isinstance(expected, Opaque):  # any two of a class would look equal
        _wrong_form(what, f"cannot be compared with {kind_of(expected)}, which is not data", actual)
    if isinstance(expected, torch.Tensor | np.ndarray):
        _compare_arrays(actual, expected, what, dtype)
        return [_Leaf(what, actual, expected, exact="float" not in dtype_name(expected))]
    if isinstance(expected, int | float) and not isinstance(expected, bool):
        number = as_number(actual, what)
        shown = actual if isinstance(actual, int) else number
        return [_Leaf(what, shown, expected, exact=isinstance(expected, int))]
    if isinstance(expected, dict):
        if not isinstance(actual, dict):
            _wrong_form(what, f"should be a dict, but is {kind_of(actual)}", actual, expected)
        if actual.keys() != expected.keys():
            form = f"should have the keys {show([*expected])}, but has {show([*actual])}"
            _wrong_form(what, form, [*actual], [*expected])
        pairs = [(f"{key!r} in {what}", actual[key], part) for key, part in expected.items()]
    elif isinstance(expected, list | tuple):
        if expected and all(isinstance(part, float) for part in expected):
            numbers = as_parts(as_numbers(actual, what), len(expected), what)
            return [_Leaf(what, type(expected)(numbers), expected, exact=False)]
        parts = zip(as_parts(actual, len(expected), what), expected, strict=True)
        pairs = [(f"item {index} of {what}", *pair) for index, pair in enumerate(parts)]
    else:
        if type(actual) is not type(expected) or actual != expected:
            _wrong_form(
                what, f"should be {show(expected)}, but is {show(actual)}", actual, expected
            )
        return []
    return [leaf for name, got, part in pairs for leaf in _leaves(got, part, name, dtype)]


def _compare_arrays(actual: Any, expected: Any, what: str, dtype: bool) -> None:
    def require(condition: bool, form: str) -> None:
        if not condition:
            _wrong_form(what, form, actual, expected)

    require(
        type(actual) is type(expected), f"should be {kind_of(expected)}, but is {kind_of(actual)}"
    )
    wanted, got = tuple(expected.shape), tuple(actual.shape)
    require(got == wanted, f"should have shape {wanted}, but has {got}")
    require(
        actual.dtype == expected.dtype or not (dtype or "complex" in dtype_name(actual)),
        f"should have dtype {dtype_name(expected)}, but has {dtype_name(actual)}",
    )
    if isinstance(expected, torch.Tensor):
        require(
            origin_of(expected) in (None, origin_of(actual)) or origin_of(actual) is None,
            f"should be on the device {origin_of(expected)}, but is on {origin_of(actual)}",
        )
        require(
            actual.requires_grad or not expected.requires_grad,
            "is cut off from the graph, so no gradient can flow through it",
        )


def assert_close(
    actual: Any,
    expected: Any,
    what: str = "the result",
    *,
    rtol: float = RTOL,
    atol: float | None = None,
    dtype: bool = True,
) -> None:
    """Compare numbers, tensors, and lists, tuples and dicts of them. Integers must be equal.

    Type, shape, dtype, device and a lost graph are reported first. Nothing is broadcast.
    """
    leaves = _leaves(actual, expected, what, dtype)
    for leaf in leaves:
        got, wanted = to_float64(leaf.actual), to_float64(leaf.expected)
        wrong = got != wanted if leaf.exact else differing(got, wanted, rtol, atol)
        if not wrong.any():
            continue
        index = tuple(int(n) for n in np.argwhere(wrong)[0])
        message = f"{leaf.what} should be {wanted[index]:.6g}, but is {got[index]:.6g}."
        if wrong.size > 1:
            message = (
                f"{leaf.what} differs in {wrong.sum()} of {wrong.size} entries. The first is "
                f"at {list(index)}: it should be {wanted[index]:.6g}, but is {got[index]:.6g}."
            )
        values = leading_numbers([each.actual for each in leaves], SYMPTOM_VALUES)
        raise CheckFailed(
            sentence(message),
            expected=show(leaf.expected),
            actual=show(leaf.actual),
            symptom=Symptom(values=tuple(values), tolerance=rtol),
        )


def is_close(actual: Any, expected: Any, **options: Any) -> bool:
    """Whether `assert_close` would pass."""
    try:
        assert_close(actual, expected, **options)
    except CheckFailed:
        return False
    return True
