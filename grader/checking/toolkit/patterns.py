"""Says what wrong numbers plainly show, and nothing that chance could explain."""

import numpy as np

from grader.checking.toolkit.tolerance import Numbers, largest
from grader.core.phrase import Message
from grader.core.wording.toolkit import Pattern

_FIT = 1e-5  # relative to the largest entry
_WITNESSES = 3  # any two values lie on some line; three different ones do not by chance
_LARGEST_WHOLE_FACTOR = 32  # beyond it, the ratio of two unrelated numbers is too often whole


def pattern_of(actual: Numbers, expected: Numbers, *, counts: bool = False) -> Message | None:
    """For numbers that are known to differ. With `counts`, they are integers."""
    if not (np.isfinite(actual).all() and np.isfinite(expected).all()):
        return None
    if _is_transposed(actual, expected):
        return Pattern.TRANSPOSED()
    if actual.shape != expected.shape:
        return None
    if counts and actual.size == 1:
        return off_by_one(int(actual.item()), int(expected.item()))
    if not actual.any():
        return Pattern.ALL_ZERO() if actual.size >= _WITNESSES else None
    with np.errstate(all="ignore"):
        factor, offset = _factor(actual, expected), _offset(actual, expected)
    if factor and offset:  # the entries are too alike to tell
        return None
    return factor or offset


def off_by_one(actual: int, expected: int) -> Message | None:
    if actual == expected + 1:
        return Pattern.ONE_MORE()
    return Pattern.ONE_LESS() if actual == expected - 1 else None


def _fits(actual: Numbers, guess: Numbers) -> bool:
    return bool(np.abs(actual - guess).max() <= _FIT * largest(actual))


def _different_values(numbers: Numbers) -> int:
    """How many clearly different sizes there are, besides zero."""
    hundredths = np.round(100 * np.abs(numbers) / (largest(numbers) or 1))
    return len(np.unique(hundredths[hundredths > 0]))


def _is_transposed(actual: Numbers, expected: Numbers) -> bool:
    if expected.ndim < 2 or min(expected.shape[-2:]) < 2:
        return False
    turned = expected.swapaxes(-1, -2)
    is_telling = _different_values(expected) >= _WITNESSES
    return is_telling and actual.shape == turned.shape and _fits(actual, turned)


def _factor(actual: Numbers, expected: Numbers) -> Message | None:
    factor = float((actual * expected).sum() / (expected * expected).sum())
    if not (factor and _fits(actual, factor * expected)) or abs(factor - 1) < 1e-3:
        return None
    has_witnesses = _different_values(expected) >= _WITNESSES
    # 4 is twice 2, but also its square. A number with many digits has no such accidents.
    size = largest(expected)
    has_many_digits = abs(float(f"{size:.3g}") - size) > _FIT * size
    if not (has_witnesses or has_many_digits):
        return None
    simple = {-1.0: Pattern.OPPOSITE, 2.0: Pattern.TWICE, 0.5: Pattern.HALF}
    for value, phrase in simple.items():
        if abs(factor / value - 1) < _FIT:
            return phrase()
    if _is_whole(1 / factor):
        return Pattern.DIVIDED(divisor=round(1 / factor))
    return Pattern.TIMES(factor=factor) if has_witnesses or _is_whole(factor) else None


def _is_whole(number: float) -> bool:
    return 1 < abs(number) < _LARGEST_WHOLE_FACTOR + 0.5 and abs(number - round(number)) < 5 * _FIT


def _offset(actual: Numbers, expected: Numbers) -> Message | None:
    gaps = actual - expected
    offset = float(gaps.mean())
    # The gaps must be far more alike than the entries are, or a huge constant would fit anything.
    is_constant = np.ptp(gaps) <= 1e-3 * min(abs(offset), np.ptp(expected))
    if not is_constant or len(np.unique(expected)) < _WITNESSES:
        return None
    return Pattern.ALL_HIGHER(amount=offset) if offset > 0 else Pattern.ALL_LOWER(amount=-offset)
