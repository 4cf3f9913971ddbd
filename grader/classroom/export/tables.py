"""results.jsonl and grades.csv."""

import codecs
import csv
import io
import re
from collections.abc import Iterator

import msgspec

from grader.classroom.gradebook.attention import concerns
from grader.classroom.gradebook.ledger import Ledger
from grader.core.codec import to_worded_json
from grader.report.text import format_points, printable

# Also after a semicolon or a tab, where a spreadsheet set to another separator starts a cell.
_FORMULA = re.compile(r"""(^|[;\t\n])(?=[\s"]*[-=+@＝＋－＠])""")


def result_lines(ledger: Ledger) -> Iterator[bytes]:
    for standing in ledger.standings():
        student = standing.student
        for grade in standing.grades:
            line = {
                "student": student.id,
                "name": student.name,
                **msgspec.structs.asdict(ledger.record(student, grade)),
                "final_score": grade.final_score,
                "submitted": student.slots[grade.exercise].submitted,
                "timing": grade.timing,
                "days_late": grade.days_late,
                "late_penalty": grade.late_penalty,
                "adjustment": grade.adjustment,
            }
            # Python's splitlines, for one, would break a line at these.
            yield (re.sub(rb"\xc2\x85|\xe2\x80[\xa8\xa9]", _escape, to_worded_json(line)) + b"\n")


def _escape(found: re.Match[bytes]) -> bytes:
    return b"\\u%04x" % ord(found[0].decode())


def grades_csv(ledger: Ledger) -> Iterator[bytes]:
    exercises = list(ledger.batch.exercises)
    details = [f"{e} {what}" for e in exercises for what in ("raw", "late penalty", "status")]
    yield codecs.BOM_UTF8  # without it Excel does not read UTF-8
    yield _line(
        ["student", "name", *exercises, "total", "out of", *details, "attention", "comment"]
    )
    for standing in ledger.standings():
        student, grades = standing.student, standing.grades
        cells: list[str | float | None] = [student.id, student.name]
        cells += [*(grade.final_score for grade in grades), standing.total, standing.max_total]
        for grade in grades:
            status = f"{grade.status}, adjusted" if grade.is_manual else grade.status
            cells += [grade.raw_score, grade.late_penalty, status]
        flags = dict.fromkeys(concern for grade in grades for concern in concerns(student, grade))
        comments = (grade.adjustment.comment for grade in grades if grade.adjustment)
        yield _line([*cells, ", ".join(flags), " ".join(filter(None, comments))])


def _line(cells: list[str | float | None] | list[str]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(
        _FORMULA.sub(r"\1'", printable(cell))
        if isinstance(cell, str)
        else None
        if cell is None
        else format_points(cell)
        for cell in cells
    )
    return text.getvalue().encode()
