"""Fills in one column of an instructor's own grade sheet. Every other cell stays as it was."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from grader.errors import UsageError
from grader.gradebook.ledger import Ledger, Standing, portion
from grader.gradebook.model import Student
from grader.gradebook.people import Person, match
from grader.gradebook.sheets.roster import people_in
from grader.gradebook.sheets.table import Table
from grader.report.text import format_points

_NUMBER = re.compile(r"\s*(\d[\d.,\s']*?)(?:[.,](\d{1,2}|\d{4,}))?\s*")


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


def number_in(cell: str) -> float | None:
    found = _NUMBER.fullmatch(cell)
    return float(re.sub(r"\D", "", found[1]) + "." + (found[2] or "0")) if found else None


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
    for target in targets:
        heading = table.header[target.column].strip()
        where = f"{' + '.join(target.exercises)} in the column “{heading}”"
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
            elif is_absent and number_in(cell):
                filling.leave(student, "missing here, but graded there already")
            else:
                written = target.maxima[index]
                maximum = number_in(written)
                if maximum is not None and maximum != own.max_total:
                    if not (scale and own.max_total):
                        raise UsageError(
                            f"“{heading}” is out of {format_points(maximum)}, and the grades are "
                            f"out of {format_points(own.max_total)}. Change it there and download "
                            "the sheet again, or give --scale."
                        )
                    total = portion(total, maximum, own.max_total)
                mark = "," if re.search(r",\d{1,2}\s*$", written) else "."
                table.rows[index][target.column] = f"{total:.2f}".replace(".", mark)
                filling.written[where] += 1
                filling.served[student.id] = student
    placed = {student.id for student in rows.values()}
    for student in ledger.students:
        if student.id not in placed:
            filling.leave(student, "no row of their own in the sheet")
    return filling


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
