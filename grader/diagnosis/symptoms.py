"""Whether a student's failure looks like a known mistake's, and how much that proves."""

import math
import re
from enum import IntEnum

import numpy as np

from grader.checking.failure import Symptom, is_same_form

# Two ways of writing one mistake round differently, and a wrong run can amplify that.
_TOLERANCE_FACTOR = 3
_ROUNDING = 1e-6  # distances below this are float32 noise, and tell no mistakes apart
_CLEAR_LEAD = 30
_INCIDENTAL = re.compile(r"\b(version|line|cell) \d+")


class Likeness(IntEnum):
    DIFFERENT = 0
    SAME_PLACE = 1  # the same assertion failed, and it says no more
    ROUND_NUMBERS = 2  # zeros, counts or NaN, which many causes can yield
    SAME_FORM = 3  # the same wrong shape, type or the like
    SAME_CAUSE = 4  # the same exception, or the same name given by the check
    SAME_NUMBERS = 5  # on random inputs, a fingerprint


def likeness(seen: Symptom, known: Symptom, raises: str | None) -> Likeness:
    if seen.raised or known.raised:
        same = _same_exception(seen, known, raises)
        return Likeness.SAME_CAUSE if same else Likeness.DIFFERENT
    if (seen.place, seen.named, seen.reused_graph) != (
        known.place,
        known.named,
        known.reused_graph,
    ):
        return Likeness.DIFFERENT
    if seen.named:
        return Likeness.SAME_CAUSE
    if not is_same_form(seen.form, known.form) or not _same_values(seen, known):
        return Likeness.DIFFERENT
    if any(math.isfinite(value) and value % 1 for value in known.values):
        return Likeness.SAME_NUMBERS
    if known.values:
        return Likeness.ROUND_NUMBERS
    return Likeness.SAME_FORM if known.form else Likeness.SAME_PLACE


def _same_exception(seen: Symptom, known: Symptom, raises: str | None) -> bool:
    if not (seen.raised and known.raised) or seen.backward_passes != known.backward_passes:
        return False
    if raises:
        return bool(re.search(raises, seen.raised))
    # Other numbers, such as shapes, follow from the inputs and tell one cause from another.
    return _INCIDENTAL.sub("", seen.raised) == _INCIDENTAL.sub("", known.raised)


def _same_values(seen: Symptom, known: Symptom) -> bool:
    return distance(seen, known) <= _TOLERANCE_FACTOR * known.tolerance


def distance(seen: Symptom, known: Symptom) -> float:
    """The largest relative difference between their numbers."""
    if len(seen.values) != len(known.values):
        return math.inf
    got, wanted = np.array(seen.values), np.array(known.values)
    sizes = np.abs(wanted[np.isfinite(wanted)])
    # The median, since one huge entry of a diverging run must not excuse all the others.
    typical = float(np.median(sizes)) if sizes.size else 0.0
    with np.errstate(all="ignore"):
        gaps = np.abs(got - wanted) / (np.abs(wanted) + typical)
    same = (got == wanted) | (np.isnan(got) & np.isnan(wanted))
    return float(np.where(np.isnan(gaps), math.inf, gaps)[~same].max(initial=0.0))


def is_clearly_closer(near: float, far: float) -> bool:
    """For two distances that are both within the tolerance."""
    return _CLEAR_LEAD * max(near, _ROUNDING) < far
