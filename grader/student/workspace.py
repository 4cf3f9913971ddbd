"""Where a student's working copies, reports and progress are kept."""

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec

from grader.core.errors import UsageError
from grader.core.record import Record
from grader.course.course import Course, builtin_root, enclosing_root
from grader.course.exercise import Exercise
from grader.course.receipt import copy_in_use
from grader.report.text import printable

Stored = TypeVar("Stored")


class Progress(msgspec.Struct):
    """How the last run of an exercise went."""

    score: float
    max_score: float
    passed: bool
    started: bool = True
    format: int = 1


class _Hints(msgspec.Struct):
    shown: int = 0
    format: int = 1


@dataclass(frozen=True)
class Workspace:
    course: Course

    @property
    def reports(self) -> Path:
        inside = enclosing_root(Path.cwd()) == self.course.root
        return (self.course.root if inside else Path.cwd()) / "reports"

    @property
    def is_installed(self) -> bool:
        """Nobody edits the installed course, so its working copies lie in the current folder."""
        root = self.course.root
        return root == builtin_root() and enclosing_root(Path.cwd()) != root

    @property
    def work_folder(self) -> Path:
        return Path.cwd() if self.is_installed else self.course.root / "exercises"

    def working_copy(self, exercise: Exercise) -> Path | None:
        script = Path(exercise.stub.name) if self.is_installed else exercise.stub
        return copy_in_use(script, self.course.root)

    def progress(self, exercise: Exercise) -> Progress | None:
        return _read(self._progress_file(exercise.id), Progress)

    def edited_since_graded(self, exercise: Exercise) -> bool:
        copy, noted = self.working_copy(exercise), self._progress_file(exercise.id)
        return bool(copy and noted.is_file() and copy.stat().st_mtime > noted.stat().st_mtime)

    def upcoming(self, after: Exercise | None = None) -> Exercise | None:
        """The first exercise that has not passed, looking from `after` onward and then round."""
        exercises = self.course.exercises
        start = exercises.index(after) + 1 if after else 0
        for exercise in (*exercises[start:], *exercises[:start]):
            if not ((last := self.progress(exercise)) and last.passed):
                return exercise
        return None

    def chosen(self, name: str | None) -> Exercise:
        if exercise := self.course.exercise(name) if name else self.upcoming():
            return exercise
        raise UsageError("No exercise is left to pass. Name the one that you mean.")

    def take_hint(self, exercise: Exercise) -> int:
        """Count one more hint as given, and return how many are."""
        path = self._progress_file(f"{exercise.id}-hints")
        before = (_read(path, _Hints) or _Hints()).shown
        hints = _Hints(min(max(before, 0) + 1, len(exercise.manifest.hints)))
        write_file(path, msgspec.json.encode(hints))
        return hints.shown

    def keep(self, record: Record) -> Path:
        """Write the report, note the progress, and return the report's path."""
        from grader.report.html import render_report

        report = self.reports / f"{record.exercise}.html"
        write_file(report, render_report(record).encode())
        if record.score is not None:
            progress = Progress(
                record.score, record.max_score, record.all_passed, has_started(record)
            )
            write_file(self._progress_file(record.exercise), msgspec.json.encode(progress))
        return report

    def _progress_file(self, exercise_id: str) -> Path:
        return self.reports / ".progress" / f"{exercise_id}.json"


def has_started(record: Record) -> bool:
    if record.status != "graded":
        return record.status != "missing"
    return any(check.status not in ("todo", "blocked", "skipped") for check in record.checks)


def shown_path(path: Path) -> str:
    return printable(os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path))


def _read(path: Path, kind: type[Stored]) -> Stored | None:
    with contextlib.suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(path.read_bytes(), type=kind)
    return None


def write_file(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise UsageError(f"{path} cannot be written: {error.strerror}.") from error
