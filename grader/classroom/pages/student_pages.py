"""One student's pages, over all exercises: the feedback for them, and the staff's full view."""

import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup, escape
from msgspec.structs import replace

from grader.classroom.gradebook.grades import Grade, Standing
from grader.classroom.gradebook.ledger import Ledger
from grader.classroom.gradebook.store import round_seed
from grader.classroom.pages.grade_text import explain_grade, grade_line, local_time
from grader.classroom.pages.rendering import render
from grader.core.errors import Unreadable
from grader.core.phrase import NO_MESSAGE, Message
from grader.core.record import Record, Source
from grader.core.source.paths import is_code
from grader.core.student_view import Feedback, for_student
from grader.intake.imports import code_text
from grader.report.html import view_of
from grader.report.text import shorten

_MAX_FILES_SHOWN = 10


class Section(NamedTuple):
    grade: Grade
    record: Record
    report: Markup
    explanation: list[Message]


def render_student_pages(
    ledger: Ledger, standing: Standing, levels: Mapping[str, Feedback]
) -> tuple[str, str]:
    """The feedback, and the staff's view."""
    zone = ledger.rules.zone
    own, full = [], []
    for grade in standing.grades:
        record = _record(ledger, grade)
        explanation = explain_grade(grade, ledger.rules)
        shown = _for_student(record, levels[grade.exercise])
        report = _report(shown)
        own.append(Section(grade, shown, report, explanation))
        if _has_secrets(record, shown):
            report = _report(record)
        full.append(Section(grade, record, report, explanation))
    common = {"course": ledger.course.manifest.title, "standing": standing, "style": _style()}
    feedback = render("feedback.html", sections=own, **common)
    staff = render(
        "staff.html",
        sections=full,
        time=lambda moment: local_time(moment, zone),
        seed_of=lambda attempt: round_seed(ledger.book.seed(), attempt.round),
        unlisted_code=lambda section: _unlisted_code(ledger, section.grade, full),
        **common,
    )
    for path in _private_paths(ledger.course.root, ledger.book.folder.absolute()):
        feedback = feedback.replace(str(escape(path)), "…")
    return feedback, staff


def feedback_text(ledger: Ledger, standing: Standing, levels: Mapping[str, Feedback]) -> str:
    """The feedback where a web page will not do."""
    from grader.report.terminal import as_text

    parts = [f"{ledger.course.manifest.title}: {standing.student.label}"]
    for grade in standing.grades:
        record = _for_student(_record(ledger, grade), levels[grade.exercise])
        parts.append("\n".join([grade_line(grade), *explain_grade(grade, ledger.rules)]))
        parts.append(as_text(record).rstrip())
    text = "\n\n".join(parts)
    for path in _private_paths(ledger.course.root, ledger.book.folder.absolute()):
        text = text.replace(path, "…")
    return text


def _record(ledger: Ledger, grade: Grade) -> Record:
    """Without the holds that a person has settled."""
    record = ledger.record(grade)
    causes = {(doubt.cause, doubt.subject) for doubt in grade.doubts}
    return replace(record, holds=[h for h in record.holds if (h.cause, h.subject) in causes])


def _for_student(record: Record, level: Feedback) -> Record:
    shown = for_student(record, level)
    # Why the grader failed is the staff's business, and may quote a hidden check.
    return replace(shown, message=NO_MESSAGE) if record.status == "ungraded" else shown


@cache
def _style() -> Markup:
    return Markup("\n".join(map(render, ("report.css", "figures.css", "student.css"))))


def _report(record: Record) -> Markup:
    view = view_of(record, prefix=f"{record.exercise}-")
    return Markup(render("exercise_report.html", view=view))


def _has_secrets(record: Record, shown: Record) -> bool:
    """If not, the staff see the student's report, which halves the cost of most pages."""
    fails_unseen = any(check.hidden and check.status != "passed" for check in record.checks)
    return fails_unseen or (record.message, record.findings) != (shown.message, shown.findings)


@cache
def _private_paths(course: Path, out: Path) -> list[str]:
    """Longest first. An ImportError, for one, names the folder that a library is installed in."""
    paths = [course, out.resolve(), Path(sys.prefix), Path(sys.base_prefix)]
    return [str(path) for path in sorted(paths, reverse=True) if len(path.parts) > 2]


def _unlisted_code(ledger: Ledger, grade: Grade, sections: list[Section]) -> list[Source]:
    """For a held grade, the hand-in's code that no report on the page shows."""
    attempt = grade.counted.attempt
    if not (grade.doubts and attempt.hand_in and attempt.is_stored):
        return []
    hand_in = ledger.book.hand_in(attempt.hand_in)
    listed = {section.record.submission for section in sections if section.record.sources}
    paths = [path for path in hand_in.files if is_code(path) and path not in listed]
    sources = []
    for path in paths[:_MAX_FILES_SHOWN]:
        try:
            text = code_text(path, ledger.book.content(hand_in.files[path]))
        except Unreadable as error:
            text = str(error)
        sources.append(Source(path, shorten(text, 600, 60_000)))
    return sources
