"""`check("ex03")`, which grades what a Jupyter or Colab kernel has run."""

import atexit
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import IPython.display
from msgspec.structs import replace

from grader.core.cache import user_cache_folder
from grader.core.errors import GraderError, GraderFault, UsageError
from grader.core.phrase import Message
from grader.core.record import Record
from grader.core.source.cells import code_cells
from grader.core.student_view import for_student
from grader.core.submission import Submission
from grader.core.wording.intake import Notebook
from grader.core.wording.loading import ROUTINE_NOTES
from grader.course.course import enclosing_root, find_course
from grader.intake.read import read_submission
from grader.intake.siblings import with_imported_siblings
from grader.judging.jobs import DEVICES, PRACTICE_SEED, Job, Settings
from grader.report.notebook import notebook_views
from grader.report.text import printable
from grader.student.kernel import Kernel
from grader.student.kernel_history import History, notebook_of
from grader.student.standing_judge import StandingJudge
from grader.student.workspace import Workspace

_NAME = "notebook"
_ipython: Any = IPython
_shell = _ipython.get_ipython()
_kernel = Kernel(_shell) if _shell else None


class CheckError(Exception):
    """`check` could not grade. A notebook shows the cause, without the grader's frames."""

    def _render_traceback_(self) -> list[str]:
        return [printable(f"Error: {self}")]


@dataclass(frozen=True)
class Checked:
    """What `check` returns. It is true if every check passed."""

    record: Record

    def __bool__(self) -> bool:
        return self.record.all_passed

    def _ipython_display_(self) -> None:
        """The report has been shown already."""


def check(
    exercise: str,
    *,
    course: str | os.PathLike[str] | None = None,
    device: str = "cpu",
    seed: int = PRACTICE_SEED,
) -> Checked:
    """Grade the cells that this kernel has run, and show the report.

    "cell 4" in the report is the one marked [4]. The first call starts the grader, which takes a
    few seconds; it then stays ready.
    """
    try:
        record = _check(str(exercise), Path(course) if course else None, str(device), seed)
    except GraderError as error:
        raise CheckError(error.message) from None
    except KeyboardInterrupt:
        raise CheckError(Notebook.INTERRUPTED()) from None
    _ipython.display.display(notebook_views(record), raw=True)
    return Checked(record)


def _check(name: str, course_folder: Path | None, device: str, seed: int) -> Record:
    course = find_course(course_folder)
    exercise = course.exercise(name)
    if device not in DEVICES:
        raise UsageError(Notebook.BAD_DEVICE(devices=", ".join(DEVICES), given=repr(device)))
    if not (isinstance(seed, int) and 0 <= seed < 2**63):
        raise UsageError(Notebook.BAD_SEED(given=repr(seed)))
    if _kernel is None:
        raise UsageError(Notebook.NO_KERNEL())
    judge = _judge_for(course.root, device)

    def grade(submission: Submission, stop_at_failure: bool = False) -> Record:
        job = Job(
            exercise=exercise.folder.name,
            submission=submission,
            seed=seed,
            stop_at_failure=stop_at_failure,
        )
        return judge.grade(exercise, job)

    history = _kernel.history()
    record = grade(_submission(notebook_of(history.as_run())))
    if record.all_passed:
        notes = _doubts(history, _kernel.saved_notebook(), partial(grade, stop_at_failure=True))
    else:
        notes = list(history.lost_names())
    # Every session is full of demos and magics, so notes about them tell nothing.
    notes += [note for note in record.notes if note.phrase not in ROUTINE_NOTES]
    record = replace(record, notes=notes)
    workspace = Workspace(course)
    if enclosing_root(Path.cwd()) == course.root:
        workspace.keep(record)
    return for_student(record, workspace.feedback(exercise))


@cache
def _judge_for(root: Path, device: str) -> StandingJudge:
    settings = Settings(course_root=str(root), device=device, cache_folder=user_cache_folder())
    judge = StandingJudge(settings)
    atexit.register(judge.close)
    return judge


def _submission(notebook: bytes) -> Submission:
    return with_imported_siblings(Submission({_NAME: notebook}, _NAME), Path.cwd())


def _doubts(
    history: History, saved: Path | None, grade: Callable[[Submission], Record]
) -> list[Message]:
    """Why cells that pass in this kernel may fail when the notebook is handed in."""
    if saved:
        try:
            submission = read_submission(saved)
            cells = code_cells(saved.name, saved.read_bytes())
        except UsageError as error:
            return [Notebook.SAVED_FAILS(path=saved.name, reason=error.message)]
        if reason := _first_failure(grade(submission)):
            return [Notebook.SAVED_FAILS(path=saved.name, reason=reason)]
        if {cell.text.strip() for cell in cells} >= {text.strip() for text in history.as_saved()}:
            return []  # it is up to date, so there is nothing to guess
    cells_as_saved = history.as_saved()
    if cells_as_saved == [text for text in history.as_run() if text]:
        return []
    reason = _first_failure(grade(_submission(notebook_of(cells_as_saved))))
    return [Notebook.MAY_FAIL_WHEN_SAVED(reason=reason)] if reason else []


def _first_failure(record: Record) -> Message | None:
    if record.status == "ungraded":
        raise GraderFault(record.message)
    for result in for_student(record).checks:
        if result.status not in ("passed", "skipped"):
            return Notebook.WOULD_FAIL_CHECK(title=result.title, message=result.message)
    return record.message if record.status != "graded" else None
