"""Which accounts are groups, and which rows of a sheet are their members."""

from collections import defaultdict
from collections.abc import Sequence

from grader.classroom.gradebook.model import CANVAS, MOODLE, Account, Person
from grader.classroom.gradebook.people import index_of, look_up, names_agree, plain_id
from grader.classroom.sheets.table import heading
from grader.core.errors import UsageError


def find_groups(accounts: Sequence[Account], people: Sequence[Person]) -> dict[str, list[int]]:
    """For the key of each account that is a group, the positions of its members among `people`.

    A group is known by its name alone, never by its number. Raises UsageError if in doubt.
    """
    members = _members_by_name(accounts, people)
    named = [account for account in accounts if _name(account) in members]
    if not named:
        return {}
    rows_by_id = index_of(map(plain_id, person.ids) for person in people)

    def rows_of(account: Account) -> set[int]:
        rows = look_up(rows_by_id, [plain_id(account.id)])
        if account.platform != MOODLE:
            return rows
        # A group can have a participant's number, so only the whole name shows a person.
        named_rows = {row for row in rows if people[row].name}
        return {row for row in named_rows if names_agree(account.name, people[row].name)}

    groups = {}
    for account in named:
        rows = members[_name(account)]
        own_rows = rows_of(account)
        if account.platform == CANVAS:  # a group's files carry the id of one member
            if own_rows and own_rows.isdisjoint(rows):
                raise UsageError(
                    f"{account.id} handed in for the group {account.name}, but the roster has "
                    "them in another. Give a roster with this assignment's groups."
                )
        elif own_rows and (account.platform == MOODLE or _are_people(accounts, named, rows_by_id)):
            continue
        elif own_rows and own_rows != set(rows):
            raise UsageError(
                f"{account.id} is both a student and a group in the roster. Rename the group's "
                "folder and its name in the roster, or take out the group column."
            )
        groups[account.key] = rows
    _refuse_namesakes([account for account in named if account.key in groups])
    return groups


def _name(account: Account) -> str:
    return heading(account.name or (account.id if not account.platform else ""))


def _members_by_name(accounts: Sequence[Account], people: Sequence[Person]) -> dict[str, list[int]]:
    """From the column that has most of the accounts' names."""
    if not people or not people[0].groups:
        return {}
    names = set(map(_name, accounts))
    columns = zip(*(person.groups for person in people), strict=True)
    cells = max(columns, key=lambda column: len(names & set(map(heading, filter(None, column)))))
    members: dict[str, list[int]] = defaultdict(list)
    for row, cell in enumerate(cells):
        name = heading(cell)
        if not name or name not in names:
            continue
        first = cells[members[name][0]] if members[name] else cell
        if first.casefold().split() != cell.casefold().split():
            raise UsageError(
                f"The download's names cannot tell the groups “{first}” and “{cell}” apart. "
                "Spell them alike if they are one group, or else rename one and download again."
            )
        members[name].append(row)
    return members


def _are_people(
    accounts: Sequence[Account], named: Sequence[Account], rows_by_id: dict[str, set[int]]
) -> bool:
    """Whether folders such as `1` and `2` are students, since as many others plainly are."""
    others = set(accounts) - set(named)
    return sum(plain_id(account.id) in rows_by_id for account in others) >= len(named)


def _refuse_namesakes(groups: Sequence[Account]) -> None:
    seen: dict[str, Account] = {}
    for group in groups:
        twin = seen.setdefault(_name(group), group)
        if twin.id != group.id and twin.platform == group.platform == MOODLE:
            raise UsageError(
                f"Two groups, {twin.id} and {group.id}, are called {group.name}, so their members "
                "cannot be told apart. Rename one and download again."
            )
