"""The record as one self-contained web page."""

from typing import NamedTuple

from grader.core.record import CheckResult, Curves, Record, Source
from grader.report import summary
from grader.report.chart import lay_out
from grader.report.gradient_table import tabulate
from grader.report.listing import list_code
from grader.report.pages import render_page


class _Failure(NamedTuple):
    anchor: str
    check: CheckResult
    is_folded: bool


def render_report(record: Record) -> str:
    mistakes = summary.distinct_mistakes(record)
    failures = _failures(record)
    remarks = [(m.location, f"#mistake-{n}", m.id) for n, m in enumerate(mistakes, 1)]
    remarks += [(f.check.location, f"#{f.anchor}", f.check.title) for f in failures]
    links: dict[tuple[str, int], dict[str, str]] = {}
    for location, target, label in remarks:
        if location:
            links.setdefault((location.source, location.line), {}).setdefault(label, target)
    return render_page(
        "report.html",
        record=record,
        mistakes=mistakes,
        mistake_numbers={mistake.id: n for n, mistake in enumerate(mistakes, 1)},
        failures=failures,
        code=list_code(record.sources, (location for location, _, _ in remarks if location)),
        links=links,
        summary=summary,
        lay_out=lay_out,
        tabulate=tabulate,
        is_curves=lambda figure: isinstance(figure, Curves),
    )


def warm_up() -> None:
    """Compile the templates and the lexer now, for a caller that has time to spare."""
    sources = [Source("", "pass")]
    render_report(
        Record(exercise="", title="", status="graded", score=0, max_score=0, sources=sources)
    )


def _failures(record: Record) -> list[_Failure]:
    """A failure that repeats an earlier one is folded, unless it brings a new figure."""
    failures = []
    drawn: set[str] = set()
    for number, (check, is_repeat) in enumerate(summary.mark_repeats(record.checks), 1):
        if check.status in summary.FAILURES:
            titles = {figure.title for figure in check.figures}
            failures.append(_Failure(f"check-{number}", check, is_repeat and titles <= drawn))
            drawn |= titles
    return failures
