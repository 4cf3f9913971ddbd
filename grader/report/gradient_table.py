"""Lay out a Gradients figure: a row an entry."""

import math
from typing import NamedTuple

from grader.core.record import Gradients
from grader.core.wording.report import Chart
from grader.report.text import format_number, format_pair


class Entry(NamedTuple):
    place: str
    expected: str
    actual: str
    differs: bool
    ratio: str  # a constant one gives away a missing factor or sign


class GradientTable(NamedTuple):
    entries: list[Entry]
    caption: str


def tabulate(figure: Gradients) -> GradientTable:
    entries = []
    rows = zip(figure.expected, figure.actual, figure.differs, strict=False)
    for offset, (expected, actual, differs) in enumerate(rows):
        texts = (format_number(expected), format_number(actual))
        if differs:
            texts = format_pair(expected, actual)
        ratio = format_number(actual / expected, 3) if differs and expected and actual else ""
        entries.append(Entry(_index(offset, figure.shape), *texts, differs, ratio))
    shown, size = len(entries), math.prod(figure.shape)
    count = sum(entry.differs for entry in entries)
    caption = Chart.FIRST_ENTRIES if shown < size else Chart.ALL_ENTRIES
    return GradientTable(entries, caption(shape=str(tuple(figure.shape)), count=count, shown=shown))


def _index(offset: int, shape: list[int]) -> str:
    index: list[int] = []
    for size in reversed(shape):
        offset, position = divmod(offset, size)
        index.insert(0, position)
    return str(index)
