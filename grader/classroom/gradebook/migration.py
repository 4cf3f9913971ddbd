"""From format 1, which described the last command only and kept no files."""

import posixpath
import re
import sqlite3
from datetime import datetime
from pathlib import Path

from msgspec import Struct, json, msgpack
from msgspec.structs import replace

from grader.classroom.gradebook import model
from grader.classroom.gradebook.events import Adjustment, Attempt, Batch, Entry, Plan, Received, now
from grader.classroom.gradebook.model import Account, HandInId, Person, Student
from grader.classroom.gradebook.store import CLASS, SCHEMA, Gradebook
from grader.core.codec import from_json, to_json
from grader.core.record import Record
from grader.report.text import format_points

_TABLES = ("settings", "students", "results", "records", "adjustments", "memos")
_PLATFORMS = (model.CANVAS, model.MOODLE, model.GRADESCOPE)


class _Slot(Struct):
    key: str
    submitted: datetime | None = None


class _OldStudent(Struct):
    id: str
    name: str = ""
    aliases: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    upload: str = ""
    marked_late: bool = False
    on_roster: bool = True
    slots: dict[str, _Slot] = {}


def migrate(book: Gradebook, database: sqlite3.Connection) -> None:
    """Turn the old tables into events. The caller's transaction makes it all or nothing."""
    for table in _TABLES:
        database.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    for statement in SCHEMA:
        database.execute(statement)
    database.execute("INSERT INTO settings SELECT * FROM old_settings WHERE name = 'seed'")
    database.execute("INSERT INTO memos SELECT * FROM old_memos WHERE name LIKE 'page/%'")
    settings = dict(database.execute("SELECT name, value FROM old_settings"))
    if "batch" in settings:
        _Migration(book, database, settings).run()
    for table in _TABLES:
        database.execute(f"DROP TABLE old_{table}")


