"""Assertions on training: runs compared step by step, convergence, and scores."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from grader.checking.display import plottable, show
from grader.checking.failure import CheckFailed, Symptom
from grader.checking.outcome import attach
from grader.checking.toolkit.values import (
    SYMPTOM_VALUES,
    as_number,
    as_numbers,
    differing,
    expect,
    sentence,
    to_float64,
)
from grader.core.record import Curves, Series

_POINTS_SHOWN = 300
_SERIES_SHOWN = 12


def assert_same_run(
    actual: Any,
    expected: Sequence[float],
    what: str = "loss",
    step: str = "epoch",
    *,
    rtol: float = 1e-3,
    atol: float | None = None,
    slack: int = 0,
) -> None:
    """Compare one number a step with the reference's, and chart the two runs.

    This is what catches a wrong loop that converges all the same. The lengths may differ by
    `slack`, since rounding can move the step at which a threshold is crossed.
    """
    run = as_numbers(actual, f"the {what} history")
    shared = min(len(run), len(expected))
    if atol is None:  # a value that has fallen to rounding noise has no digits to compare
        atol = 1e-6 * abs(expected[0]) if expected else 0.0
    wrong = differing(to_float64(run[:shared]), to_float64(expected[:shared]), rtol, atol)
    lengths_differ = abs(len(run) - len(expected)) > slack
    first = int(wrong.argmax()) if wrong.any() else shared if lengths_differ else None
    parts_at = None if first is None else first + 1
    series = [_series("Reference", expected, parts_at, True), _series("Yours", run, parts_at)]
    attach(Curves(sentence(f"{what} by {step}"), step, what, series, parts_at))
    if first is None:
        return
    if first < shared:
        agreed = f" It agrees with the reference up to {step} {first}." if first else ""
        message = (
            f"The {what} at {step} {parts_at} should be {expected[first]:.6g}, "
            f"but is {run[first]:.6g}.{agreed}"
        )
        # Only the start of the difference: what follows it can be chaotic.
        symptom = Symptom(values=tuple(run[: first + 4][-SYMPTOM_VALUES:]), tolerance=rtol)
    else:
        message = f"The {what} history should have {len(expected)} entries, but has {len(run)}."
        symptom = Symptom(values=(float(len(run)),))
    start = max(0, first - 2)
    lead = f"from {step} {start + 1}: " if start else ""
    raise CheckFailed(
        message,
        expected=lead + show(list(expected[start:])),
        actual=lead + show(run[start:]),
        symptom=symptom,
    )


def show_curves(
    curves: Mapping[Any, Any], title: str, what: str = "loss", step: str = "epoch"
) -> None:
    """Put several runs on one chart in the report."""
    series = [
        _series(str(label)[:40], as_numbers(run, f"the {what} history of {show(label)}"))
        for label, run in list(curves.items())[:_SERIES_SHOWN]
    ]
    attach(Curves(title, step, what, series))


def _series(
    label: str, run: Sequence[float], keep: int | None = None, is_reference: bool = False
) -> Series:
    """A long run is thinned out, except at its start and around step `keep`."""
    spread = np.linspace(1, len(run), min(len(run), _POINTS_SHOWN)).round().astype(int).tolist()
    wanted = {*spread, *range(1, 21), *(range(keep - 2, keep + 3) if keep else ())}
    steps = sorted(step for step in wanted if 1 <= step <= len(run))
    return Series(label, steps, [plottable(run[step - 1]) for step in steps], is_reference)


def assert_converges(
    losses: Any, below: float, within: int, what: str = "loss", step: str = "epoch"
) -> None:
    """The run takes at most `within` steps, and ends below `below`.

    A wrong loop can converge too, and a history can be made up: pair this with
    `assert_same_run`, or with a score that the check computes from the trained weights.
    """
    run = as_numbers(losses, f"the {what} history")
    attach(Curves(sentence(f"{what} by {step}"), step, what, [_series("Yours", run)]))
    expect(
        0 < len(run) <= within,
        f"Training should take 1 to {within} {step}s, but took {len(run)}.",
    )
    expect(
        run[-1] < below,
        f"The {what} should end below {below:.6g}, but ends at {run[-1]:.6g}.",
        expected=f"below {below:.6g}",
        actual=run[-1],
    )


def assert_at_least(value: Any, threshold: float, what: str = "the accuracy") -> None:
    assert_tiers(value, {threshold: 1.0}, what)


def assert_tiers(
    value: Any,
    tiers: Mapping[float, float],
    what: str = "the accuracy",
    *,
    lower_is_better: bool = False,
) -> None:
    """`tiers` maps thresholds to shares of the points. The best one reached counts."""
    score = as_number(value, what)
    sign, bound = (-1, "at most") if lower_is_better else (1, "at least")
    credit = max((s for level, s in tiers.items() if sign * score >= sign * level), default=0.0)
    if credit >= 1:
        return
    goals = [
        f"{bound} {level:.6g}" + (f" for {share:.0%}" if len(tiers) > 1 else "")
        for level, share in sorted(tiers.items(), key=lambda tier: tier[1])
        if share > credit
    ]
    earned = f" That earns {credit:.0%} of the points." if credit else ""
    raise CheckFailed(
        sentence(f"{what} is {score:.6g}.{earned} It should be {', or '.join(goals)}."),
        expected=", or ".join(goals),
        actual=show(score),
        credit=credit,
    )
