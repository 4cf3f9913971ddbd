"""What a chart of runs has to show: which steps matter, and why a run is wrong."""

import math

from msgspec.structs import replace

from grader.core.record import Curves, Series
from grader.core.wording.report import Chart
from grader.report.text import format_pair

_FEWEST_STEPS = 20
_ZOOM_RATIO = 4  # a chart is cut only if that makes its start at least this much wider
_CEILING_RATIO = 100  # higher above the reference, a run would press it flat


def values(series: Series) -> list[tuple[int, float | None]]:
    """Each step with its value, or with None if that is not finite."""
    return [
        (step, value if value is not None and math.isfinite(value) else None)
        for step, value in zip(series.x, series.y, strict=False)
    ]


def first_gap(series: Series) -> int | None:
    return next((step for step, value in values(series) if value is None), None)


def blow_up(series: Series, limit: float = math.inf) -> int | None:
    """The step from which a run is never again a finite number within `limit`."""
    start = None
    for step, value in reversed(values(series)):
        if value is not None and abs(value) <= limit:
            break
        start = step
    return start


def last_step(curves: Curves) -> int:
    return max((step for series in curves.series for step in series.x), default=0)


def zoomed(curves: Curves) -> Curves:
    """Only the start of a long chart, if that is where the run goes wrong."""
    last = last_step(curves)
    limit = ceiling(curves)
    blow_ups = [blow_up(series, limit) for series in curves.series if not series.is_reference]
    events = [curves.parts_at, *(blow_ups if all(blow_ups) else ())]
    ends = [max(2 * step, _FEWEST_STEPS) for step in events if step]
    early_ends = [end for end in ends if end * _ZOOM_RATIO <= last]
    if not early_ends:
        return curves
    wanted = max(*early_ends, curves.parts_at or 0)
    # A long run is kept thinned out, so end on a step that it has.
    steps = [step for series in curves.series for step in series.x if step >= wanted]
    end = min(steps, default=last)
    cut = []
    for series in curves.series:
        count = sum(step <= end for step in series.x)
        cut.append(replace(series, x=series.x[:count], y=series.y[:count]))
    return replace(curves, series=cut)


def ceiling(curves: Curves) -> float:
    """The size from which a value is off the chart."""
    references = [series for series in curves.series if series.is_reference]
    sizes = [abs(value) for series in references for _, value in values(series) if value]
    return _CEILING_RATIO * max(sizes, default=math.inf)


def run_and_reference(curves: Curves) -> tuple[Series, Series] | None:
    runs = [series for series in curves.series if not series.is_reference]
    references = [series for series in curves.series if series.is_reference]
    if len(runs) == len(references) == 1:
        return runs[0], references[0]
    return None


def caption(curves: Curves) -> str:
    """Where the run goes wrong and what follows. Empty if the chart shows nothing wrong."""
    step, number = curves.x_label, curves.parts_at
    pair = run_and_reference(curves)
    sentences = []
    if number is not None and pair:
        sentences = _compared(curves, number, *pair)
    elif number is not None:
        sentences = [Chart.LEAVES(step=step, number=number)]
    elif len(curves.series) == 1 and (start := blow_up(curves.series[0])):
        sentences = [Chart.BLOWS_UP(step=step, number=start)]
    return " ".join(sentences)


def _compared(curves: Curves, number: int, run: Series, reference: Series) -> list[str]:
    step = curves.x_label
    actual, expected = dict(values(run)), dict(values(reference))
    if number not in actual or number not in expected:
        ends = {"actual": max(actual, default=0), "expected": max(expected, default=0)}
        return [Chart.OTHER_LENGTH(step=step, **ends)]
    yours, theirs = format_pair(actual[number], expected[number])
    leaves = Chart.LEAVES_WITH(step=step, number=number, actual=yours, expected=theirs)
    if start := blow_up(run):
        blows_up = Chart.BLOWS_UP(step=step, number=start)
        return [blows_up] if start == number else [leaves, blows_up]
    final, right_final = actual[max(actual)], expected[max(expected)]
    if final is not None and abs(final) > ceiling(curves):
        return [leaves, Chart.OFF_THE_CHART()]
    if final is not None and right_final is not None and final < right_final:
        return [leaves, Chart.ENDS_LOWER()]
    return [leaves, Chart.SHOULD_FOLLOW()]
