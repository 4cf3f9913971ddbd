"""The class report: one self-contained web page."""

import base64
import hashlib
from importlib.resources import files
from statistics import mean, median
from urllib.parse import quote

from markupsafe import Markup

from grader.classroom.gradebook.attention import CONCERNS, concerns, overview_of
from grader.classroom.gradebook.ledger import Ledger
from grader.classroom.gradebook.model import Student
from grader.classroom.pages.class_findings import Findings, histogram
from grader.classroom.pages.class_text import counted
from grader.report.pages import render_page


def render_class_report(ledger: Ledger, staff_folder: str) -> str:
    overview = overview_of(ledger)
    findings = {exercise: Findings() for exercise in ledger.batch.exercises}
    causes: dict[str, dict[str, list[str]]] = {concern: {} for concern in overview.attention}
    remarks = {}
    for standing in ledger.standings():
        student, words = standing.student, []
        for grade in standing.grades:
            record = ledger.record(student, grade)
            findings[grade.exercise].add(student, record)
            for concern in concerns(student, grade):
                # The last line of a traceback names the fault.
                lines = record.message.strip().splitlines() if concern == record.status else []
                cause = lines[-1 if concern == "ungraded" else 0][:300] if lines else ""
                cause = "" if cause == CONCERNS[concern] else cause
                if cause or len(findings) > 1:
                    told = f"{grade.exercise}: {cause}" if cause and len(findings) > 1 else cause
                    causes[concern].setdefault(student.id, []).append(told or grade.exercise)
                words.append(concern)
            words += ["late"] * bool(grade.days_late) + ["adjusted"] * grade.is_manual
            words += [mistake.id for mistake in record.mistakes]
        remarks[student.id] = ", ".join(dict.fromkeys(words))

    def page_of(student: Student) -> str:
        return f"{staff_folder}/{quote(student.page)}"

    script = (files("grader.report") / "templates" / "class.js").read_text(encoding="utf-8")
    return render_page(
        "class.html",
        ledger=ledger,
        overview=overview,
        findings=findings,
        causes=causes,
        remarks=remarks,
        moves=ledger.book.last_moves(),
        students={student.id: student for student in ledger.students},
        explanations=CONCERNS,
        page_of=page_of,
        counted=counted,
        histogram=histogram,
        mean=mean,
        median=median,
        script=Markup(script),
        # Other pages run no script at all. This one runs its own and no other.
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
