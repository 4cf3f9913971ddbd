"""Assertions on training: runs compared step by step, and convergence."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from grader.checking.call_log import attach
from grader.checking.display import plottable, show
from grader.checking.failure import CheckFailed, Symptom
from grader.checking.toolkit.forms import SYMPTOM_VALUES, as_numbers, expect, with_remark
from grader.checking.toolkit.patterns import off_by_one, pattern_of
from grader.checking.toolkit.scores import note_close_call
from grader.checking.toolkit.tolerance import differing, to_float64
from grader.core.record import Curves, Series
from grader.core.wording.toolkit import Shown, Subject, Toolkit

_POINTS_SHOWN = 300
_EARLY_POINTS_SHOWN = 100
_SERIES_SHOWN = 12
_LOSS, _EPOCH = Subject.LOSS(), Subject.EPOCH()


def assert_same_run(
    actual: Any,
    expected: Sequence[float],
    what: str = _LOSS,
    step: str = _EPOCH,
    *,
    rtol: float = 1e-3,
    atol: float | None = None,
    slack: int = 0,
) -> None:
    """Compare one number a step with the reference's, and chart the two runs.

    This is what catches a wrong loop that converges all the same. The lengths may differ by
    `slack`, since rounding can move the step at which a threshold is crossed.
    """
    run = as_numbers(actual, Subject.HISTORY(what=what))
    shared = min(len(run), len(expected))
    if atol is None:  # a value that has fallen to rounding noise has no digits to compare
        atol = 1e-6 * abs(expected[0]) if expected else 0.0
    got, wanted = to_float64(run[:shared]), to_float64(expected[:shared])
    wrong = differing(got, wanted, rtol, atol)
    first = int(wrong.argmax()) if wrong.any() else shared
    agrees = first == shared and abs(len(run) - len(expected)) <= slack
    parts_at = None if agrees else first + 1
    series = [
        _series(Shown.REFERENCE(), expected, parts_at, is_reference=True),
        _series(Shown.YOURS(), run, parts_at),
    ]
    _chart(Toolkit.CHART_TITLE(what=what, step=step), step, what, series, parts_at)
    if agrees:
        return
    if first < shared:
        message = Toolkit.RUN_DIFFERS(
            what=what, step=step, number=first + 1, expected=float(wanted[first]), actual=run[first]
        )
        remark = Toolkit.RUN_AGREED(step=step, number=first) if first else pattern_of(got, wanted)
        # Only the start of the difference: what follows it can be chaotic.
        symptom = Symptom(values=tuple(run[: first + 4][-SYMPTOM_VALUES:]), tolerance=rtol)
    else:
        message = Toolkit.RUN_LENGTH(what=what, expected=len(expected), actual=len(run))
        remark = off_by_one(len(run), len(expected))
        symptom = Symptom(values=(float(len(run)),))
    start = max(0, first - 2)
    raise CheckFailed(
        with_remark(message, remark),
        expected=_show_from(expected, start, step),
        actual=_show_from(run, start, step),
        symptom=symptom,
    )


def _show_from(run: Sequence[float], start: int, step: str) -> str:
    values = show(list(run[start:]))
    return str(Shown.FROM_STEP(step=step, number=start + 1, values=values)) if start else values


def show_curves(
    curves: Mapping[Any, Any], title: str, what: str = _LOSS, step: str = _EPOCH
) -> None:
    """Put several runs on one chart in the report."""
    series = []
    for label, run in list(curves.items())[:_SERIES_SHOWN]:
        numbers = as_numbers(run, Subject.NAMED_HISTORY(what=what, label=show(label)))
        series.append(_series(str(label)[:40], numbers))
    _chart(title, step, what, series)


def _chart(
    title: str, step: str, what: str, series: list[Series], parts_at: int | None = None
) -> None:
    attach(Curves(str(title), str(step), str(what), series, parts_at))


def _series(
    label: str, run: Sequence[float], keep: int | None = None, is_reference: bool = False
) -> Series:
    """A long run is thinned out: least at its start, around step `keep`, and where it blows up."""
    wanted = set(range(1, 21))
    if run:
        wanted.update(np.linspace(1, len(run), _POINTS_SHOWN).round().astype(int).tolist())
        wanted.update(np.geomspace(1, len(run), _EARLY_POINTS_SHOWN).round().astype(int).tolist())
    if keep:
        wanted.update(range(keep - 2, keep + 3))
    for index in np.flatnonzero(~np.isfinite(run))[:1].tolist():
        wanted.update((index, index + 1))
    steps = sorted(step for step in wanted if 1 <= step <= len(run))
    return Series(str(label), steps, [plottable(run[step - 1]) for step in steps], is_reference)


def assert_converges(
    losses: Any, below: float, within: int, what: str = _LOSS, step: str = _EPOCH
) -> None:
    """The run takes at most `within` steps, and ends below `below`.

    A wrong loop can converge too, and a history can be made up: pair this with
    `assert_same_run`, or with a score that the check computes from the trained weights.
    """
    run = as_numbers(losses, Subject.HISTORY(what=what))
    _chart(Toolkit.CHART_TITLE(what=what, step=step), step, what, [_series(Shown.YOURS(), run)])
    expect(0 < len(run) <= within, Toolkit.RUN_TOO_LONG(limit=within, step=step, actual=len(run)))
    expect(
        run[-1] < below,
        Toolkit.RUN_ENDS_HIGH(what=what, limit=float(below), actual=run[-1]),
        expected=Shown.BELOW(limit=float(below)),
        actual=run[-1],
    )
    note_close_call(run[-1], float(below), what, lower_is_better=True)
