"""The class report: one self-contained web page."""

import base64
import hashlib
from collections import defaultdict
from importlib.resources import files
from statistics import mean, median
from typing import NamedTuple
from urllib.parse import quote

from markupsafe import Markup

from grader.classroom.gradebook.attention import CONCERNS, Overview, concerns
from grader.classroom.gradebook.grades import Grade, Standing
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


class _Details:
    """What the report takes from the records, gathered one student at a time."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._has_several = len(ledger.batch.exercises) > 1
        self.findings = {exercise: Findings() for exercise in ledger.batch.exercises}
        self.causes: dict[str, dict[str, list[str]]] = defaultdict(dict)  # by concern and student
        self.rows: list[Row] = []

    def add(self, standing: Standing) -> None:
        student, words = standing.student, []
        for grade in standing.grades:
            record = self._ledger.record(grade)
            self.findings[grade.exercise].add(student, record)
            for concern in concerns(student, grade):
                self._add_cause(student, concern, record)
                words.append(concern)
            words += _remarks(grade)
            words += [mistake.id for mistake in record.mistakes]
        scores = [grade.final_score for grade in standing.grades]
        if self._has_several:
            scores.append(standing.total)
        self.rows.append(Row(student, scores, ", ".join(dict.fromkeys(words))))

    def _add_cause(self, student: Student, concern: str, record: Record) -> None:
        parts = [record.exercise] if self._has_several else []
        lines = record.message.strip().splitlines()
        if concern == record.status and lines and record.message != CONCERNS[concern]:
            # The last line of a traceback names the fault.
            parts.append(lines[-1 if concern == "ungraded" else 0][:300])
        if parts:
            self.causes[concern].setdefault(student.id, []).append(": ".join(parts))


def _remarks(grade: Grade) -> list[str]:
    remarks = {"held": grade.doubts, "late": grade.counted.days_late, "adjusted": grade.is_manual}
    return [word for word, applies in remarks.items() if applies]


def render_class_report(ledger: Ledger, overview: Overview, staff_folder: str) -> str:
    details = _Details(ledger)
    for standing in ledger.standings():
        details.add(standing)
    script = (files(__package__) / "templates" / "class.js").read_text(encoding="utf-8")
    return render(
        "class.html",
        ledger=ledger,
        overview=overview,
        findings=details.findings,
        causes=details.causes,
        rows=details.rows,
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
