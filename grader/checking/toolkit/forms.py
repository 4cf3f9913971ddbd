"""Making a reply safe to use, or failing with the form that it should have."""

from functools import reduce
from typing import Any, NoReturn

import numpy as np
import torch

from grader.checking.display import kind_of, leading_numbers, show
from grader.checking.failure import CheckFailed, Symptom
from grader.checking.toolkit.tolerance import RTOL
from grader.core.phrase import NO_MESSAGE, Message, verbatim
from grader.core.wording.toolkit import Form, Kind, Subject, Toolkit

SYMPTOM_VALUES = 256
RESULT = Subject.RESULT()
_NOT_GIVEN: Any = object()
_MAX_TEXT = 700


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
    values = tuple(leading_numbers(actual, SYMPTOM_VALUES))
    form = NO_MESSAGE if values else verbatim(_text(actual))
    raise CheckFailed(
        verbatim(message),
        expected=str(_text(expected)),
        actual=str(_text(actual)),
        symptom=Symptom(form=form, values=values, tolerance=RTOL, named=mistake),
    )


def _text(value: object) -> str:
    if value is _NOT_GIVEN:
        return ""
    if isinstance(value, Message):
        return value
    return value[:_MAX_TEXT] if isinstance(value, str) else show(value)


def with_remark(message: Message, remark: Message | None) -> Message:
    return Toolkit.BOTH(first=message, second=remark) if remark else message


def wrong_form(
    form: Message, actual: object, expected: object = _NOT_GIVEN, remark: Message | None = None
) -> NoReturn:
    raise CheckFailed(
        with_remark(Toolkit.STATEMENT(text=form), remark),
        expected="" if expected is _NOT_GIVEN else show(expected),
        actual=show(actual),
        symptom=Symptom(form=form),
    )


def _refuse_graph(value: object, what: str) -> None:
    if isinstance(value, torch.Tensor) and value.requires_grad:
        wrong_form(Form.HAS_GRAPH(what=what), value)


def as_number(value: Any, what: str = RESULT) -> float:
    """A Python or NumPy number, or a one-element tensor without a graph, as a float."""
    if isinstance(value, torch.Tensor | np.ndarray):
        if any(size != 1 for size in value.shape):
            wrong_form(Form.NOT_ONE_NUMBER(what=what, shape=str(tuple(value.shape))), value)
        _refuse_graph(value, what)
    if isinstance(value, torch.Tensor | np.ndarray | np.generic):
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, int | float):
        wrong_form(Form.NOT_A_NUMBER(what=what, kind=kind_of(value)), value)
    return float(value)


def as_numbers(values: Any, what: str = RESULT) -> list[float]:
    """A list, tuple, or one-dimensional tensor or array of numbers, as a list of floats."""
    entry = Subject.EACH_ENTRY(what=what)
    if isinstance(values, torch.Tensor | np.ndarray) and values.ndim == 1:
        _refuse_graph(values, entry)
        values = values.tolist()
    if not isinstance(values, list | tuple):
        wrong_form(Form.NOT_NUMBERS(what=what, kind=kind_of(values)), values)
    return [as_number(value, entry) for value in values]


def as_parts(value: Any, count: int, what: str = RESULT) -> tuple[Any, ...]:
    """A tuple or list of `count` things, safe to unpack."""
    if not isinstance(value, list | tuple):
        wrong_form(Form.NOT_PARTS(what=what, count=count, kind=kind_of(value)), value)
    if len(value) != count:
        wrong_form(Form.PART_COUNT(what=what, count=count, found=len(value)), value)
    return tuple(value)


def as_tensor(value: Any, *shapes: tuple[int, ...], what: str = RESULT) -> torch.Tensor:
    """A tensor with any of `shapes`, reshaped to the first. Without `shapes`, any tensor."""
    if not isinstance(value, torch.Tensor):
        wrong_form(Form.OTHER(what=what, expected=Kind.TENSOR(), actual=kind_of(value)), value)
    if not shapes:
        return value
    if tuple(value.shape) not in [tuple(shape) for shape in shapes]:
        texts = [str(tuple(shape)) for shape in shapes]
        wanted = reduce(lambda first, second: Form.EITHER_SHAPE(first=first, second=second), texts)
        wrong_form(Form.SHAPE(what=what, expected=wanted, actual=str(tuple(value.shape))), value)
    reshaped = value.reshape(shapes[0])
    vars(reshaped).update(vars(value))
    return reshaped
