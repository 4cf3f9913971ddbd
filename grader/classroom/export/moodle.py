"""Moodle's offline grading worksheet."""

import re
from collections.abc import Sequence
from pathlib import Path

from grader.classroom.export.sheet import Filling, Target, fill, owners
from grader.classroom.gradebook.ledger import Ledger
from grader.classroom.gradebook.model import Student
from grader.classroom.gradebook.people import spellings
from grader.classroom.sheets.table import Table, heading, read_table
from grader.core.errors import UsageError


def fill_moodle(
    ledger: Ledger,
    path: Path,
    exercises: Sequence[str],
    column: str | None = None,
    scale: bool = False,
    encoding: str | None = None,
) -> tuple[bytes, Filling]:
    """In another language the headings differ, so `column` names the one for the grade."""
    needed = {heading(column)} if column else {"identifier", "grade"}
    expected = (
        f"the column {column}"
        if column
        else "Identifier and Grade. In another language, name the grade's column with --column"
    )
    table = read_table(path, lambda row: len(row) > 1 and needed <= set(row), expected, encoding)
    if table.column("scale") is not None:
        raise UsageError(f"{path} is graded on a scale. Set the assignment's grade type to Point.")
    grade = table.column(column or "grade") or 0
    maximum = table.column("maximum grade") or grade + 1
    stated = [row[maximum].strip() if maximum < len(row) else "" for row in table.rows]
    # An assignment has one maximum, so it also holds for a row that has lost its own.
    shared = next(filter(None, stated), "")
    maxima = [cell or shared for cell in stated]
    first = table.column("identifier") or 0
    ids = [re.sub(r"^\D*", "", row[first]) for row in table.rows]
    rows = _with_groups(table, ledger, owners(table, ledger, "Moodle", ids))
    filling = fill(table, ledger, rows, [Target(grade, exercises, maxima)], scale)
    return table.to_bytes(","), filling


def _with_groups(table: Table, ledger: Ledger, rows: dict[int, Student]) -> dict[int, Student]:
    """A group's folder has the group's number, which may equal some participant's by chance."""
    column = table.column("group")
    if column is None or ledger.batch.layout != "Moodle":
        return rows
    uploaders = {
        s: student for student in ledger.students if student.files for s in spellings(student.name)
    }
    members = {
        index: uploaders[name]
        for index, row in enumerate(table.rows)
        if (name := heading(row[column])) in uploaders
    }
    groups = {group.id for group in members.values()}
    return {index: student for index, student in rows.items() if student.id not in groups} | members
