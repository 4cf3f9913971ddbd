"""One student's page, over all exercises: the feedback for them, and the staff's full view."""

import re
from collections.abc import Iterable, Sequence

from markupsafe import Markup, escape
from msgspec.structs import replace

from grader.gradebook.ledger import Standing
from grader.report.html import render_report
from grader.report.pages import render_page
from grader.result.record import Record
from grader.result.student_view import for_student

# Only a real tag has a bare "<" before it, since text is escaped.
_ANCHOR = re.compile(r'(<\w[^<>]*? (?:id="|href="#))')


def render_feedback(
    course: str, standing: Standing, records: Sequence[Record], private_paths: Iterable[str]
) -> str:
    # Why the grader failed is the staff's business, and may quote a hidden check.
    shown = [replace(r, message="") if r.status == "ungraded" else for_student(r) for r in records]
    page = _render(course, standing, shown, is_staff=False)
    # An ImportError, for one, names the folder that the library is installed in.
    for path in sorted(private_paths, key=len, reverse=True):
        if path.count("/") + path.count("\\") > 1:
            page = page.replace(str(escape(path)), "…")
    return page


def render_staff_page(course: str, standing: Standing, records: Sequence[Record]) -> str:
    return _render(course, standing, records, is_staff=True)


def _render(course: str, standing: Standing, records: Sequence[Record], is_staff: bool) -> str:
    return render_page(
        "student.html",
        course=course,
        standing=standing,
        rows=list(zip(standing.grades, records, strict=True)),
        section=_section,
        is_staff=is_staff,
    )


def _section(record: Record) -> Markup:
    """The body of the record's own report, with anchors that no other exercise has."""
    body = render_report(record).partition("<main>")[2].rpartition("</main>")[0]
    return Markup(_ANCHOR.sub(lambda tag: f"{tag[1]}{escape(record.exercise)}-", body))
