"""Fills in one column of an instructor's own grade sheet. Every other cell stays as it was."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from grader.classroom.gradebook.ledger import Ledger, Standing, portion
from grader.classroom.gradebook.model import Student
from grader.classroom.gradebook.people import Person, match
from grader.classroom.sheets.roster import people_in
from grader.classroom.sheets.table import Table
from grader.core.errors import UsageError
from grader.report.text import format_points


@dataclass
class Target:
    """A column, and the exercises whose sum goes into it."""

    column: int
    exercises: Collection[str]
    maxima: Sequence[str]  # what the sheet says each row's grade is out of, if anything


@dataclass
class Filling:
    """What became of each student."""

    written: dict[str, int] = field(default_factory=dict)  # how many grades, by what and where
    left: dict[str, dict[str, Student]] = field(default_factory=dict)  # by reason
    served: dict[str, Student] = field(default_factory=dict)  # whose grade is in the sheet

    def leave(self, student: Student, reason: str) -> None:
        self.left.setdefault(reason, {})[student.id] = student


def _number(cell: str) -> float | None:
    """The last comma or dot is the decimal mark. None also for 1,000, which could be either."""
    text = re.sub(r"[\s']", "", unicodedata.normalize("NFKC", cell))
    plain = re.sub(r"[.,](?=.*[.,])", "", text).replace(",", ".")
    if re.fullmatch(r"[1-9]\d{0,2}([.,]\d{3})+", text):
        return None
    return float(plain) if re.fullmatch(r"\d+(\.\d+)?([eE][-+]?\d\d?)?", plain) else None


def fill(
    table: Table, ledger: Ledger, rows: dict[int, Student], targets: Sequence[Target], scale: bool
) -> Filling:
    """`rows` says whose each row of the table is."""
    if not rows:
        raise UsageError(
            f"No student of this batch is in {table.path}. Is it the sheet of the same assignment? "
            "`grade batch --roster` can link other ids to the download's."
        )
    filling = Filling()
    placed = {student.id for student in rows.values()}
    unplaced = [student for student in ledger.students if student.id not in placed]
    for student in unplaced:
        filling.leave(student, "no row of their own in the sheet")
    # Work under a mistyped name may well be that of someone who seems to be missing.
    is_in_doubt = any(student.files and not student.upload for student in unplaced)
    for target in targets:
        column = f"“{table.header[target.column].strip()}”"
        where = f"{' + '.join(target.exercises)} in the column {column}"
        filling.written[where] = 0
        for index, student in rows.items():
            grades = ledger.standing(student).grades
            own = Standing(student, [g for g in grades if g.exercise in target.exercises])
            cell = table.rows[index][target.column].strip()
            is_absent = all(g.status == "missing" and not g.is_manual for g in own.grades)
            if (total := own.total) is None:
                filling.leave(student, "ungraded")
            elif cell.upper() in ("EX", "N/A"):
                filling.leave(student, "excused or not assigned")
            elif is_absent and cell and _number(cell) != 0:
                filling.leave(student, "missing here, but graded there already")
            elif is_absent and is_in_doubt and not student.files:
                filling.leave(student, "missing, while some work has found no row")
            else:
                text = _grade_text(total, own.max_total, target.maxima[index], column, scale)
                table.rows[index][target.column] = text
                filling.written[where] += 1
                filling.served[student.id] = student
    return filling


def _grade_text(total: float, ours: float, theirs: str, column: str, scale: bool) -> str:
    """Out of the sheet's maximum, and with its decimal mark."""
    maximum = _number(theirs) if theirs.strip() else ours
    if maximum is None:
        raise UsageError(f"The maximum of {column}, {theirs!r}, is not a plain number.")
    if maximum != ours:
        if not (scale and ours):
            raise UsageError(
                f"{column} is out of {format_points(maximum)}, and the grades are out of "
                f"{format_points(ours)}. Change it there and download the sheet again, or give "
                "--scale."
            )
        total = portion(total, maximum, ours)
    return f"{total:.2f}".replace(".", "," if re.search(r",\d+\s*$", theirs) else ".")


def owners(table: Table, ledger: Ledger, platform: str, own_ids: list[str]) -> dict[int, Student]:
    """Whose each row is. A download from the same platform goes by `own_ids` and nothing else."""
    students, people = ledger.students, people_in(table)
    if ledger.batch.layout != platform:
        return {row: students[s] for s, row in match(students, people).items()}
    uploaders = [student for student in students if student.files]
    bare = [Person((own_id,), "") for own_id in own_ids]
    pairs = match([Student(student.id) for student in uploaders], bare, by_name=False)
    rows = {row: uploaders[s] for s, row in pairs.items()}
    # Those who handed in nothing are known by the roster's ids only.
    absent = [student for student in students if not student.files]
    return {row: absent[s] for s, row in match(absent, people).items()} | rows
