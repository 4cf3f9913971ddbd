"""The SQLite file in a batch's folder. Each result is committed as it arrives."""

import hashlib
import secrets
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from msgspec import json

from grader.classroom.gradebook.model import Adjustment, Batch, Move, Result, Student
from grader.core.codec import from_json, to_json
from grader.core.errors import UsageError
from grader.core.record import Record

FILE = "gradebook.sqlite"
VERSION = 1
Value = TypeVar("Value")

_SCHEMA = f"""
BEGIN;
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE students (id TEXT PRIMARY KEY, details TEXT NOT NULL);
CREATE TABLE results (
    student TEXT, exercise TEXT, summary TEXT NOT NULL, score REAL, reported_score REAL,
    PRIMARY KEY (student, exercise)
);
CREATE TABLE records (
    student TEXT, exercise TEXT, record TEXT NOT NULL, PRIMARY KEY (student, exercise)
);
CREATE TABLE adjustments (student TEXT NOT NULL, exercise TEXT NOT NULL, details TEXT NOT NULL);
CREATE INDEX adjustments_by_student ON adjustments (student);
CREATE TABLE memos (name TEXT PRIMARY KEY, stamp TEXT NOT NULL, value BLOB NOT NULL);
PRAGMA user_version = {VERSION};
COMMIT;
"""


def digest(*values: object) -> str:
    return hashlib.sha256(json.encode(values, order="deterministic", enc_hook=str)).hexdigest()[:32]


def _text(value: object) -> str:
    return to_json(value).decode()


