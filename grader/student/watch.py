"""Grades on every save, and moves on when an exercise passes."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

import watchfiles
from rich.console import Console
from rich.text import Text

from grader.core.errors import UsageError
from grader.core.record import Record
from grader.core.student_view import for_student
from grader.core.wording.report import Study
from grader.course.exercise import Exercise
from grader.judging.jobs import Job, Settings, job_for
from grader.report.summary import score_text
from grader.report.terminal import TerminalReport
from grader.report.text import printable
from grader.student.standing_judge import Stamp, StandingJudge, course_stamp
from grader.student.workspace import Workspace, shown_path

_QUIET_MS = 20  # an editor's save can be several events; this much silence ends it
_FIRST_LOOK_MS = 100


def watch(
    workspace: Workspace, first: Exercise, settings: Settings, options: Sequence[str]
) -> None:
    """Returns when every exercise has passed. `options` go into the commands that it offers."""
    if not any(map(workspace.working_copy, workspace.course.exercises)):
        raise UsageError(Study.NOTHING_TO_WATCH())
    with contextlib.closing(StandingJudge(settings)) as judge:
        session = _Session(workspace, judge, first, options)
        session.say(Study.STARTING())
        judge.start()
        # Folders are watched, not files, since many editors save by renaming a new file.
        batches = watchfiles.watch(
            workspace.work_folder,
            recursive=not workspace.is_installed,
            step=_QUIET_MS,
            rust_timeout=_FIRST_LOOK_MS,
            yield_on_timeout=True,
        )
        # The first look comes once watching has begun, so that no save is missed.
        for number, batch in enumerate(batches):
            if batch or not number:
                # A file that goes while it is read is being saved, so another batch follows.
                with contextlib.suppress(FileNotFoundError):
                    session.look({Path(path) for _, path in batch})
            if session.current is None:
                return


class _Session:
    def __init__(
        self, workspace: Workspace, judge: StandingJudge, first: Exercise, options: Sequence[str]
    ) -> None:
        self.current: Exercise | None = first
        self._workspace = workspace
        self._judge = judge
        self._options = options
        self._console = Console(highlight=False, soft_wrap=True)
        self._graded: dict[Exercise, tuple[Job, Stamp]] = {}
        self._is_stale = False  # the screen shows an earlier save
        self._lines_above = 0

    def look(self, changed: set[Path]) -> None:
        """Grade the exercise whose answer was saved, or else the current one if it has changed."""
        copies = {e: self._workspace.working_copy(e) for e in self._workspace.course.exercises}
        saved = [e for e, path in copies.items() if path and path.absolute() in changed]
        if saved and self.current not in saved:
            self.current = saved[0]
            self._graded.pop(saved[0], None)
        self._is_stale = True
        self._lines_above = 0
        try:
            self._grade_onward()
        except UsageError as error:
            self.say(Study.WATCH_ERROR(error=error.message), "red")

    def say(self, text: str, style: str = "") -> None:
        self._console.print(Text(printable(text), style))

    def _grade_onward(self) -> None:
        while exercise := self.current:
            path = self._workspace.working_copy(exercise)
            if not path and exercise in self._graded:  # in the middle of a save
                return
            job = job_for(exercise, path)
            state = job, course_stamp(exercise)
            if self._is_stale and self._graded.get(exercise) == state:
                return
            self._graded[exercise] = state
            if not self._grade(exercise, job).all_passed:
                shown = shown_path(path or Path(exercise.stub.name))
                self.say(Study.WATCHING(path=shown), "dim")
                return
            self.current = self._workspace.upcoming(after=exercise)
        self.say(Study.COURSE_PASSED(), "bold green")

    def _grade(self, exercise: Exercise, job: Job) -> Record:
        report = TerminalReport(self._console, other_lines=self._lines_above + 1)

        def show_verdict(early: Record) -> None:
            self._clear_once()
            report.show_verdict(for_student(early))

        record = for_student(self._judge.grade(exercise, job, show_verdict))
        self._clear_once()
        if record.all_passed:
            score = score_text(record)
            passed = Study.EXERCISE_PASSED(exercise=exercise.id, score=score, title=record.title)
            self.say(f"{passed}\n", "green")
            self._lines_above += 2
        else:
            directions = self._workspace.directions(exercise, options=self._options)
            report.show(record, directions._replace(is_watched=True))
        self._workspace.keep(record, options=self._options)
        return record

    def _clear_once(self) -> None:
        if self._is_stale:
            self._console.clear()
        self._is_stale = False
