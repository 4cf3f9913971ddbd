"""The people in a sheet: a roster, Canvas's gradebook or group export, or a Moodle worksheet."""

import re
from pathlib import Path

from grader.classroom.gradebook.model import Person
from grader.classroom.gradebook.people import spellings
from grader.classroom.sheets.table import Table, heading, read_table
from grader.classroom.sheets.worksheet import (
    participant_column,
    participant_id,
    people_in_worksheet,
)
from grader.core.errors import UsageError

_ID = re.compile(
    r"(student|user|sisuser|sislogin|login|canvas|canvasuser|orgdefined|net|integration|s|u)?"
    r"id(number)?"
    r"|student(number|no|nr)|identifier|(github)?username|login|user|e?mail(address)?"
    r"|matrikelnummer|学号|學號|学籍番号|用户名|邮箱"
)
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")
_NAMES = ("name", "full name", "student name", "姓名", "氏名", "student")
_GIVEN_NAMES = ("first name", "given name", "first", "forename", "vorname")
_FAMILY_NAMES = ("last name", "family name", "surname", "last", "nachname")
_NAME_HEADINGS = set(map(heading, (*_NAMES, *_GIVEN_NAMES, *_FAMILY_NAMES)))
_GROUPS = ("group name", "group", "team name", "team", "groups", "gruppe", "小组", "组别")


def people_in(table: Table) -> list[Person]:
    """One for each row."""
    participant = participant_column(table)
    if participant is not None and table.column("identifier") is None:
        return people_in_worksheet(table, participant)
    ids = [column for column, cell in enumerate(table.header) if _ID.fullmatch(heading(cell))]
    ids.sort(key=lambda column: "mail" in heading(table.header[column]))
    whole, student = table.column(*_NAMES), table.column("student")
    # `Student` holds the name in Canvas's gradebook, and the id in a list that has no other.
    if student is not None and (not ids or whole != student):
        ids.insert(0, student)
    names = [table.column(*_GIVEN_NAMES), table.column(*_FAMILY_NAMES)]
    if None in names and whole is not None:
        names = [whole]
    group = table.column(*_GROUPS)
    people = []
    for row in table.rows:
        name = " ".join(word for c in names if c is not None for word in row[c].split())
        own = [participant_id(row[c]) if c == participant else row[c].strip() for c in ids]
        groups = () if group is None else (row[group].strip(),)
        people.append(Person(tuple(own) or (name,), name, groups))
    return people


def _read_sheet(path: Path, encoding: str | None) -> Table:
    def rate(headings: list[str]) -> int:
        known = sum(bool(_ID.fullmatch(cell)) or cell in _NAME_HEADINGS for cell in headings)
        # A worksheet in another language may have no heading that we know.
        return 2 * known or len(headings) > 4

    expected = "a column such as id, username, email or name"
    table = read_table(path, rate, expected, encoding)
    if rate(list(map(heading, table.header))) < 2 and participant_column(table) is None:
        raise UsageError(f"{path} has no header row with {expected}.")
    return table


def read_roster(path: Path, encoding: str | None = None) -> tuple[list[Person], list[str]]:
    """Its people, and what the user should know of how it was read."""
    table = _read_sheet(path, encoding)
    header = [heading(cell) for cell in table.header]
    is_canvas = table.column("section") is not None and table.column("id") is not None
    people: dict[tuple[str, ...], tuple[Person, int]] = {}  # by ids, each with their first line
    for person, row, line in zip(people_in(table), table.rows, table.lines, strict=True):
        is_filler = heading(person.name) in ("pointspossible", "studenttest") and is_canvas
        if is_filler or [heading(cell) for cell in row] == header or _is_remark(row):
            continue
        if any(_ROUNDED.fullmatch(own) for own in person.ids):
            raise UsageError(
                f"{path}, line {line}: a spreadsheet has rounded the id. Format the column as "
                "text, enter the ids again and save."
            )
        if not any(person.ids):
            if person.name:
                raise UsageError(f"{path}, line {line}: {person.name} has no id.")
            continue
        twin, first_line = people.setdefault(person.ids, (person, line))
        if twin.name != person.name and not spellings(twin.name) & spellings(person.name):
            raise UsageError(
                f"{path}, lines {first_line} and {line}: {twin.name} and {person.name} have "
                f"the same id, {next(filter(None, person.ids))}."
            )
        if twin.groups != person.groups:  # listed in two groups, so in neither beyond doubt
            people[person.ids] = twin._replace(groups=("",) * len(twin.groups)), first_line
    if not people:
        raise UsageError(f"{path} lists no student.")
    return [person for person, _ in people.values()], [table.notice] if table.notice else []


def _is_remark(row: list[str]) -> bool:
    return row[0].startswith("# ") or not any(map(heading, row))
