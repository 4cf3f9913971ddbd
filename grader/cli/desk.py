"""Where a student's working copies, reports and progress are kept."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

import msgspec

from grader.course.course import Course, builtin_root, enclosing_root
from grader.course.exercise import Exercise
from grader.errors import UsageError
from grader.report.html import render_report
from grader.result.record import Record


class Progress(msgspec.Struct):
    """How the last run of an exercise went."""

    score: float
    max_score: float
    passed: bool


@dataclass(frozen=True)
class Desk:
    course: Course

    @property
    def reports(self) -> Path:
        inside = enclosing_root(Path.cwd()) == self.course.root
        return (self.course.root if inside else Path.cwd()) / "reports"

    def working_copy(self, exercise: Exercise) -> Path | None:
        """Nobody edits the installed course, so its working copies lie in the current folder."""
        root = self.course.root
        is_installed = root == builtin_root() and enclosing_root(Path.cwd()) != root
        script = Path(exercise.stub.name) if is_installed else exercise.stub
        copies = [path for path in (script, script.with_suffix(".ipynb")) if path.is_file()]
        return max(copies, key=lambda path: path.stat().st_mtime, default=None)

    def progress(self, exercise: Exercise) -> Progress | None:
        with contextlib.suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(self._progress_file(exercise.id).read_bytes(), type=Progress)
        return None

    def keep(self, record: Record) -> Path:
        """Write the report, note the progress, and return the report's path."""
        report = self.reports / f"{record.exercise}.html"
        write_file(report, render_report(record).encode())
        if record.score is not None:
            progress = Progress(record.score, record.max_score, record.all_passed)
            write_file(self._progress_file(record.exercise), msgspec.json.encode(progress))
        return report

    def _progress_file(self, exercise_id: str) -> Path:
        return self.reports / ".progress" / f"{exercise_id}.json"


def write_file(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise UsageError(f"{path} cannot be written: {error.strerror}.") from error
