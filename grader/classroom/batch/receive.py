"""Adds a download's hand-ins to the gradebook, and their files, each stored once."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from grader.classroom.batch.contents import StoredContents
from grader.classroom.download.model import HandIn, identity_of
from grader.classroom.gradebook.deliveries import Deliveries
from grader.classroom.gradebook.events import Batch, Delivery, Received, now
from grader.classroom.gradebook.model import CANVAS, Account, HandInId
from grader.classroom.gradebook.store import CLASS, Gradebook, digest
from grader.intake.contents import digests_of

_MAX_PATHS = 20


class Accounts:
    """Those of a gradebook, oldest first."""

    def __init__(self, book: Gradebook) -> None:
        self._book = book
        self.all = book.accounts()
        self._by_identity = {identity_of(account): account for account in self.all}
        self._keys = {account.key for account in self.all}

    def find(self, account: Account) -> Account | None:
        return self._by_identity.get(identity_of(account))

    def add(self, account: Account) -> Account:
        """Give it a key of its own."""
        key = account.id
        while key in self._keys:
            key = f"{key}+"
        account = replace(account, key=key)
        self._book.add(key, account)
        self.all.append(account)
        self._by_identity[identity_of(account)] = account
        self._keys.add(key)
        return account


@dataclass
class Arrival:
    """A download whose files are stored, and whose hand-ins are not yet on record."""

    name: str
    hand_ins: list[tuple[Account, Received]] = field(default_factory=list)
    worked_on: set[str] = field(default_factory=set)  # the exercises plainly worked on
    touched: set[str] = field(default_factory=set)  # also those that something might be for


def store_files(name: str, hand_ins: Sequence[HandIn], stored: StoredContents) -> Arrival:
    """Holds one hand-in's files at a time."""
    arrival = Arrival(name)
    for hand_in in hand_ins:
        submission = hand_in.read()
        received = Received(
            number=0,
            round=0,
            exercises=(),
            files=digests_of(submission),
            answer=submission.answer,
            notes=submission.notes,
            times=hand_in.times,
            marked_late=hand_in.marked_late,
            paths=tuple(item.path or item.name for _, item in hand_in.parts[:_MAX_PATHS]),
            upload=hand_in.upload,
        )
        contents = stored.of(received, submission)
        touched = stored.sorter.touched(contents)
        arrival.touched |= touched
        if not touched <= arrival.worked_on:  # otherwise it has nothing to add
            arrival.worked_on |= stored.sorter.handed_in(contents)
        arrival.hand_ins.append((hand_in.account, received))
    return arrival


@dataclass
class Receipt:
    """What a download added."""

    hand_ins: dict[HandInId, Account] = field(default_factory=dict)  # all, new or not
    added: list[HandInId] = field(default_factory=list)
    outdated: int = 0  # how many are known, and have since been followed by newer ones
    returned: int = 0  # how many go back to the files of an earlier hand-in


def record_hand_ins(
    book: Gradebook, accounts: Accounts, arrival: Arrival, exercises: Collection[str], batch: Batch
) -> Receipt:
    """`exercises` are those that the download is for."""
    deliveries = Deliveries(book, batch)
    withdrawn, round = deliveries.withdrawn, batch.rounds
    contents = digest(sorted(digest(who, _identity(new, who)) for who, new in arrival.hand_ins))
    before = deliveries.earlier_version(arrival.name, contents)
    held_before = set(before.hand_ins if before else ())
    receipt = Receipt()
    for sender, new in arrival.hand_ins:
        account = accounts.find(sender) or accounts.add(sender)
        all_earlier = book.hand_ins(account.key)
        earlier = [each for n, each in all_earlier.items() if (account.key, n) not in withdrawn]
        known = _same_as(new, account, earlier)
        was_here = known and (account.key, known.number) in held_before
        if known and not was_here and _goes_back(new, account, known, earlier):
            receipt.returned += 1
            known = None
        if known:
            stored = replace(
                new,
                number=known.number,
                round=known.round,
                exercises=tuple(sorted({*known.exercises, *exercises})),
                paths=known.paths or new.paths,
                members=known.members,
            )
            is_followed = any(other.round > known.round for other in earlier)
            receipt.outdated += is_followed and not new.times
        else:
            number = max(all_earlier, default=-1) + 1
            stored = replace(new, number=number, round=round, exercises=tuple(sorted(exercises)))
            receipt.added.append(HandInId(account.key, number))
        if stored != known:
            book.add(account.key, stored)
        receipt.hand_ins[HandInId(account.key, stored.number)] = account
    if not before or before.download != arrival.name or held_before != set(receipt.hand_ins):
        delivery = Delivery(
            number=len(deliveries.all) + 1,
            download=arrival.name,
            contents=contents,
            exercises=tuple(sorted(exercises)),
            hand_ins=tuple(receipt.hand_ins),
            added=tuple(receipt.added),
            made=now(),
        )
        book.add(CLASS, delivery)
    return receipt


def _identity(hand_in: Received, account: Account) -> str:
    # Canvas numbers each upload, which tells the same file handed in again from an old download.
    upload = hand_in.upload if account.platform == CANVAS else ""
    notes = hand_in.notes if not hand_in.files else ()
    return digest(hand_in.files, hand_in.times, upload, notes)


def _same_as(new: Received, account: Account, earlier: list[Received]) -> Received | None:
    """The latest hand-in on record that has the same files and times."""
    identity = _identity(new, account)
    for other in reversed(earlier):
        if other.migrated is not None:
            if _is_migrated_as(new, other):
                return other
        elif _identity(other, account) == identity:
            return other
    return None


def _goes_back(new: Received, account: Account, known: Received, earlier: list[Received]) -> bool:
    """Whether these files, which others have replaced, are to count as handed in once more."""
    if known.migrated is not None or (account.platform == CANVAS and new.upload):
        return False
    at_that_time = [other for other in earlier if other.times == new.times]
    return known is not at_that_time[-1]


def _is_migrated_as(new: Received, old: Received) -> bool:
    times = {attempt.time for attempt in (old.migrated or {}).values() if attempt.time}
    zoned = {time for time in new.times.values() if time.tzinfo}
    is_at_that_time = not (times and zoned) or times <= zoned
    return bool(old.files) and old.files == new.files and is_at_that_time
