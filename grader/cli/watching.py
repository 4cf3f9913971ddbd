"""`grade watch`."""

import contextlib
from pathlib import Path

import click
import watchfiles
from rich.console import Console
from rich.text import Text

from grader.cli import options
from grader.cli.grading import rerun_command
from grader.core.errors import UsageError
from grader.core.record import Record
from grader.core.student_view import for_student
from grader.course.course import Course
from grader.course.exercise import Exercise
from grader.judging.jobs import Job, Settings, job_for, user_cache_folder
from grader.report.summary import score_text
from grader.report.terminal import print_record
from grader.report.text import printable
from grader.student.standing_judge import Stamp, StandingJudge, course_stamp
from grader.student.workspace import Workspace, has_started, shown_path

_QUIET_MS = 20  # an editor's save can be several events; this much silence ends it
_FIRST_LOOK_MS = 100


@click.command()
@options.exercise_or_next
@options.course
@options.device
@options.no_sandbox
def watch(name: str | None, course: Course, device: str, no_sandbox: bool) -> None:
    """Grade on every save, and move on when an exercise passes. Ctrl-C ends it."""
    workspace = Workspace(course)
    first = workspace.chosen(name)
    if not any(map(workspace.working_copy, course.exercises)):
        raise UsageError("There is nothing to watch here. Make a workspace with `grade init DIR`.")
    settings = Settings(
        course_root=str(course.root),
        device=device,
        sandbox="off" if no_sandbox else "if available",
        cache_folder=user_cache_folder(),
    )
    with contextlib.closing(StandingJudge(settings)) as judge:
        click.echo("Starting the grader ...")
        judge.start()
        session = _Session(workspace, judge, first)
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
    def __init__(self, workspace: Workspace, judge: StandingJudge, first: Exercise) -> None:
        self.current: Exercise | None = first
        self._workspace = workspace
        self._judge = judge
        self._console = Console(highlight=False, soft_wrap=True)
        self._graded: dict[Exercise, tuple[Job, Stamp]] = {}

    def look(self, changed: set[Path]) -> None:
        """Grade the exercise whose answer was saved, or else the current one if it has changed."""
        copies = {e: self._workspace.working_copy(e) for e in self._workspace.course.exercises}
        saved = [e for e, path in copies.items() if path and path.absolute() in changed]
        if saved and self.current not in saved:
            self.current = saved[0]
            self._graded.pop(saved[0], None)
        try:
            self._grade_onward()
        except UsageError as error:
            self._say(f"Error: {error}\nWatching for a change.", "red")

    def _grade_onward(self) -> None:
        is_first = True
        while exercise := self.current:
            path = self._workspace.working_copy(exercise)
            if not path and exercise in self._graded:  # in the middle of a save
                return
            state = job_for(exercise, path), course_stamp(exercise)
            if is_first and self._graded.get(exercise) == state:
                return
            self._graded[exercise] = state
            record = for_student(self._judge.grade(exercise, state[0]))
            if is_first:
                self._console.clear()
            is_first = False
            if not record.all_passed:
                self._show(exercise, record)
                return
            self._workspace.keep(record)
            self._say(f"{exercise.id} passed: {score_text(record)}. {record.title}\n", "green")
            self.current = self._workspace.upcoming(after=exercise)
        self._say("Every exercise has passed.", "bold green")

    def _show(self, exercise: Exercise, record: Record) -> None:
        if has_started(record):
            print_record(record, self._console, rerun_command(exercise, None))
            self._say(f"Report: {shown_path(self._workspace.keep(record))}")
        else:
            self._workspace.keep(record)
            self._say(f"{exercise.id}  {record.title}", "bold")
            self._say(f"Not started yet. `grade show {exercise.id}` prints the task.")
        path = self._workspace.working_copy(exercise) or Path(exercise.stub.name)
        self._say(f"Watching {shown_path(path)}. Stuck? `grade hint {exercise.id}`", "dim")

    def _say(self, text: str, style: str = "") -> None:
        self._console.print(Text(printable(text), style))
