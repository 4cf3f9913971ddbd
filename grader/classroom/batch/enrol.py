"""Brings the list of students up to date with the accounts, the groups and the roster."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from grader.classroom.batch.receive import Accounts
from grader.classroom.gradebook.enrolment import account_for_row, holders_of, students_of
from grader.classroom.gradebook.events import Adjustment, Received
from grader.classroom.gradebook.groups import find_groups
from grader.classroom.gradebook.model import ROSTER, Account, HandInId, Person
from grader.classroom.gradebook.people import id_columns
from grader.classroom.gradebook.store import Gradebook


def enrol(
    book: Gradebook,
    accounts: Accounts,
    roster: Sequence[Person],
    in_download: Mapping[HandInId, Account],
    withdrawn: Collection[HandInId],
) -> None:
    """Groups change from one assignment to the next, so a hand-in keeps the members it had.

    They are looked up again only when its own download is given again.
    """
    members = {
        HandInId(filed.account, filed.event.number): filed.event.members
        for filed in book.events(None, Received)
    }
    last_members = {hand_in.account: own for hand_in, own in members.items() if own}
    members = {hand_in: own for hand_in, own in members.items() if hand_in not in withdrawn}
    retired = {each.account for each in withdrawn} - {each.account for each in members}
    senders = [a for a in accounts.all if a.platform != ROSTER and a.key not in retired]
    given = set(in_download.values())
    others = [account for account in senders if account.key not in last_members]
    rows_by_group = find_groups([a for a in others if a not in given], roster)
    rows_by_group |= find_groups([a for a in accounts.all if a in given], roster)
    groups = last_members.keys() | rows_by_group.keys()

    people = [account for account in accounts.all if account.key not in groups]
    earlier = book.students()
    holders = holders_of(people, roster, earlier)
    columns = id_columns([account for account in people if account.platform != ROSTER], roster)
    for holder, person in zip(holders, roster, strict=False):
        if not holder.accounts:
            holder.accounts.append(accounts.add(account_for_row(person, columns)))

    group_work = defaultdict(list)
    for hand_in, own in members.items():
        if hand_in.account in rows_by_group and (hand_in in in_download or not own):
            found = tuple(holders[row].accounts[0].key for row in rows_by_group[hand_in.account])
        elif hand_in.account in groups and not own:  # this roster does not have the group
            found = last_members[hand_in.account]
        else:
            found = own
        if found != own:
            book.add(hand_in.account, replace(book.hand_in(hand_in), members=found))
        for member in found:
            group_work[member].append(hand_in)
    adjusted = {filed.account for filed in book.events(None, Adjustment)}
    active = adjusted | {account.key for account in senders}
    students = students_of(holders, roster, group_work, active)
    if set(students) != set(earlier):
        book.set_students(students)
