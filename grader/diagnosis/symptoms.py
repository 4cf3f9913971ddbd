"""Whether a student's failure looks like a known mistake's, and how much that proves."""

import math
import re
from enum import IntEnum

import numpy as np

from grader.checking.failure import Symptom

# Two ways of writing one mistake round differently, and a wrong run can amplify that.
_TOLERANCE_FACTOR = 3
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
    if seen.form != known.form or not _same_values(seen, known):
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
    if len(seen.values) != len(known.values):
        return False
    got, wanted = np.array(seen.values), np.array(known.values)
    sizes = np.abs(wanted[np.isfinite(wanted)])
    # The median, since one huge entry of a diverging run must not excuse all the others.
    typical = float(np.median(sizes)) if sizes.size else 0.0
    rtol = _TOLERANCE_FACTOR * known.tolerance
    with np.errstate(all="ignore"):
        return bool(np.allclose(got, wanted, rtol, rtol * typical, equal_nan=True))
