"""Telling which student is meant: by a typed id, or by a row of a roster or a grade sheet."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from grader.classroom.gradebook.model import MOODLE, ROSTER, Account, Person, Student
from grader.core.errors import UsageError


def plain_id(text: str) -> str:
    """Without what a spreadsheet adds to an id or takes from it."""
    text = unicodedata.normalize("NFKC", text).casefold().strip().lstrip("#'")
    number = re.fullmatch(r'(?:=")?0*(\d+?)(?:[.,]00?)?"?', text)
    return number[1] if number else text


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold())


def spellings(name: str) -> set[str]:
    """`Mira Okafor`, `Okafor, Mira` and Canvas's `okaformira` have one in common."""
    words = words_of(name)[:12]
    return {"".join(words[start:] + words[:start]) for start in range(len(words))}


def names_agree(first: str, second: str) -> bool:
    """Whether two names can be one person's. A missing name agrees with any."""
    return not (first and second) or not spellings(first).isdisjoint(spellings(second))


def may_be(account: Account, name: str) -> bool:
    """Whether an account whose id fits can belong to the person of this name.

    Moodle numbers both participants and groups from 1, and a later roster may number its rows
    anew, so there the id alone is not enough.
    """
    if account.platform not in (MOODLE, ROSTER) or names_agree(account.name, name):
        return True
    return not set(words_of(name)).isdisjoint(words_of(account.name))


def index_of(keys: Iterable[Iterable[str]]) -> dict[str, set[int]]:
    """For each key, the positions that have it."""
    positions = defaultdict(set)
    for position, own in enumerate(keys):
        for key in filter(None, own):
            positions[key].add(position)
    return positions


def look_up(index: dict[str, set[int]], keys: Iterable[str]) -> set[int]:
    return {position for key in keys for position in index.get(key, ())}


def match(
    accounts: Sequence[Account], people: Sequence[Person], ids_work: bool = False
) -> dict[int, int]:
    """The position among `people` of each account that is one of theirs beyond doubt.

    `ids_work` says that ids have already matched for others of the class.
    """
    names = index_of(spellings(person.name) for person in people)
    pairs: dict[int, int] = {}

    def pair(candidates: Callable[[Account], set[int]]) -> None:
        taken = set(pairs.values())
        wanted = {a: candidates(account) for a, account in enumerate(accounts) if a not in pairs}
        suitors = defaultdict(list)
        for position, rows in wanted.items():
            for row in rows:
                suitors[row].append(position)
        for row, (position, *rivals) in suitors.items():
            if not rivals and len(wanted[position]) == 1 and row not in taken:
                pairs[position] = row

    def by_id(column: int, plain: Callable[[str], str]) -> Callable[[Account], set[int]]:
        ids = index_of([plain(person.ids[column])] for person in people)

        def candidates(account: Account) -> set[int]:
            rows = look_up(ids, map(plain, (account.id, *account.aliases)))
            rows = {row for row in rows if may_be(account, people[row].name)}
            # Numbers of two kinds can be equal by chance, which the name then shows.
            namesakes = look_up(names, spellings(account.name)) if rows else None
            return rows & namesakes if namesakes else rows

        return candidates

    for column in id_columns(accounts, people):
        for plain in (str, plain_id):
            if len(pairs) < len(accounts):
                pair(by_id(column, plain))
    ids_work = ids_work or bool(pairs)

    def by_name(account: Account) -> set[int]:
        # Where ids match for others, someone with the same name and another id is someone else.
        if ids_work and account.name:
            return set()
        return look_up(names, spellings(account.name or account.id))

    pair(by_name)
    return pairs


def id_columns(accounts: Sequence[Account], people: Sequence[Person]) -> list[int]:
    """The id columns, led by the one that the download uses."""
    ids = {plain_id(account.id) for account in accounts}
    columns = range(len(people[0].ids) if people else 0)
    return sorted(columns, key=lambda c: -sum(plain_id(p.ids[c]) in ids for p in people))


class Directory:
    """Finds a student by what a person types: an id, another id, or a name."""

    def __init__(self, students: Sequence[Student]) -> None:
        self._students = students
        self._ids = index_of([student.id] for student in students)
        self._plain_ids = index_of([plain_id(student.id)] for student in students)
        self._aliases = index_of(map(plain_id, student.aliases) for student in students)
        self._names = index_of(spellings(student.name) for student in students)

    def find(self, text: str) -> Student | None:
        """Raises UsageError if it could be several."""
        found = (
            look_up(self._ids, [text])
            or look_up(self._plain_ids, [plain_id(text)])
            or look_up(self._aliases, [plain_id(text)])
            or look_up(self._names, spellings(text))
        )
        students = [self._students[position] for position in sorted(found)]
        if len(students) > 1:
            labels = ", ".join(student.label for student in students[:5])
            raise UsageError(f"{text!r} could be any of {labels}. Give the id.")
        return students[0] if students else None