class Gradebook:
    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self.folder = folder
        self._database = database
        self._run = database.execute

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the changes inside are kept, or none."""
        with self._database:
            self._run("BEGIN")
            yield

    def _setting(self, name: str, kind: type[Value]) -> Value | None:
        row = self._run("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
        return json.decode(row[0], type=kind) if row else None

    def _set(self, name: str, value: object) -> None:
        self._run("REPLACE INTO settings VALUES (?, ?)", (name, _text(value)))

    def seed(self, given: int | None = None) -> int:
        """Made once, unless one is given, and then kept."""
        if given is None:
            given = self._setting("seed", int)
        seed = secrets.randbits(62) if given is None else given
        self._set("seed", seed)
        return seed

    def batch(self) -> Batch | None:
        return self._setting("batch", Batch)

    def enrol(self, batch: Batch, students: Iterable[Student]) -> None:
        """Results and adjustments of anyone who is no longer among `students` stay stored."""
        self._set("batch", batch)
        self._run("DELETE FROM students")
        rows = ((student.id, _text(student)) for student in students)
        self._database.executemany("INSERT INTO students VALUES (?, ?)", rows)

    def students(self) -> list[Student]:
        rows = self._run("SELECT details FROM students ORDER BY id COLLATE NOCASE, id")
        return [json.decode(details, type=Student) for (details,) in rows]

    def ever_graded(self) -> tuple[set[str], set[str]]:
        """The students, and the exercises, of every run so far."""
        students, exercises = (
            {value for (value,) in self._run(f"SELECT DISTINCT {column} FROM results")}
            for column in ("student", "exercise")
        )
        return students, exercises

    def results(self, student: str) -> dict[str, Result]:
        rows = self._run("SELECT exercise, summary FROM results WHERE student = ?", (student,))
        return {exercise: json.decode(summary, type=Result) for exercise, summary in rows}

    def record(self, student: str, exercise: str) -> Record:
        query = "SELECT record FROM records WHERE student = ? AND exercise = ?"
        return from_json(self._run(query, (student, exercise)).fetchone()[0], Record)

    def store(self, student: str, key: str, record: Record) -> None:
        text = _text(record)
        result = Result(
            key, record.status, record.score, record.max_score, record.repeatable, digest(text)
        )
        with self.transaction():
            self._run("REPLACE INTO records VALUES (?, ?, ?)", (student, record.exercise, text))
            self._run(
                "INSERT INTO results VALUES (?, ?, ?, ?, NULL) ON CONFLICT (student, exercise) "
                "DO UPDATE SET summary = excluded.summary, score = excluded.score",
                (student, record.exercise, _text(result), record.score),
            )

    def close_run(self) -> list[Move]:
        """Whose raw scores moved since the last run that came to its end."""
        with self.transaction():
            rows = self._run(
                "SELECT student, exercise, reported_score, score FROM results "
                "WHERE score != reported_score ORDER BY student, exercise"
            )
            moves = [Move(*row) for row in rows]
            changed = self._run(
                "UPDATE results SET reported_score = score "
                "WHERE score IS NOT NULL AND score IS NOT reported_score"
            )
            if changed.rowcount:
                self._set("moves", moves)
        return moves

    def last_moves(self) -> list[Move]:
        return self._setting("moves", list[Move]) or []

    def adjustments(self, student: str) -> dict[str, Adjustment]:
        """The latest for each exercise. Earlier ones stay in the table, as its history."""
        query = "SELECT exercise, details FROM adjustments WHERE student = ? ORDER BY rowid"
        rows = self._run(query, (student,))
        return {exercise: json.decode(details, type=Adjustment) for exercise, details in rows}

    def adjust(self, student: str, exercise: str, adjustment: Adjustment) -> None:
        row = (student, exercise, _text(adjustment))
        self._run("INSERT INTO adjustments VALUES (?, ?, ?)", row)

    def memo(self, name: str, stamp: str) -> bytes | None:
        """Something that could be worked out again, if it was noted under the same stamp."""
        query = "SELECT value FROM memos WHERE name = ? AND stamp = ?"
        row = self._run(query, (name, stamp)).fetchone()
        return bytes(row[0]) if row else None

    def has_memo(self, name: str) -> bool:
        return bool(self._run("SELECT 1 FROM memos WHERE name = ?", (name,)).fetchone())

    def note(self, name: str, stamp: str, value: bytes = b"") -> None:
        self._run("REPLACE INTO memos VALUES (?, ?, ?)", (name, stamp, value))


@contextmanager
def open_gradebook(folder: Path, *, create: bool = False) -> Iterator[Gradebook]:
    """Holds the folder's lock, and puts any failure to write there into words."""
    path = folder / FILE
    if not (create or path.is_file()):
        raise UsageError(f"{folder} holds no gradebook. Give the --out folder of `grade batch`.")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _locked(folder):
            if not path.exists():
                path.touch(mode=0o600)
            with closing(sqlite3.connect(path, isolation_level=None)) as database:
                _prepare(database, path)
                yield Gradebook(folder, database)
    except BrokenPipeError:
        raise
    except (OSError, sqlite3.OperationalError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UsageError(
            f"{getattr(error, 'filename', None) or folder} cannot be written: {cause}. What was "
            "graded is kept. Free some space or fix the cause, then run the same command again."
        ) from error
    except sqlite3.DatabaseError as error:
        raise UsageError(f"{path} cannot be used: {error}.") from error


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """SQLite's lock works on every system and ends with its process, however that ends."""
    with closing(sqlite3.connect(folder / ".lock", timeout=0, isolation_level=None)) as lock:
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != "SQLITE_BUSY":
                raise
            raise UsageError(f"Another `grade` is already running in {folder}.") from None
        yield


def _prepare(database: sqlite3.Connection, path: Path) -> None:
    [version] = database.execute("PRAGMA user_version").fetchone()
    if version > VERSION:
        raise UsageError(
            f"{path} has format version {version}, and this torch-grader reads up to {VERSION}. "
            "Upgrade it."
        )
    # With a log, a commit outlives its process without waiting for the disk.
    database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
    database.execute("PRAGMA cache_size = -512")  # in kB; a class is read in order
    if version == 0:
        database.executescript(_SCHEMA)
