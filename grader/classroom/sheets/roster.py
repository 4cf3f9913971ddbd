"""The people in a sheet, and the class that a roster and a download make together."""

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from grader.classroom.gradebook.model import Student
from grader.classroom.gradebook.people import Person, id_columns, match, spellings
from grader.classroom.sheets.table import Table, heading, read_table
from grader.core.errors import UsageError

_ID = re.compile(
    r"(student|user|sisuser|sislogin|login|canvas|orgdefined|net|integration|s|u)?id(number)?"
    r"|student(number|no|nr)|identifier|(github)?username|login|user|e?mail(address)?"
    r"|matrikelnummer|学号|學號|学籍番号|用户名|邮箱"
)
_PARTICIPANT = re.compile(r"^\D+\s(?=\d+\s*$)")  # as in Moodle's "Participant 7301"
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")
_NAMES = ("name", "full name", "student name", "姓名", "氏名", "student")
_GIVEN_NAMES = ("first name", "given name", "first", "forename", "vorname")
_FAMILY_NAMES = ("last name", "family name", "surname", "last", "nachname")
_NAME_HEADINGS = set(map(heading, (*_NAMES, *_GIVEN_NAMES, *_FAMILY_NAMES)))


def people_in(table: Table) -> list[Person]:
    """One for each row."""
    ids = [column for column, cell in enumerate(table.header) if _ID.fullmatch(heading(cell))]
    ids.sort(key=lambda column: "mail" in heading(table.header[column]))
    parts = [table.column(*_GIVEN_NAMES), table.column(*_FAMILY_NAMES)]
    whole, student = table.column(*_NAMES), table.column("student")
    # `Student` holds the name in Canvas's gradebook, and the id in a list that has no other.
    if student is not None and (not ids or whole != student):
        ids.insert(0, student)
    names = [c for c in (parts if None not in parts or whole is None else [whole]) if c is not None]
    participant = table.column("identifier")
    people = []
    for row in table.rows:
        name = " ".join(" ".join(row[column] for column in names).split())
        own = [_PARTICIPANT.sub("", row[c]) if c == participant else row[c] for c in ids]
        people.append(Person(tuple(map(str.strip, own)) or (name,), name))
    return people


def read_roster(path: Path, encoding: str | None = None) -> list[Person]:
    def rate(headings: list[str]) -> int:
        return sum(bool(_ID.fullmatch(cell)) or cell in _NAME_HEADINGS for cell in headings)

    table = read_table(path, rate, "a column such as id, username, email or name", encoding)
    header = [heading(cell) for cell in table.header]
    is_canvas = table.column("section") is not None and table.column("id") is not None
    people: dict[Person, int] = {}
    for person, row, line in zip(people_in(table), table.rows, table.lines, strict=True):
        is_filler = heading(person.name) in ("pointspossible", "studenttest") and is_canvas
        if is_filler or [heading(cell) for cell in row] == header or _is_remark(row):
            continue
        if any(_ROUNDED.fullmatch(own) for own in person.ids):
            raise UsageError(
                f"{path}, line {line}: a spreadsheet has rounded the id. Format the column as "
                "text, enter the ids again and save."
            )
        if any(person.ids):
            people.setdefault(person, line)
        elif person.name:
            raise UsageError(f"{path}, line {line}: {person.name} has no id.")
    if not people:
        raise UsageError(f"{path} lists no student.")
    owners: dict[tuple[str, ...], Person] = {}
    for person, line in people.items():
        twin = owners.setdefault(person.ids, person)
        if twin is not person and not spellings(twin.name) & spellings(person.name):
            raise UsageError(
                f"{path}, lines {people[twin]} and {line}: {twin.name} and {person.name} have "
                f"the same id, {next(filter(None, person.ids))}."
            )
    return list(owners.values())


def _is_remark(row: list[str]) -> bool:
    return row[0].startswith("# ") or not any(map(heading, row))


def with_roster(students: Sequence[Student], roster: Sequence[Person]) -> list[Student]:
    """`students` with their names and other ids, then those who handed in nothing."""
    pairs = match(students, roster)
    enrolled = []
    for position, student in enumerate(students):
        if position in pairs:
            ids, name = roster[pairs[position]]
            aliases = dict.fromkeys(filter(None, (*student.aliases, *ids)))
            aliases.pop(student.id, None)
            enrolled.append(replace(student, name=name or student.name, aliases=(*aliases,)))
        else:
            enrolled.append(replace(student, on_roster=False))
    columns = id_columns(students, roster)
    taken = {student.id for student in students}
    for row in sorted(set(range(len(roster))) - set(pairs.values())):
        person = roster[row]
        first, *others = filter(None, (person.ids[column] for column in columns))
        own = next((text for text in (first, *others) if text not in taken), f"{first} #{row + 1}")
        taken.add(own)
        enrolled.append(Student(own, person.name, tuple(text for text in others if text != own)))
    return enrolled
