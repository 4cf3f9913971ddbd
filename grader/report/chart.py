"""Lay out a Curves figure. Positions are percentages, so lines stretch and text does not."""

import math
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, TypeGuard

from grader.core.record import Curves, Series
from grader.report.axis import Axis, step_axis, value_axis
from grader.report.text import format_number, format_pair

_COLUMNS = 250  # a longer run keeps the lowest and highest point of each column
_MARKERS_PER_LINE = 5

Point = tuple[float, float]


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
    caption: str


class Chart(NamedTuple):
    x: Axis
    y: Axis
    lines: list[Line]
    parting: Parting | None


def lay_out(curves: Curves) -> Chart:
    steps = [step for series in curves.series for step in series.x]
    x = step_axis(steps if curves.parts_at is None else [*steps, curves.parts_at])
    y = value_axis([v for series in curves.series for v in series.y if _is_finite(v)])
    runs = [series for series in curves.series if not series.is_reference]
    references = [series for series in curves.series if series.is_reference]
    lines = []
    for group in (runs, references):
        for index, series in enumerate(group):
            pieces = _pieces(series, x, y)
            gap = next((step for step, value in _values(series) if value is None), None)
            lines.append(
                Line(
                    label=series.label,
                    is_reference=series.is_reference,
                    style=None if series.is_reference and len(group) == 1 else index,
                    path="".join(map(_path, pieces)),
                    markers=_markers(pieces, index, 1 if series.is_reference else len(group)),
                    breaks_at=None if gap is None else x.position(gap),
                    remark=_remark(series, gap, curves.x_label),
                )
            )
    return Chart(x, y, lines, _parting(curves, runs, references, x, y))


def _values(series: Series) -> list[tuple[int, float | None]]:
    return [
        (step, value if _is_finite(value) else None)
        for step, value in zip(series.x, series.y, strict=False)
    ]


def _is_finite(value: float | None) -> TypeGuard[float]:
    return value is not None and math.isfinite(value)


def _pieces(series: Series, x: Axis, y: Axis) -> list[list[Point]]:
    """The unbroken stretches of a run, thinned without losing a spike."""
    pieces = []
    size = max(len(series.x) // _COLUMNS, 1)
    for _, stretch in groupby(_values(series), key=lambda point: point[1] is None):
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


def _remark(series: Series, gap: int | None, x_label: str) -> str:
    if gap is not None:
        return f"not finite at {x_label} {gap:,}"
    return f"ends at {format_number(series.y[-1], 3)}" if series.y else "no values"


def _parting(
    curves: Curves, runs: list[Series], references: list[Series], x: Axis, y: Axis
) -> Parting | None:
    step = curves.parts_at
    if step is None:
        return None
    caption = f"Your run leaves the reference at {curves.x_label} {step:,}"
    top = None
    if len(runs) == len(references) == 1:
        actual, expected = dict(_values(runs[0])), dict(_values(references[0]))
        if (value := actual.get(step)) is not None:
            top = 100 - y.position(value)
        if step in actual and step in expected:
            caption += ": {} where the reference has {}".format(*format_pair(value, expected[step]))
    return Parting(x.position(step), top, caption + ".")
