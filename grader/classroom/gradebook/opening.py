"""Opens the gradebook in a folder, in the present format."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from grader.classroom.gradebook.store import SCHEMA, Gradebook
from grader.core.errors import UsageError

FILE = "gradebook.sqlite"
VERSION = 2
_SECONDS_TO_WAIT = 120  # for another command's transaction


@contextmanager
def open_gradebook(folder: Path, *, create: bool = False) -> Iterator[Gradebook]:
    """Any number of commands can have it open. A failure to write there is put into words."""
    path = folder / FILE
    if not (create or path.is_file()):
        raise UsageError(f"{folder} holds no gradebook. Give the --out folder of `grade batch`.")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
        connection = sqlite3.connect(path, timeout=_SECONDS_TO_WAIT, isolation_level=None)
        with closing(connection) as database:
            book = Gradebook(folder, database)
            _prepare(book, database, path)
            yield book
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
def only_batch_in(folder: Path) -> Iterator[None]:
    """SQLite's lock works on every system and ends with its process, however that ends."""
    with closing(sqlite3.connect(folder / ".lock", timeout=0, isolation_level=None)) as lock:
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != "SQLITE_BUSY":
                raise
            raise UsageError(f"Another `grade` is already running in {folder}.") from None
        yield


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _prepare(book: Gradebook, database: sqlite3.Connection, path: Path) -> None:
    version = _version(database)
    if version > VERSION:
        raise UsageError(
            f"{path} has format version {version}, and this torch-grader reads up to {VERSION}. "
            "Upgrade it."
        )
    # With a log, a commit outlives its process without waiting for the disk.
    database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
    database.execute("PRAGMA cache_size = -512")  # in kB; a class is read in order
    if version == VERSION:
        return
    with book.transaction():
        version = _version(database)  # another command may have been quicker
        if version == 0:
            for statement in SCHEMA:
                database.execute(statement)
        elif version == 1:
            from grader.classroom.gradebook.migration import migrate

            with only_batch_in(book.folder):
                migrate(book, database)
        database.execute(f"PRAGMA user_version = {VERSION}")
