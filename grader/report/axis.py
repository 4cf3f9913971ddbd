"""Chart axes: where a value lies, and which round values to label."""

import math
from collections.abc import Callable
from typing import NamedTuple

from grader.report.text import format_number

_TICKS = 5  # about as many as a phone has room for
_LOG_RATIO = 50


class Axis(NamedTuple):
    position: Callable[[float], float]  # from 0 to 100 along the axis
    ticks: list[tuple[float, str]]  # position and label
    is_log: bool = False


def step_axis(steps: list[int]) -> Axis:
    """Whole numbers, from the first step to the last."""
    low, high = min(steps, default=0), max(steps, default=1)
    if low == high:
        return Axis(lambda _: 50.0, [(50.0, f"{low:,}")])
    position = _between(low, high)
    stride = int(_round_up(max((high - low) / _TICKS, 1)))
    round_steps = range(low - low % stride, high + 1, stride)
    ticks = [low, *(step for step in round_steps if step - low >= stride / 2)]
    return Axis(position, [(position(tick), f"{tick:,}") for tick in ticks])


def value_axis(values: list[float]) -> Axis:
    """Logarithmic when a linear axis would press a quarter of the values flat against zero."""
    sizes = sorted(abs(value) for value in values if value)
    if not sizes:
        return _linear(0, 1)
    is_extreme = not 1e-100 < sizes[-1] < 1e100  # where linear arithmetic may overflow
    if is_extreme or sizes[-1] >= _LOG_RATIO * sizes[len(sizes) // 4]:
        return _logarithmic(min(values), max(values), sizes[0], sizes[-1])
    return _linear(min(values), max(values))


def _linear(low: float, high: float) -> Axis:
    if high - low <= abs(high) * 1e-5:
        low, high = low - abs(low) / 10, high + abs(high) / 10
    stride = _round_up((high - low) / _TICKS)
    counts = range(math.floor(low / stride), math.ceil(high / stride) + 1)
    ticks = [count * stride for count in counts]
    position = _between(ticks[0], ticks[-1])
    return Axis(position, [(position(tick), format_number(tick, 7)) for tick in ticks])


def _logarithmic(low: float, high: float, smallest: float, largest: float) -> Axis:
    """Powers of ten. Zero sits one tick below the smallest, and negatives mirror about it."""
    decades = math.log10(largest) - math.log10(smallest)
    sides = 2 if low < 0 < high else 1
    stride = int(_round_up(max(sides * decades / (_TICKS + 2), 1)))
    zero_exponent = (math.floor(math.log10(smallest) / stride) - 1) * stride

    def level(value: float) -> float:
        if not value:
            return 0
        return math.copysign((math.log10(abs(value)) - zero_exponent) / stride, value)

    def label(tick: int) -> str:
        if not tick:
            return "0"
        exponent = zero_exponent + abs(tick) * stride
        power = f"{10.0**exponent:g}" if abs(exponent) <= 3 else f"1e{exponent}"
        return power if tick > 0 else f"-{power}"

    first = math.floor(level(low))
    last = max(math.ceil(level(high)), first + 1)
    place = _between(first, last)
    ticks = [(place(tick), label(tick)) for tick in range(first, last + 1)]
    return Axis(lambda value: place(level(value)), ticks, is_log=True)


def _between(low: float, high: float) -> Callable[[float], float]:
    return lambda value: (value - low) / (high - low) * 100


def _round_up(stride: float) -> float:
    """The next of 1, 2 and 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(stride))
    return next((factor * power for factor in (1, 2, 5) if factor * power >= stride), 10 * power)
