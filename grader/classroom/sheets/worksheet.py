"""Moodle's grading worksheet, whose headings are in the user's language, known by its shape."""

import re

from grader.classroom.gradebook.model import Person
from grader.classroom.sheets.table import Table

_PARTICIPANT = re.compile(r"\s*(?P<word>\D+?)\s*(?P<id>\d+)\s*")  # "Participant 7301"
_LOGIN = re.compile(r"[A-Za-z]{1,7}[-_]?\d+")  # "s123"
_MAXIMUM = re.compile(r"\d{1,3}|\d+[.,]\d{1,5}")


def participant_id(cell: str) -> str:
    found = _PARTICIPANT.fullmatch(cell)
    return found["id"] if found else cell.strip()


def participant_column(table: Table) -> int | None:
    """None if the table is no worksheet."""
    named = table.column("identifier")
    column = named or 0
    found = [_PARTICIPANT.fullmatch(row[column]) for row in table.rows]
    words = {each["word"] if each else "" for each in found}
    if named is not None:
        # In another list, an identifier such as s123 keeps its letter.
        is_worksheet = table.column("grade") is not None or any(len(word) > 3 for word in words)
        return column if is_worksheet else None
    is_numbered = len(words) == 1 and words != {""}
    if not is_numbered or _LOGIN.fullmatch(table.rows[0][column].strip()):
        return None
    return None if maximum_column(table) is None else column


def maximum_column(table: Table) -> int | None:
    """The last column that holds one and the same number throughout."""
    for column in reversed(range(3, len(table.header))):
        cells = {row[column].strip() for row in table.rows} - {""}
        if len(cells) == 1 and _MAXIMUM.fullmatch(cells.pop()):
            return column
    return None


def people_in_worksheet(table: Table, participant: int) -> list[Person]:
    """The columns are: identifier, name, other ids, status, group, marker, grade and maximum.

    Any but the status may be left out, so each column before the grade could name the group.
    """
    between = range(1, (maximum_column(table) or 0) - 1)
    mails = [column for column in between if any("@" in row[column] for row in table.rows)]
    others = [column for column in between if column not in mails]
    # With anonymous marking the second column is the status, whose few values repeat.
    second = {row[1] for row in table.rows}
    has_names = 1 in others and 2 * len(second) > len(table.rows)
    if has_names:
        others.remove(1)
    return [
        Person(
            (participant_id(row[participant]), *(row[column].strip() for column in mails)),
            " ".join(row[1].split()) if has_names else "",
            tuple(row[column].strip() for column in others),
        )
        for row in table.rows
    ]
