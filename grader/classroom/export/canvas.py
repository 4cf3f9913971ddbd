"""Canvas's gradebook CSV."""

import re
from collections.abc import Sequence
from pathlib import Path

from grader.classroom.export.sheet import Filling, Target, fill, owners
from grader.classroom.gradebook.ledger import Ledger
from grader.classroom.sheets.table import Table, heading, read_table
from grader.core.errors import UsageError

_ASSIGNMENT = re.compile(r"(?s)\s*(?P<title>.*?) *[(（](?P<id>\d+)[)）]\s*")


def fill_canvas(
    ledger: Ledger,
    path: Path,
    exercises: Sequence[str],
    column: str | None = None,
    scale: bool = False,
    encoding: str | None = None,
) -> tuple[bytes, Filling]:
    expected = "the columns ID and Section. Export it from Canvas's gradebook"
    table = read_table(path, lambda row: {"id", "section"} <= set(row), expected, encoding)
    id_column = table.column("id") or 0
    # It is the only row without an id that has a label, in whatever language.
    label = table.column("student", "last name") or 0
    points = next((r for r in table.rows if r[label].strip() and not r[id_column].strip()), None)
    targets = [
        Target(index, own, [points[index] if points else ""] * len(table.rows))
        for index, own in _columns(table, ledger, exercises, column).items()
    ]
    rows = owners(table, ledger, "Canvas", [row[id_column] for row in table.rows])
    filling = fill(table, ledger, rows, targets, scale)
    return table.to_bytes(table.separator if table.separator in ",;" else ","), filling


def _columns(
    table: Table, ledger: Ledger, exercises: Sequence[str], wanted: str | None
) -> dict[int, Sequence[str]]:
    """Each exercise's own column if all have one, else one column for their sum."""
    cells = list(enumerate(table.header))
    found = {i: match for i, cell in cells if (match := _ASSIGNMENT.fullmatch(cell))}
    titles = {i: match["title"] for i, match in found.items()}
    if wanted:
        names = {i: (cell, *(found[i].groups() if i in found else ())) for i, cell in cells}
        chosen = [i for i in names if heading(wanted) in map(heading, names[i])]
    else:
        own = [
            [i for i in titles if _names(titles[i], exercise, ledger.batch.exercises[exercise])]
            for exercise in exercises
        ]
        if all(len(each) == 1 for each in own):
            columns: dict[int, Sequence[str]] = {}
            for [index], exercise in zip(own, exercises, strict=True):
                columns[index] = [*columns.get(index, ()), exercise]
            return columns
        # The only assignment will do, unless its number says that it is another one.
        numbers = _numbers(exercises[0]) if len(exercises) == 1 else set()
        chosen = [i for i in titles if len(titles) == 1 and _numbers(titles[i]) <= numbers]
    if len(chosen) == 1:
        return {chosen[0]: exercises}
    offer = ", ".join(f"“{table.header[i].strip()}”" for i in titles) or "no assignment"
    meant = f"“{wanted}”" if wanted else " + ".join(exercises)
    raise UsageError(
        f"No one column is plainly for {meant}. {table.path} has {offer}. Name one with --column."
    )


def _numbers(text: str) -> set[int]:
    return {int(digits) for digits in re.findall(r"\d{1,9}", text)}


def _names(title: str, exercise: str, exercise_title: str) -> bool:
    words = re.findall(r"(?i)(?<![a-z])([a-z]+?)(?:ercise)?[ _#-]*0*(\d+)", title)
    plain = re.sub(r"(?<!\d)0+(?=\d)", "", exercise.casefold())
    ids = {letters.casefold() + number for letters, number in words}
    return plain in ids or heading(title) in (heading(exercise), heading(exercise_title))
