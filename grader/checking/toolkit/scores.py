"""Assertions on a score: thresholds, and partial credit."""

from collections.abc import Mapping
from functools import reduce
from typing import Any

from grader.checking.call_log import running
from grader.checking.display import show
from grader.checking.failure import CheckFailed
from grader.checking.toolkit.forms import as_number
from grader.core.errors import AuthorError
from grader.core.phrase import Message
from grader.core.wording.toolkit import Misuse, Shown, Subject, Toolkit

_ACCURACY = Subject.ACCURACY()


def assert_score(earned: Any, out_of: float) -> None:
    """Keep the share `earned / out_of` of the check's points."""
    score = as_number(earned)
    if score >= out_of:
        return
    credit = score / out_of if score > 0 else 0.0
    raise CheckFailed(Toolkit.POINTS(earned=score, out_of=float(out_of)), credit=credit)


def assert_at_least(value: Any, threshold: float, what: str = _ACCURACY) -> None:
    assert_tiers(value, {threshold: 1.0}, what)


def assert_tiers(
    value: Any,
    tiers: Mapping[float, float],
    what: str = _ACCURACY,
    *,
    lower_is_better: bool = False,
) -> None:
    """`tiers` maps thresholds to shares of the points. The best one reached counts."""
    score = as_number(value, what)
    sign = -1 if lower_is_better else 1
    reached = [share for level, share in tiers.items() if sign * score >= sign * level]
    credit = max(reached, default=0.0)
    if credit >= 1:
        easiest = min((level for level in tiers if tiers[level] >= 1), key=lambda n: sign * n)
        note_close_call(score, float(easiest), what, lower_is_better=lower_is_better)
        return
    goals = _goals(tiers, credit, Shown.AT_MOST if lower_is_better else Shown.AT_LEAST)
    phrase = Toolkit.PARTIAL_SCORE if credit else Toolkit.SCORE
    raise CheckFailed(
        phrase(what=what, score=score, credit=credit, goals=goals),
        expected=str(goals),
        actual=show(score),
        credit=credit,
    )


def _goals(tiers: Mapping[float, float], credit: float, bound: Shown) -> Message:
    """The thresholds that would earn more than `credit`."""
    goals = []
    for level, share in sorted(tiers.items(), key=lambda tier: tier[1]):
        if share > credit:
            goal = bound(level=float(level))
            goals.append(Shown.FOR_SHARE(goal=goal, share=share) if len(tiers) > 1 else goal)
    if not goals:
        raise AuthorError(Misuse.NO_FULL_TIER())
    return reduce(lambda first, second: Shown.EITHER(first=first, second=second), goals)


def note_close_call(score: float, level: float, what: str, *, lower_is_better: bool) -> None:
    """Tell `grade validate` of a score that another right answer could well miss."""
    margin = abs(level) / 50
    if not lower_is_better and 0 < level <= 1:  # an accuracy has only the room that is left
        margin = min(margin, (1 - level) / 10)
    log = running.get(None)
    if log and abs(score - level) < margin:
        log.close_calls.append(Misuse.CLOSE_CALL(check=log.id, what=what, score=score, level=level))
