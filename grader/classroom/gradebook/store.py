"""The SQLite file in a batch's folder: events and file contents, which are only ever added to."""

import hashlib
import secrets
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, reduce
from operator import or_
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from msgspec import json

from grader.classroom.gradebook.events import (
    Acceptance,
    Adjustment,
    Batch,
    Doubt,
    Event,
    Received,
    Result,
    now,
)
from grader.classroom.gradebook.model import Account, HandInId, Person, Student
from grader.core.codec import from_json, to_json
from grader.core.record import Record
from grader.core.submission import Submission

CLASS = ""  # the account of the events that concern everyone

SCHEMA = [
    """CREATE TABLE events (
        id INTEGER PRIMARY KEY, time TEXT NOT NULL, account TEXT NOT NULL, kind TEXT NOT NULL,
        details TEXT NOT NULL
    )""",
    "CREATE INDEX events_by_account ON events (account, kind)",
    "CREATE INDEX events_by_kind ON events (kind)",
    "CREATE TABLE contents (digest TEXT PRIMARY KEY, data BLOB NOT NULL)",
    *(
        f"CREATE TRIGGER no_{change}_in_{table} BEFORE {change} ON {table} "
        "BEGIN SELECT RAISE(ABORT, 'a gradebook only adds'); END"
        for table in ("events", "contents")
        for change in ("update", "delete")
    ),
    """CREATE VIEW adjustments AS
        SELECT account AS student, json_extract(details, '$.exercise') AS exercise, details
        FROM events WHERE kind = 'adjustment' ORDER BY id""",
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    # These two hold what follows from the events, to spare working it out again.
    "CREATE TABLE students (id TEXT PRIMARY KEY, details TEXT NOT NULL)",
    "CREATE TABLE memos (name TEXT PRIMARY KEY, stamp TEXT NOT NULL, value BLOB NOT NULL)",
]

Kind = TypeVar("Kind", bound=Event)


class Filed(NamedTuple):
    id: int  # later events have higher ones
    account: str
    event: Any


def digest(*values: object) -> str:
    return hashlib.sha256(json.encode(values, order="deterministic", enc_hook=str)).hexdigest()[:32]


def round_seed(seed: int, round: int) -> int:
    """Later work gets other inputs than those on the feedback pages already written."""
    return int(digest(seed, round)[:15], 16) if round else seed


def _tag(kind: type[Event | Account]) -> str:
    return str(kind.__struct_config__.tag)


@cache
def _selection(kinds: tuple[type[Event | Account], ...]) -> tuple[str, Any]:
    """The SQL condition for events of these kinds, and the type that decodes them."""
    tags = ", ".join(f"'{_tag(kind)}'" for kind in kinds)
    return f"kind IN ({tags})", reduce(or_, kinds)


