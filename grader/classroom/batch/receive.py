"""Adds a download's hand-ins to the gradebook, and their files, each stored once."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from grader.classroom.batch.contents import StoredContents
from grader.classroom.download.handin import HandIn
from grader.classroom.download.model import identity_of
from grader.classroom.gradebook.events import Received
from grader.classroom.gradebook.model import CANVAS, Account, HandInId
from grader.classroom.gradebook.store import Gradebook, digest
from grader.core.codec import from_msgpack, to_msgpack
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

    source: Path
    hand_ins: list[tuple[Account, Received]]
    worked_on: set[str]  # the exercises that someone has plainly worked on
    touched: set[str]  # also those that something might be for


def store_files(
    book: Gradebook, source: Path, hand_ins: Sequence[HandIn], contents: StoredContents
) -> Arrival:
    """Holds one hand-in's files at a time."""
    arrival = Arrival(source, [], set(), set())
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
        description = contents.store(received, submission)
        arrival.worked_on.update(description.worked_on)
        arrival.touched.update(description.touched)
        arrival.hand_ins.append((hand_in.account, received))
    return arrival


@dataclass
class Receipt:
    """What a download added."""

    hand_ins: dict[HandInId, Account]  # all that it holds, new or not
    added: int = 0
    outdated: int = 0  # how many are known, and have since been followed by newer ones


def record_hand_ins(
    book: Gradebook, accounts: Accounts, arrival: Arrival, exercises: Collection[str], round: int
) -> Receipt:
    """`exercises` are those that the download is for."""
    memo_name = f"download/{digest(str(arrival.source).encode(errors='replace'))}"
    memo = book.memo(memo_name)
    seen_before = from_msgpack(memo, set[str]) if memo else set()
    seen = set()
    receipt = Receipt({})
    for sender, new in arrival.hand_ins:
        account = accounts.find(sender) or accounts.add(sender)
        earlier = book.hand_ins(account.key)
        mark = digest(account.key, _identity(new, account))
        seen.add(mark)
        known = _known_as(new, account, list(earlier.values()), mark in seen_before)
        if known:
            stored = replace(
                new,
                number=known.number,
                round=known.round,
                exercises=tuple(sorted({*known.exercises, *exercises})),
                paths=known.paths or new.paths,
                members=known.members,
            )
            is_followed = any(other.round > known.round for other in earlier.values())
            receipt.outdated += is_followed and not new.times
        else:
            number = max(earlier, default=-1) + 1
            stored = replace(new, number=number, round=round, exercises=tuple(sorted(exercises)))
            receipt.added += 1
        if stored != known:
            book.add(account.key, stored)
        receipt.hand_ins[HandInId(account.key, stored.number)] = account
    if seen != seen_before:
        book.note(memo_name, "", to_msgpack(seen))
    return receipt


def _identity(hand_in: Received, account: Account) -> str:
    # Canvas numbers each upload, which tells the same file handed in again from an old download.
    upload = hand_in.upload if account.platform == CANVAS else ""
    notes = hand_in.notes if not hand_in.files else ()
    return digest(hand_in.files, hand_in.times, upload, notes)


def _known_as(
    new: Received, account: Account, earlier: list[Received], was_in_download: bool
) -> Received | None:
    """The hand-in on record that this one is, if any.

    Going back to earlier files is a new hand-in. Grading an earlier download again is not.
    """
    identity = _identity(new, account)
    at_that_time = [other for other in earlier if other.times == new.times]
    for other in reversed(earlier):
        if other.migrated is not None:
            if _is_migrated_as(new, other):
                return other
        elif _identity(other, account) == identity:
            is_numbered = account.platform == CANVAS and bool(new.upload)
            return other if was_in_download or is_numbered or other is at_that_time[-1] else None
    return None


def _is_migrated_as(new: Received, old: Received) -> bool:
    times = {attempt.time for attempt in (old.migrated or {}).values() if attempt.time}
    zoned = {time for time in new.times.values() if time.tzinfo}
    is_at_that_time = not (times and zoned) or times <= zoned
    return bool(old.files) and old.files == new.files and is_at_that_time
