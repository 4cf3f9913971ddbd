"""results.jsonl and grades.csv."""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Sequence

import msgspec

from grader.classroom.gradebook.attention import concerns
from grader.classroom.gradebook.events import Entry
from grader.classroom.gradebook.grades import Grade
from grader.classroom.gradebook.ledger import Ledger
from grader.classroom.gradebook.store import round_seed
from grader.core.codec import to_worded_json
from grader.report.text import format_points, printable

# Also after a semicolon or a tab, where a spreadsheet set to another separator starts a cell.
_FORMULA = re.compile(r"""(^|[;\t\n])(?=[\s"]*[-=+@＝＋－＠])""")
_OTHER_HEADINGS = ("student", "name", "total", "attention", "comment")  # an id can be any of these


def result_lines(ledger: Ledger) -> Iterator[bytes]:
    seed = ledger.book.seed()
    for standing in ledger.standings():
        student = standing.student
        for grade in standing.grades:
            counted = grade.counted
            line = {
                "student": student.id,
                "name": student.name,
                **msgspec.structs.asdict(ledger.record(grade)),
                "final_score": grade.final_score,
                "held": " ".join(dict.fromkeys(doubt.message for doubt in grade.doubts)) or None,
                "submitted": counted.attempt.submitted,
                "timing": counted.timing,
                "days_late": counted.days_late,
                "late_penalty": grade.late_penalty,
                "blocked_points": counted.blocked_points,
                "carried_forward": 0.0 if grade.is_manual else counted.carried,
                "adjustment": _adjustment(grade),
                "moves": [_move(move) for move in grade.moves],
                # As text, since many readers of JSON round so large a number.
                "seed": str(round_seed(seed, counted.attempt.round)),
            }
            # Python's splitlines, for one, would break a line at these.
            yield (re.sub(rb"\xc2\x85|\xe2\x80[\xa8\xa9]", _escape, to_worded_json(line)) + b"\n")


def _adjustment(grade: Grade) -> dict[str, object] | None:
    if not grade.adjustment:
        return None
    fields = ("score", "comment", "reason", "raw_score", "made")
    return {name: getattr(grade.adjustment, name) for name in fields}


def _move(move: Entry) -> dict[str, object]:
    return {"from": move.shown_before, "to": move.shown, "causes": move.causes, "made": move.made}


def _escape(found: re.Match[bytes]) -> bytes:
    return b"\\u%04x" % ord(found[0].decode())


def grades_csv(ledger: Ledger) -> Iterator[bytes]:
    exercises = list(ledger.batch.exercises)
    details = [f"{e} {what}" for e in exercises for what in ("raw", "late penalty", "status")]
    yield codecs.BOM_UTF8  # without it Excel does not read UTF-8
    scores = [f"{e} score" if e in _OTHER_HEADINGS else e for e in exercises]
    yield _line(["student", "name", *scores, "total", "out of", *details, "attention", "comment"])
    for standing in ledger.standings():
        student, grades = standing.student, standing.grades
        cells: list[str | float | None] = [student.id, student.name]
        cells += [*(grade.final_score for grade in grades), standing.total, standing.max_total]
        flags = []
        for grade in grades:
            cells += [grade.raw_score, grade.late_penalty, _status(grade)]
            flags += [f"held: {doubt.name}" for doubt in grade.doubts]
            flags += concerns(student, grade)
        yield _line([*cells, ", ".join(dict.fromkeys(flags)), _comments(grades)])


def _status(grade: Grade) -> str:
    if grade.doubts:
        return "held"
    return f"{grade.status}, adjusted" if grade.is_manual else grade.status


def _comments(grades: list[Grade]) -> str:
    comments = {g.exercise: g.adjustment.comment for g in grades if g.adjustment}
    comments = {exercise: text for exercise, text in comments.items() if text}
    if len(comments) == 1:
        return next(iter(comments.values()))
    return " | ".join(f"{exercise}: {text}" for exercise, text in comments.items())


def _line(cells: Sequence[str | float | None]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(map(_cell, cells))
    return text.getvalue().encode()


def _cell(value: str | float | None) -> str:
    if isinstance(value, str):
        return _FORMULA.sub(r"\1'", printable(value))
    return "" if value is None else format_points(value)
