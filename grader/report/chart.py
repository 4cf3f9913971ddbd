"""Lay out a Curves figure. Positions are percentages, so lines stretch and text does not."""

import math
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from grader.core.record import Curves, Series
from grader.core.wording.report import Chart
from grader.report import chart_story as story
from grader.report.axis import Axis, step_axis, value_axis
from grader.report.text import format_number

_COLUMNS = 250  # a longer run keeps the lowest and highest point of each column
_MARKERS_PER_LINE = 5

Point = tuple[float, float]
Values = list[tuple[int, float | None]]


class Line(NamedTuple):
    label: str
    is_reference: bool
    style: int | None  # picks colour, dash and marker; None for the only reference
    path: str
    markers: list[Point]
    breaks_at: float | None  # the position of the first value that is not finite
    remark: str


class Parting(NamedTuple):
    x: float
    y: float | None


class Layout(NamedTuple):
    x: Axis
    y: Axis
    x_label: str
    y_label: str
    lines: list[Line]
    parting: Parting | None
    caption: str


def lay_out(curves: Curves) -> Layout:
    shown = story.zoomed(curves)
    ceiling = story.ceiling(shown)
    drawn = [_below(ceiling, story.values(series)) for series in shown.series]
    steps = [step for series in shown.series for step in series.x]
    x = step_axis(steps if curves.parts_at is None else [*steps, curves.parts_at])
    y = value_axis([value for values in drawn for _, value in values if value is not None])
    lines = []
    for is_reference in (False, True):
        group = [n for n, series in enumerate(curves.series) if series.is_reference == is_reference]
        for index, number in enumerate(group):
            pieces = _pieces(drawn[number], x, y)
            gap = story.first_gap(shown.series[number])
            lines.append(
                Line(
                    label=curves.series[number].label,
                    is_reference=is_reference,
                    style=None if is_reference and len(group) == 1 else index,
                    path="".join(map(_path, pieces)),
                    markers=_markers(pieces, index, 1 if is_reference else len(group)),
                    breaks_at=None if gap is None else x.position(gap),
                    remark=_remark(curves.series[number], curves.x_label),
                )
            )
    x_label, y_label = curves.x_label, curves.y_label
    if story.last_step(shown) < story.last_step(curves):
        x_label = Chart.FIRST_STEPS(step=x_label, shown=max(steps), last=story.last_step(curves))
    if y.is_log:
        y_label = Chart.LOG_SCALE(what=y_label)
    parting = _parting(shown, ceiling, x, y)
    return Layout(x, y, x_label, y_label, lines, parting, story.caption(curves))


def _below(ceiling: float, values: Values) -> Values:
    """A run that passes the ceiling is drawn up to it, and not again until it comes back."""
    kept: Values = []
    was_above = False
    for step, value in values:
        is_above = value is not None and abs(value) > ceiling
        if is_above and value is not None:
            value = None if was_above else math.copysign(ceiling, value)
        kept.append((step, value))
        was_above = is_above
    return kept


def _pieces(values: Values, x: Axis, y: Axis) -> list[list[Point]]:
    """The unbroken stretches of a run, thinned without losing a spike."""
    pieces = []
    size = max(len(values) // _COLUMNS, 1)
    for _, stretch in groupby(values, key=lambda point: point[1] is None):
        points = [(step, value) for step, value in stretch if value is not None]
        if not points:
            continue
        if size > 2:
            columns = [points[start : start + size] for start in range(0, len(points), size)]
            extremes = (pick(c, key=itemgetter(1)) for c in columns for pick in (min, max))
            points = sorted({points[0], *extremes, points[-1]})
        pieces.append([(x.position(step), 100 - y.position(value)) for step, value in points])
    return pieces


def _path(piece: list[Point]) -> str:
    return "M" + " ".join(f"{left:.2f},{top:.2f}" for left, top in piece)


def _markers(pieces: list[list[Point]], index: int, peers: int) -> list[Point]:
    """Points that no line shows; and among several runs a few more, staggered, to tell which."""
    markers = [piece[0] for piece in pieces if len(piece) == 1][:_COLUMNS]
    points = [point for piece in pieces for point in piece]
    if peers > 1 and points:
        offset = (index + 0.5) / peers
        shares = ((n + offset) / _MARKERS_PER_LINE for n in range(_MARKERS_PER_LINE))
        markers += [points[int(share * len(points))] for share in shares]
    return markers


def _remark(series: Series, x_label: str) -> str:
    gap = story.first_gap(series)
    if gap is not None:
        return Chart.NOT_FINITE_AT(step=x_label, number=gap)
    if not series.y:
        return Chart.NO_VALUES()
    return Chart.ENDS_AT(value=format_number(series.y[-1], 3))


def _parting(curves: Curves, ceiling: float, x: Axis, y: Axis) -> Parting | None:
    if curves.parts_at is None:
        return None
    pair = story.run_and_reference(curves)
    value = dict(story.values(pair[0])).get(curves.parts_at) if pair else None
    if value is None or abs(value) > ceiling:
        return Parting(x.position(curves.parts_at), None)
    return Parting(x.position(curves.parts_at), 100 - y.position(value))