class _Migration:
    def __init__(self, book: Gradebook, database: sqlite3.Connection, settings: dict[str, str]):
        self._book = book
        self._run = database.execute
        self._batch = from_json(settings["batch"], Batch)
        self._moves = json.decode(settings.get("moves", "[]"))
        self._titles = dict(self._batch.exercises)

    def run(self) -> None:
        rows = self._run("SELECT details FROM old_students")
        listed = [json.decode(details, type=_OldStudent) for (details,) in rows]
        roster = self._roster(listed)
        rows = self._run(
            "SELECT student FROM old_results UNION SELECT student FROM old_adjustments "
            "EXCEPT SELECT id FROM old_students"
        )
        left_out = [_OldStudent(own, on_roster=not roster) for (own,) in rows]
        self._book.set_students([self._student(old) for old in listed + left_out])
        self._adjustments_and_moves()
        is_packaged = Path(self._batch.course_root).parts[-2:] == ("grader", "builtin")
        batch = replace(
            self._batch,
            is_builtin=is_packaged,
            roster=self._book.keep(to_json(roster)) if roster else "",
            exercises=dict(sorted(self._titles.items())),
            rounds=1,
            notices=[text for text in self._batch.notices if "of an earlier run" not in text],
            is_migrated=True,
        )
        self._book.add(CLASS, batch)

    def _roster(self, students: list[_OldStudent]) -> list[Person]:
        """Format 1 did not keep the roster, but left its traces in the students."""
        has_own_aliases = self._batch.layout == model.GRADESCOPE
        has_traces = any(
            not (old.files and old.on_roster)
            or (old.aliases and not has_own_aliases)
            or old.name != self._account(old).name
            for old in students
        )
        if not has_traces:
            return []
        width = max(len(old.aliases) for old in students)
        return [
            Person((old.id, *old.aliases, *[""] * (width - len(old.aliases))), old.name)
            for old in students
            if old.on_roster
        ]

    def _account(self, old: _OldStudent) -> Account:
        """As the download named them, before a roster had its say."""
        layout = self._batch.layout
        if old.slots and not old.files:
            return Account(old.id, old.name, old.aliases, model.ROSTER, old.id)
        if not old.files or layout not in _PLATFORMS:
            return Account(old.id, key=old.id)
        if layout == model.GRADESCOPE:
            return Account(old.id, old.name, old.aliases, layout, old.id)
        named = re.match(rf"(.*?)(_LATE)?_{re.escape(old.id)}_", posixpath.basename(old.files[0]))
        name = named[1] if named and named[1] not in ("anon", "LATE_anon") else ""
        return Account(old.id, name, (), layout, old.id)

    def _student(self, old: _OldStudent) -> Student:
        account = self._account(old)
        self._book.add(old.id, account)
        records = self._results(old)
        current = {
            exercise: Attempt(
                key=slot.key,
                time=slot.submitted,
                marked_late=old.marked_late,
                paths=old.files,
                upload=_upload_name(old),
            )
            for exercise, slot in old.slots.items()
        }
        left_out = {
            exercise: Attempt(key=key, is_time_lost=True)
            for exercise, (key, _) in records.items()
            if exercise not in current
        }
        planned = self._hand_in(old.id, 0, left_out, records, {})
        planned |= self._hand_in(old.id, 1, current, records, self._digests(old))
        attempts = {exercise: [attempt] for exercise, attempt in planned.items()}
        self._book.add(old.id, Plan(stamp="", attempts=attempts))
        return Student(old.id, old.name, old.aliases, (account,), on_roster=old.on_roster)

    def _results(self, old: _OldStudent) -> dict[str, tuple[str, Record]]:
        """Store them. Returns each with its key, by exercise."""
        query = "SELECT summary, record FROM old_results NATURAL JOIN old_records WHERE student = ?"
        records = {}
        for summary, text in self._run(query, (old.id,)).fetchall():
            key, record = json.decode(summary)["key"], from_json(text, Record)
            self._book.add_result(old.id, key, record)
            self._titles.setdefault(record.exercise, record.title)
            records[record.exercise] = key, record
        return records

    def _hand_in(
        self,
        account: str,
        number: int,
        attempts: dict[str, Attempt],
        records: dict[str, tuple[str, Record]],
        files: dict[str, str],
    ) -> dict[str, Attempt]:
        """Record a hand-in that has attempts in place of files. Returns them as they are stored."""
        handed_in = {}
        for exercise, attempt in attempts.items():
            key, record = records.get(exercise, ("", None))
            is_missing = record and key == attempt.key and record.status == "missing"
            if not is_missing and (record or attempt.paths):
                handed_in[exercise] = replace(
                    attempt,
                    work=attempt.key,
                    hand_in=HandInId(account, number),
                    is_seen=True,
                    is_stored=False,
                )
        if handed_in:
            hand_in = Received(
                number=number, round=0, exercises=(*attempts,), files=files, migrated=handed_in
            )
            self._book.add(account, hand_in)
        return attempts | handed_in

    def _digests(self, old: _OldStudent) -> dict[str, str]:
        """By these the same files are known when their download is given again."""
        query = "SELECT value FROM old_memos WHERE name = ?"
        memo = self._run(query, (f"contents/{old.id}",)).fetchone()
        digests: dict[str, str] = msgpack.decode(memo[0])[0] if memo else {}
        if self._batch.layout == "nbgrader":
            return {p: d for p, d in digests.items() if p.partition("/")[2] != "timestamp.txt"}
        return digests

    def _adjustments_and_moves(self) -> None:
        query = "SELECT student, exercise, details FROM old_adjustments ORDER BY rowid"
        for student, exercise, details in self._run(query).fetchall():
            fields = json.decode(details) | {"exercise": exercise}
            self._book.add(student, from_json(json.encode(fields), Adjustment))
        for move in self._moves:
            entry = Entry(
                exercise=move["exercise"],
                shown=format_points(move["after"]),
                basis=None,
                made=now(),
                shown_before=format_points(move["before"]),
                causes=("the raw score, before the upgrade",),
            )
            self._book.add(move["student"], entry)


def _upload_name(old: _OldStudent) -> str:
    """Canvas's feedback now has the type of the file that it answers."""
    if not old.upload or "/" in old.upload:
        return old.upload
    return posixpath.splitext(old.upload)[0] + posixpath.splitext(old.files[0])[1]