class Gradebook:
    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self.folder = folder
        self._database = database
        self._run = database.execute

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the changes inside are kept, or none. Other writers wait, and readers do not."""
        if self._database.in_transaction:
            yield
            return
        with self._database:
            self._run("BEGIN IMMEDIATE")
            yield

    def add(self, account: str, event: Event | Account) -> None:
        self._run(
            "INSERT INTO events (time, account, kind, details) VALUES (?, ?, ?, ?)",
            (now().isoformat(), account, _tag(type(event)), to_json(event).decode()),
        )

    def events(self, account: str | None, *kinds: type[Event | Account]) -> Iterator[Filed]:
        """The events of these kinds, oldest first, of one account or else of all."""
        condition, union = _selection(kinds)
        query = f"SELECT id, account, details FROM events WHERE {condition}"
        if account is None:
            rows = self._run(f"{query} ORDER BY id")
        else:
            rows = self._run(f"{query} AND account = ? ORDER BY +id", (account,))
        for number, owner, details in rows:
            yield Filed(number, owner, from_json(details, union))

    def latest(self, kind: type[Kind], condition: str = "1", *values: object) -> Kind | None:
        query = f"SELECT details FROM events WHERE kind = ? AND {condition} ORDER BY id DESC"
        row = self._run(f"{query} LIMIT 1", (_tag(kind), *values)).fetchone()
        return from_json(row[0], kind) if row else None

    def last_event(self) -> int:
        return int(self._run("SELECT coalesce(max(id), 0) FROM events").fetchone()[0])

    def has_decisions_since(self, event: int) -> bool:
        """Whether a person has changed a grade after that event."""
        condition, _ = _selection((Adjustment, Acceptance))
        query = f"SELECT 1 FROM events WHERE id > ? AND {condition}"
        return bool(self._run(query, (event,)).fetchone())

    def batch(self) -> Batch | None:
        return self.latest(Batch)

    def max_score(self, exercise: str) -> float:
        condition = (
            "json_extract(details, '$.exercise') = ? AND json_extract(details, '$.max_score') > 0"
        )
        result = self.latest(Result, condition, exercise)
        return result.max_score if result else 0.0

    def accounts(self) -> list[Account]:
        """Oldest first."""
        return [filed.event for filed in self.events(None, Account)]

    def hand_ins(self, account: str) -> dict[int, Received]:
        """By number, each as it is known now."""
        return {filed.event.number: filed.event for filed in self.events(account, Received)}

    def hand_in(self, own: HandInId) -> Received:
        return self.hand_ins(own.account)[own.number]

    def keep(self, data: bytes, name: str = "") -> str:
        """Store something once, however often it comes. Returns its name, which is its digest."""
        name = name or hashlib.sha256(data).hexdigest()[:32]
        if not self._run("SELECT 1 FROM contents WHERE digest = ?", (name,)).fetchone():
            self._run("INSERT OR IGNORE INTO contents VALUES (?, ?)", (name, data))
        return name

    def content(self, name: str) -> bytes:
        return bytes(self._run("SELECT data FROM contents WHERE digest = ?", (name,)).fetchone()[0])

    def submission(self, hand_in: Received, paths: Iterable[str]) -> Submission:
        files = {path: self.content(hand_in.files[path]) for path in paths}
        return Submission(files, hand_in.answer, hand_in.notes)

    def roster(self, name: str) -> list[Person]:
        return from_json(self.content(name), list[Person]) if name else []

    def record(self, name: str) -> Record:
        return from_json(self.content(name), Record)

    def add_result(self, account: str, key: str, record: Record, libraries: str = "") -> Result:
        blocked = [check for check in record.checks if check.passes_once_repaired]
        lacks_library = any(hold.cause == "library" for hold in record.holds)
        with self.transaction():
            result = Result(
                exercise=record.exercise,
                key=key,
                record=self.keep(to_json(record)),
                status=record.status,
                score=record.score,
                max_score=record.max_score,
                blocked_points=round(sum(c.max_points - c.points for c in blocked), 2),
                doubts=tuple(Doubt(h.cause, h.subject, h.message) for h in record.holds),
                libraries=libraries if lacks_library else "",
                repeatable=record.repeatable,
            )
            self.add(account, result)
        return result

    def seed(self) -> int:
        return int(self._run("SELECT value FROM settings WHERE name = 'seed'").fetchone()[0])

    def choose_seed(self, given: int | None) -> int:
        """Made once, unless one is given, and then kept."""
        verb = "INSERT OR IGNORE" if given is None else "REPLACE"
        seed = secrets.randbits(62) if given is None else given
        self._run(f"{verb} INTO settings VALUES ('seed', ?)", (str(seed),))
        return self.seed()

    def students(self) -> list[Student]:
        rows = self._run("SELECT details FROM students ORDER BY id COLLATE NOCASE, id")
        return [json.decode(details, type=Student) for (details,) in rows]

    def set_students(self, students: Iterable[Student]) -> None:
        self._run("DELETE FROM students")
        rows = ((student.id, json.encode(student).decode()) for student in students)
        self._database.executemany("INSERT INTO students VALUES (?, ?)", rows)

    def memo(self, name: str, stamp: str = "") -> bytes | None:
        """Something that could be worked out again, if it was noted under the same stamp."""
        query = "SELECT value FROM memos WHERE name = ? AND stamp = ?"
        row = self._run(query, (name, stamp)).fetchone()
        return bytes(row[0]) if row else None

    def has_memo(self, name: str) -> bool:
        return bool(self._run("SELECT 1 FROM memos WHERE name = ?", (name,)).fetchone())

    def note(self, name: str, stamp: str, value: bytes = b"") -> None:
        self._run("REPLACE INTO memos VALUES (?, ?, ?)", (name, stamp, value))
