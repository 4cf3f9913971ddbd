"""The record as a web page, or as a part of one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from markupsafe import Markup

from grader.core.record import CheckResult, Curves, Figure, Location, Record, Source
from grader.report import excerpt, summary
from grader.report.chart import Layout, lay_out
from grader.report.excerpt import CodeLine
from grader.report.gradient_table import GradientTable, tabulate
from grader.report.listing import Code, highlight, list_code
from grader.report.pages import render_page
from grader.report.problems import Problem, problems_of
from grader.report.summary import NO_DIRECTIONS, Directions

_CONTEXT = 2


@dataclass(frozen=True)
class ReportView:
    """What the macros of report_body.html need to know about a record."""

    record: Record
    prefix: str
    directions: Directions

    @cached_property
    def problems(self) -> list[Problem]:
        return problems_of(self.record)

    @cached_property
    def remarks(self) -> dict[tuple[str, int], list[tuple[str, str]]]:
        """For each marked line of the listing, what is said under it and where that links to."""
        remarks: dict[tuple[str, int], list[tuple[str, str]]] = {}
        for number, problem in enumerate(self.problems, 1):
            if place := problem.place:
                remark = (_name_of(problem), self.problem_anchor(number))
                remarks.setdefault((place.source, place.line), []).append(remark)
        return remarks

    @cached_property
    def code(self) -> Code:
        places = [problem.place for problem in self.problems if problem.place]
        return list_code(self.record.sources, places)

    def problem_anchor(self, number: int) -> str:
        return f"{self.prefix}fault" if number == 1 else f"{self.prefix}fault-{number}"

    def line_anchor(self, location: Location) -> str:
        anchor = self.code.anchors.get((location.source, location.line))
        return self.prefix + anchor if anchor else ""

    def checks(self, *statuses: str) -> list[CheckResult]:
        return [check for check in self.record.checks if check.status in statuses]

    def printing_checks(self) -> list[CheckResult]:
        """The passed checks in which the code printed, each text once."""
        by_text: dict[str, CheckResult] = {}
        for check in self.checks("passed"):
            if check.output.strip():
                by_text.setdefault(check.output, check)
        return list(by_text.values())

    @cached_property
    def showpiece(self) -> Curves | None:
        """With nothing to mend, the page leads with the chart that has the most runs."""
        figures = [figure for check in self.checks("passed") for figure in check.figures]
        charts = [figure for figure in reversed(figures) if isinstance(figure, Curves)]
        if self.problems or not charts:
            return None
        return max(charts, key=lambda chart: len(chart.series))

    def other_figures(self, check: CheckResult) -> list[Figure]:
        """Those that the top of the page does not show."""
        drawn = [self.showpiece, *(problem.figure for problem in self.problems)]
        return [figure for figure in check.figures if figure not in drawn]

    def notes(self, *, routine: bool) -> list[str]:
        return [note for note in self.record.notes if summary.is_routine(note) == routine]

    def excerpt(self, location: Location) -> list[CodeLine]:
        return excerpt.around(location, self.record.sources, _CONTEXT)

    def fix(self, problem: Problem) -> list[CodeLine]:
        return excerpt.changed_by(problem.finding, self.record.sources) if problem.finding else []

    @staticmethod
    def coloured(lines: Sequence[CodeLine]) -> list[tuple[CodeLine, Markup]]:
        # Line by line, since an excerpt may start inside a string.
        return [(line, highlight((line.text,))[0]) for line in lines]

    @staticmethod
    def laid_out(figure: Figure) -> Layout | GradientTable:
        return lay_out(figure) if isinstance(figure, Curves) else tabulate(figure)


def view_of(record: Record, prefix: str = "", directions: Directions = NO_DIRECTIONS) -> ReportView:
    """`prefix` starts every anchor, which keeps apart the reports on one page."""
    return ReportView(record, prefix, directions)


def render_report(record: Record, directions: Directions = NO_DIRECTIONS) -> str:
    """One self-contained page."""
    return render_page("report.html", view=view_of(record, directions=directions))


def warm_up() -> None:
    """Compile the templates and the lexer now, for a caller that has time to spare."""
    sources = [Source("", "pass")]
    render_report(
        Record(exercise="", title="", status="graded", score=0, max_score=0, sources=sources)
    )


def _name_of(problem: Problem) -> str:
    if problem.mistake:
        return problem.mistake.id
    if problem.finding:
        return problem.finding.message
    return problem.checks[0].title
