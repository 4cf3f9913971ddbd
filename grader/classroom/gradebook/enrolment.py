"""Puts accounts together into students, by the roster or else by their ids."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from grader.classroom.gradebook.model import CANVAS, ROSTER, Account, HandInId, Person, Student
from grader.classroom.gradebook.people import (
    index_of,
    look_up,
    match,
    names_agree,
    plain_id,
    spellings,
)


@dataclass
class Holder:
    """The accounts of one person, and their row of the roster if they have one."""

    row: int | None
    accounts: list[Account] = field(default_factory=list)


def holders_of(
    accounts: Sequence[Account], roster: Sequence[Person], earlier: Sequence[Student] = ()
) -> list[Holder]:
    """One for each row of the roster, in its order, and then for those who have none.

    `earlier` is the class under the roster before, which may have linked ids that this one lacks.
    """
    rows = _rows_of(accounts, roster, earlier) if roster else {}
    holders = [Holder(row) for row in range(len(roster))]
    by_id: dict[str, list[Holder]] = defaultdict(list)
    for account in sorted(accounts, key=lambda account: account.key not in rows):
        alike = by_id[account.id.casefold()]
        if account.key in rows:
            holder = holders[rows[account.key]]
        else:
            fitting = [each for each in alike if _is_same(account, each)]
            holder = fitting[0] if len(fitting) == 1 else Holder(None)
            if not holder.accounts:
                holders.append(holder)
        holder.accounts.append(account)
        if all(each is not holder for each in alike):
            alike.append(holder)
    age = {account.key: position for position, account in enumerate(accounts)}
    for holder in holders:
        holder.accounts.sort(key=lambda account: age[account.key])
    return holders


def _is_same(account: Account, holder: Holder) -> bool:
    """Whether an account is that of someone who has another with the same id."""
    others = [other for other in holder.accounts if other.id.casefold() == account.id.casefold()]
    return all(
        names_agree(account.name, other.name)
        or account.platform == other.platform == CANVAS
        or not set(account.aliases).isdisjoint(other.aliases)
        for other in others
    )


def _rows_of(
    accounts: Sequence[Account], roster: Sequence[Person], earlier: Sequence[Student]
) -> dict[str, int]:
    """By account key."""
    rows: dict[str, int] = {}
    for platform in {account.platform for account in accounts}:
        own = [account for account in accounts if account.platform == platform]
        rows |= {own[position].key: row for position, row in match(own, roster).items()}
    # One person can also have several accounts of a kind, such as a login and a student number.
    ids = index_of(map(plain_id, person.ids) for person in roster)
    names = index_of(spellings(person.name) for person in roster)
    before = {account.key: student for student in earlier for account in student.accounts}
    for account in accounts:
        if account.key in rows:
            continue
        known = before.get(account.key) or Student(account.id, account.name)
        found = look_up(ids, map(plain_id, (account.id, *account.aliases, *known.aliases)))
        if not (found or account.name):
            found = look_up(names, spellings(account.id))
        found = {row for row in found if names_agree(known.name, roster[row].name)}
        if len(found) == 1:
            rows[account.key] = found.pop()
    return rows


def account_for_row(person: Person, columns: Sequence[int]) -> Account:
    """For someone who has handed in nothing. `columns` is from `id_columns`."""
    first, *others = dict.fromkeys(filter(None, (person.ids[column] for column in columns)))
    return Account(first, person.name, tuple(others), ROSTER)


def students_of(
    holders: Sequence[Holder],
    roster: Sequence[Person],
    group_work: Mapping[str, Sequence[HandInId]],
    active: Collection[str],
) -> list[Student]:
    """`active` are the accounts with work or an adjustment. Others need a row of the roster."""
    students = []
    for holder in holders:
        accounts = holder.accounts
        senders = [account for account in accounts if account.platform != ROSTER]
        shared = sorted({each for own in accounts for each in group_work.get(own.key, ())})
        is_active = any(account.key in active for account in accounts)
        if holder.row is None and not (shared or is_active):
            continue
        row = Person((), "") if holder.row is None else roster[holder.row]
        own_id = (senders or accounts)[0].id
        ids = [text for own in senders or accounts for text in (own.id, *own.aliases)]
        names = [row.name, *(account.name for account in accounts)]
        student = Student(
            id=own_id,
            name=next(filter(None, names), ""),
            aliases=tuple(
                text for text in dict.fromkeys([*ids, *row.ids]) if text and text != own_id
            ),
            accounts=tuple(accounts),
            group_work=tuple(shared),
            on_roster=holder.row is not None or not roster,
        )
        students.append(student)
    return _with_unique_ids(students)


def _with_unique_ids(students: list[Student]) -> list[Student]:
    """Those who handed in work keep their id before those who are only on the roster."""
    taken = set()
    unique = []
    for student in sorted(students, key=_claim_to_id):
        own = student.id
        while own in taken:
            own = f"{own}+"
        taken.add(own)
        unique.append(replace(student, id=own))
    return unique


def _claim_to_id(student: Student) -> tuple[bool, str]:
    return all(account.platform == ROSTER for account in student.accounts), student.key
