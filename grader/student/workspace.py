"""Where a student's working copies, reports and progress are kept."""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

import msgspec

from grader.core.errors import UsageError
from grader.core.record import Record
from grader.core.student_view import Feedback, feedback_level, for_student
from grader.core.wording.report import Study
from grader.course.course import Course, builtin_root, enclosing_root
from grader.course.exercise import Exercise
from grader.course.policy import read_rules
from grader.course.receipt import copy_in_use, digest, read_receipt
from grader.report.summary import Directions, has_started
from grader.report.text import printable
from grader.student.command_line import command_line

Stored = TypeVar("Stored")


class Progress(msgspec.Struct):
    """How the last run of an exercise went."""

    score: float
    max_score: float
    passed: bool
    started: bool = True
    file: str = ""  # what was graded, if the student named it
    format: int = 1


class _Hints(msgspec.Struct):
    shown: int = 0
    about: str = ""  # the failure that they were for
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
        return copy_in_use(self._script(exercise), self.course.root)

    def is_untouched(self, exercise: Exercise) -> bool:
        """Whether the working copy is still as it was handed out."""
        copy, receipt = self.working_copy(exercise), read_receipt(self.course.root)
        return bool(copy and receipt and digest(copy.read_bytes()) in receipt.files.values())

    def present_answer(self, exercise: Exercise) -> Path | None:
        """The working copy, or else the file that was graded last."""
        if copy := self.working_copy(exercise):
            return copy
        last = self.progress(exercise)
        return Path(last.file) if last and os.path.exists(last.file) else None

    def feedback(self, exercise: Exercise) -> Feedback:
        """How far findings take the student in this exercise."""
        setting = self.course.manifest.feedback
        return feedback_level(setting, marks_are_open=self._may_earn_marks(exercise))

    def directions(
        self, exercise: Exercise, file: Path | None = None, options: Sequence[str] = ()
    ) -> Directions:
        """What a report on `file` offers. `options` are those that affect a result."""
        words = [exercise.id, *([shown_path(file)] if file else []), *options]
        course = options[:2] if "--course" in options[:1] else ()
        answer = file or self.working_copy(exercise)
        upcoming = self.upcoming(after=exercise) if self.working_copy(exercise) else None
        next_task = ""
        if upcoming and upcoming != exercise and self._is_own_work(exercise, file):
            next_task = command_line("show", upcoming.id, *course)
        return Directions(
            grade=command_line(*words),
            hint=command_line("hint", *words),
            task=command_line("show", exercise.id, *course),
            next_task=next_task,
            file=shown_path(answer) if answer else "",
            report=shown_path(self.report_path(exercise)),
        )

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
        raise UsageError(Study.NOTHING_LEFT())

    def take_hint(self, exercise: Exercise, about: str, count: int) -> int:
        """Count one more of `count` hints as given, and return how many are.

        They start again from the first when they are `about` another failure.
        """
        path = self._progress_file(f"{exercise.id}-hints")
        before = _read(path, _Hints)
        given = max(before.shown, 0) if before and before.about == about else 0
        hints = _Hints(min(given + 1, count), about)
        write_file(path, msgspec.json.encode(hints))
        return hints.shown

    def keep(
        self,
        record: Record,
        file: Path | None = None,
        options: Sequence[str] = (),
        for_staff: bool = False,
    ) -> None:
        """Write the report on `file` or the working copy, and note the student's progress."""
        from grader.report.html import render_report

        exercise = self.course.exercise(record.exercise)
        shown = record if for_staff else for_student(record)
        page = render_report(shown, self.directions(exercise, file, options))
        write_file(self.report_path(exercise), page.encode())
        if record.score is None or not self._is_own_work(exercise, file):
            return
        progress = Progress(
            record.score,
            record.max_score,
            passed=record.all_passed,
            started=has_started(record),
            file=shown_path(file) if file else "",
        )
        write_file(self._progress_file(exercise.id), msgspec.json.encode(progress))

    def report_path(self, exercise: Exercise) -> Path:
        return self.reports / f"{exercise.id}.html"

    def _is_own_work(self, exercise: Exercise, file: Path | None) -> bool:
        """Whether grading `file` says how far the student is, as only their own copy does."""
        if file is None or not self.working_copy(exercise):
            return True
        script = self._script(exercise).resolve()
        return file.resolve() in (script, script.with_suffix(".ipynb"), script.parent)

    def _may_earn_marks(self, exercise: Exercise) -> bool:
        course = self.course
        policy = course.manifest.policy
        if policy and policy.deadline:
            ids = [each.id for each in course.exercises]
            try:
                rules = read_rules(policy, ids, lambda name: course.exercise(name).id)
            except UsageError:  # the instructor hears of that from `grade batch`
                return True
            return not rules.has_closed(exercise.id, datetime.now(UTC))
        # An instructor's handout does not tell its deadlines.
        receipt = read_receipt(course.root)
        return exercise.is_handout and not (receipt and receipt.builtin)

    def _script(self, exercise: Exercise) -> Path:
        return Path(exercise.stub.name) if self.is_installed else exercise.stub

    def _progress_file(self, exercise_id: str) -> Path:
        return self.reports / ".progress" / f"{exercise_id}.json"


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
        raise UsageError(Study.NOT_WRITTEN(path=str(path), reason=str(error.strerror))) from error
