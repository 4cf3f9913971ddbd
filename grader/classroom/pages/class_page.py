"""The class report: one self-contained web page."""

import base64
import hashlib
from importlib.resources import files
from itertools import groupby
from statistics import mean, median
from typing import NamedTuple
from urllib.parse import quote

from markupsafe import Markup

from grader.classroom.gradebook.attention import CONCERNS, Case, Overview, concerns
from grader.classroom.gradebook.grades import Standing
from grader.classroom.gradebook.ledger import Ledger
from grader.classroom.gradebook.model import Student
from grader.classroom.pages.class_findings import Findings, histogram
from grader.classroom.pages.class_text import accept_command, counted
from grader.classroom.pages.rendering import render
from grader.core.record import Record


class Row(NamedTuple):
    student: Student
    scores: list[float | None]  # for each exercise, and the total if there are several
    remarks: str


def _row(standing: Standing, records: list[Record]) -> Row:
    words: list[str] = []
    for grade, record in zip(standing.grades, records, strict=True):
        words += concerns(standing.student, grade)
        marks = {"held": grade.doubts, "late": grade.counted.days_late, "adjusted": grade.is_manual}
        words += [word for word, applies in marks.items() if applies]
        words += [mistake.id for mistake in record.mistakes]
    scores = [grade.final_score for grade in standing.grades]
    if len(scores) > 1:
        scores.append(standing.total)
    return Row(standing.student, scores, ", ".join(dict.fromkeys(words)))


def _by_student(cases: list[Case]) -> list[tuple[Student, list[Case]]]:
    return [(student, list(own)) for student, own in groupby(cases, lambda case: case.student)]


def render_class_report(ledger: Ledger, overview: Overview, staff_folder: str) -> str:
    findings = {exercise: Findings() for exercise in ledger.batch.exercises}
    rows = []
    for standing in ledger.standings():
        records = [ledger.record(grade) for grade in standing.grades]
        for record in records:
            findings[record.exercise].add(standing.student, record)
        rows.append(_row(standing, records))
    script = (files(__package__) / "templates" / "class.js").read_text(encoding="utf-8")
    return render(
        "class.html",
        ledger=ledger,
        overview=overview,
        findings=findings,
        by_student=_by_student,
        rows=rows,
        explanations=CONCERNS,
        page_of=lambda student: f"{staff_folder}/{quote(student.page)}",
        accept_command=lambda group: accept_command(group, ledger.book.folder),
        counted=counted,
        histogram=histogram,
        mean=mean,
        median=median,
        script=Markup(script),
        # Other pages run no script at all. This one runs its own and no other.
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
