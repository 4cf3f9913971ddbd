"""Comparing values. What is wrong with their form is reported before their numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from grader.checking.call_log import running
from grader.checking.display import dtype_name, kind_of, leading_numbers, show
from grader.checking.failure import CheckFailed, Symptom
from grader.checking.toolkit.forms import (
    RESULT,
    SYMPTOM_VALUES,
    as_number,
    as_numbers,
    as_parts,
    with_remark,
    wrong_form,
)
from grader.checking.toolkit.patterns import pattern_of
from grader.checking.toolkit.tolerance import differing, noise_of_small, rtol_for, to_float64
from grader.core.phrase import Message
from grader.core.wording.toolkit import Form, Subject, Toolkit
from grader.worker.wire import Opaque, origin_of


@dataclass(frozen=True)
class Leaf:
    """Numbers of the same form, ready to be compared."""

    what: str
    actual: Any
    expected: Any
    exact: bool


def assert_close(
    actual: Any,
    expected: Any,
    what: str = RESULT,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    dtype: bool = True,
    noise: float = 0.0,
) -> None:
    """Compare numbers, tensors, and lists, tuples and dicts of them. Integers must be equal.

    Type, shape, dtype, device and a lost graph are reported first. Nothing is broadcast.
    `atol` replaces the usual allowance for rounding, and `noise` adds to it.
    """
    leaves = paired_leaves(actual, expected, what, dtype)
    for leaf in leaves:
        wrong = _wrong_entries(leaf, rtol, atol, noise)
        if not wrong.any():
            continue
        values = leading_numbers([each.actual for each in leaves], SYMPTOM_VALUES)
        tolerance = rtol_for(leaf.expected) if rtol is None else rtol
        raise CheckFailed(
            _describe(leaf, wrong),
            expected=show(leaf.expected),
            actual=show(leaf.actual),
            symptom=Symptom(values=tuple(values), tolerance=tolerance),
        )


def is_close(actual: Any, expected: Any, **options: Any) -> bool:
    """Whether `assert_close` would pass."""
    try:
        assert_close(actual, expected, **options)
    except CheckFailed:
        return False
    return True


def _wrong_entries(
    leaf: Leaf, rtol: float | None, atol: float | None, noise: float
) -> NDArray[np.bool_]:
    got, wanted = to_float64(leaf.actual), to_float64(leaf.expected)
    unequal = np.asarray(got != wanted)
    if leaf.exact or not unequal.any():
        return unequal
    if rtol is not None:
        return differing(got, wanted, rtol, atol, noise)
    rtol = rtol_for(leaf.expected)
    wrong = differing(got, wanted, rtol, atol, noise)
    log = running.get(None)
    if log and wrong.any():  # only now, since the inputs can be large
        noise = max(noise, noise_of_small(leaf.expected, log.inputs))
        return differing(got, wanted, rtol, atol, noise)
    return wrong


def _describe(leaf: Leaf, wrong: NDArray[np.bool_]) -> Message:
    got, wanted = to_float64(leaf.actual), to_float64(leaf.expected)
    index = np.unravel_index(wrong.argmax(), wrong.shape)
    for digits in (6, 9, 17):  # as many as it takes to show the difference
        first = {"expected": f"{wanted[index]:.{digits}g}", "actual": f"{got[index]:.{digits}g}"}
        if first["expected"] != first["actual"]:
            break
    if wrong.size == 1:
        message = Toolkit.NUMBER(what=leaf.what, **first)
    else:
        place = str([int(number) for number in index])
        count = int(wrong.sum())
        message = Toolkit.ENTRIES(what=leaf.what, wrong=count, size=got.size, index=place, **first)
    return with_remark(message, pattern_of(got, wanted, counts=leaf.exact))


def paired_leaves(actual: Any, expected: Any, what: str, dtype: bool) -> list[Leaf]:
    """Pair up the numbers of two values. Raises at the first difference in form."""
    if isinstance(expected, Opaque):  # any two of a class would look equal
        wrong_form(Form.NOT_DATA(what=what, kind=kind_of(expected)), actual)
    if isinstance(expected, torch.Tensor | np.ndarray):
        _compare_arrays(actual, expected, what, dtype)
        return [Leaf(what, actual, expected, exact="float" not in dtype_name(expected))]
    if isinstance(expected, int | float) and not isinstance(expected, bool):
        number = as_number(actual, what)
        shown = actual if isinstance(actual, int) else number
        return [Leaf(what, shown, expected, exact=isinstance(expected, int))]
    if isinstance(expected, dict):
        compare_keys(actual, expected, what)
        pairs = [
            (Subject.KEY(key=repr(key), what=what), actual[key], part)
            for key, part in expected.items()
        ]
    elif isinstance(expected, list | tuple):
        if expected and all(isinstance(part, float) for part in expected):
            numbers = as_parts(as_numbers(actual, what), len(expected), what)
            return [Leaf(what, type(expected)(numbers), expected, exact=False)]
        parts = zip(as_parts(actual, len(expected), what), expected, strict=True)
        pairs = [(Subject.ITEM(index=index, what=what), *pair) for index, pair in enumerate(parts)]
    else:
        if type(actual) is not type(expected) or actual != expected:
            form = Form.OTHER(what=what, expected=show(expected), actual=show(actual))
            wrong_form(form, actual, expected)
        return []
    return [leaf for name, got, part in pairs for leaf in paired_leaves(got, part, name, dtype)]


def compare_keys(actual: Any, expected: dict[Any, Any], what: str) -> None:
    if not isinstance(actual, dict):
        wrong_form(Form.NOT_A_DICT(what=what, kind=kind_of(actual)), actual, expected)
    if actual.keys() != expected.keys():
        got, wanted = list(actual), list(expected)
        wrong_form(Form.KEYS(what=what, expected=show(wanted), actual=show(got)), got, wanted)


def _compare_arrays(actual: Any, expected: Any, what: str, dtype: bool) -> None:
    def refuse(form: Form, wanted: str, got: str, remark: Message | None = None) -> None:
        wrong_form(form(what=what, expected=wanted, actual=got), actual, expected, remark)

    if not isinstance(actual, torch.Tensor if isinstance(expected, torch.Tensor) else np.ndarray):
        refuse(Form.OTHER, kind_of(expected), kind_of(actual))
    is_complex = "complex" in dtype_name(actual)
    if actual.shape != expected.shape:
        remark = None if is_complex else pattern_of(to_float64(actual), to_float64(expected))
        refuse(Form.SHAPE, str(tuple(expected.shape)), str(tuple(actual.shape)), remark)
    if actual.dtype != expected.dtype and (dtype or is_complex):
        refuse(Form.DTYPE, dtype_name(expected), dtype_name(actual))
    if isinstance(expected, torch.Tensor):
        right_device, device = origin_of(expected), origin_of(actual)
        if right_device and device and device != right_device:
            refuse(Form.DEVICE, right_device, device)
        if expected.requires_grad and not actual.requires_grad:
            wrong_form(Form.CUT_OFF(what=what), actual, expected)
