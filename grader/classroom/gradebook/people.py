"""Telling which student is meant: by a typed id, or by a row of a roster or a grade sheet."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from grader.classroom.gradebook.model import Student
from grader.core.errors import UsageError


class Person(NamedTuple):
    """A row of a sheet."""

    ids: tuple[str, ...]  # a cell for each id column, perhaps empty
    name: str


def plain_id(text: str) -> str:
    """Without what a spreadsheet adds to an id or takes from it."""
    text = unicodedata.normalize("NFKC", text).casefold().strip().lstrip("#'")
    number = re.fullmatch(r'(?:=")?0*(\d+?)(?:[.,]00?)?"?', text)
    return number[1] if number else text


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold())


def spellings(name: str) -> set[str]:
    """`Mira Okafor`, `Okafor, Mira` and Canvas's `okaformira` have one in common."""
    words = _words(name)[:12]
    return {"".join(words[start:] + words[:start]) for start in range(len(words))}


def _index(keys: Iterable[Iterable[str]]) -> dict[str, set[int]]:
    positions = defaultdict(set)
    for position, own in enumerate(keys):
        for key in filter(None, own):
            positions[key].add(position)
    return positions


def _lookup(index: dict[str, set[int]], keys: Iterable[str]) -> set[int]:
    return {position for key in keys for position in index.get(key, ())}


def match(
    students: Sequence[Student], people: Sequence[Person], *, by_name: bool = True
) -> dict[int, int]:
    """The position among `people` of each student who is one of them beyond doubt."""
    names = _index(spellings(person.name) for person in people)
    pairs: dict[int, int] = {}

    def pair(candidates: Callable[[Student], set[int]]) -> None:
        taken = set(pairs.values())
        wanted = {s: candidates(student) for s, student in enumerate(students) if s not in pairs}
        suitors = defaultdict(list)
        for position, rows in wanted.items():
            for row in rows:
                suitors[row].append(position)
        for row, (position, *rivals) in suitors.items():
            if not rivals and len(wanted[position]) == 1 and row not in taken:
                pairs[position] = row

    def by_id(column: int, plain: Callable[[str], str]) -> Callable[[Student], set[int]]:
        ids = _index([plain(person.ids[column])] for person in people)

        def candidates(student: Student) -> set[int]:
            rows = _lookup(ids, map(plain, (student.id, *student.aliases)))
            # Numbers of two kinds can be equal by chance, which the name then shows.
            namesakes = _lookup(names, spellings(student.name)) if rows and by_name else None
            return rows & namesakes if namesakes else rows

        return candidates

    for column in id_columns(students, people):
        for plain in (str, plain_id):
            pair(by_id(column, plain))
    if by_name:
        # Where ids match for others, someone with the same name and another id is someone else.
        ids_work = bool(pairs)
        pair(
            lambda student: (
                set()
                if ids_work and student.name
                else _lookup(names, spellings(student.name or student.id))
            )
        )
    return pairs


def id_columns(students: Sequence[Student], people: Sequence[Person]) -> list[int]:
    """The id columns, led by the one that the download uses."""
    ids = {plain_id(student.id) for student in students}
    columns = range(len(people[0].ids) if people else 0)
    return sorted(columns, key=lambda c: -sum(plain_id(p.ids[c]) in ids for p in people))


class Directory:
    """Finds a student by what a person types: an id, another id, or a name."""

    def __init__(self, students: Sequence[Student]) -> None:
        self._students = students
        self._ids = _index([student.id] for student in students)
        self._plain_ids = _index([plain_id(student.id)] for student in students)
        self._aliases = _index(map(plain_id, student.aliases) for student in students)
        self._names = _index(spellings(student.name) for student in students)

    def find(self, text: str) -> Student | None:
        """Raises UsageError if it could be several."""
        found = (
            _lookup(self._ids, [text])
            or _lookup(self._plain_ids, [plain_id(text)])
            or _lookup(self._aliases, [plain_id(text)])
            or _lookup(self._names, spellings(text))
        )
        students = [self._students[position] for position in sorted(found)]
        if len(students) > 1:
            labels = ", ".join(student.label for student in students[:5])
            raise UsageError(f"{text!r} could be any of {labels}. Give the id.")
        return students[0] if students else None
