"""One student's page, over all exercises: the feedback for them, and the staff's full view."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from markupsafe import Markup, escape
from msgspec.structs import replace

from grader.classroom.gradebook.ledger import Standing
from grader.core.record import Record
from grader.core.student_view import for_student
from grader.report.html import render_report
from grader.report.pages import render_page

# Only a real tag has a bare "<" before it, since text is escaped.
_ANCHOR = re.compile(r'(<\w[^<>]*? (?:id="|href="#))')


def render_student_pages(
    course: str, standing: Standing, records: Sequence[Record], private_paths: Iterable[Path]
) -> tuple[str, str]:
    """The feedback, and the staff's view."""
    # Why the grader failed is the staff's business, and may quote a hidden check.
    shown = [replace(r, message="") if r.status == "ungraded" else for_student(r) for r in records]
    sections = list(map(_section, shown))
    staff_sections = [
        _section(record) if _has_secrets(record) else section
        for record, section in zip(records, sections, strict=True)
    ]
    page = partial(render_page, "student.html", course=course, standing=standing, records=records)
    feedback = page(sections=sections, is_staff=False)
    # An ImportError, for one, names the folder that the library is installed in.
    for path in sorted(private_paths, reverse=True):
        if len(path.parts) > 2:
            feedback = feedback.replace(str(escape(path)), "…")
    return feedback, page(sections=staff_sections, is_staff=True)


def _has_secrets(record: Record) -> bool:
    """If not, the staff see the student's section, which halves the cost of most pages."""
    return record.status == "ungraded" or any(
        c.hidden and c.status != "passed" for c in record.checks
    )


def _section(record: Record) -> Markup:
    """The body of the record's own report, with anchors that no other exercise has."""
    body = render_report(record).partition("<main>")[2].rpartition("</main>")[0]
    return Markup(_ANCHOR.sub(lambda tag: f"{tag[1]}{escape(record.exercise)}-", body))
