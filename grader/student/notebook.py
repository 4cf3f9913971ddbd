"""`check("ex03")`, which grades what a Jupyter or Colab kernel has run."""

import ast
import atexit
import base64
import io
import json
import os
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import IPython.display
from msgspec.structs import replace
from rich.console import Console

from grader.core.errors import GraderFault, UsageError
from grader.core.record import Record
from grader.core.student_view import for_student
from grader.core.submission import Submission
from grader.course.course import enclosing_root, find_course
from grader.intake.siblings import with_imported_siblings
from grader.judging.jobs import DEVICES, PRACTICE_SEED, Job, Settings, user_cache_folder
from grader.report.html import render_report
from grader.report.terminal import MAX_WIDTH, print_record
from grader.report.text import printable
from grader.student.standing_judge import StandingJudge
from grader.student.workspace import Workspace

_NAME = "notebook"
# Every session is full of demos and magics, so notes about them tell nothing.
_ROUTINE_NOTES = ("not needed by the graded code.", "magics and shell commands are never run.")
_SUMMARY = '<pre style="font-size:13px;line-height:1.35;white-space:pre-wrap">{code}</pre>'
# In a frame, the page's styles cannot reach the notebook.
_FULL_REPORT = (
    "<details><summary>The full report, with charts</summary>"
    '<iframe title="Report" sandbox style="width:100%;height:640px;border:0" '
    'src="data:text/html;charset=utf-8;base64,{}"></iframe></details>'
)
_ipython: Any = IPython
_judges: dict[Settings, StandingJudge] = {}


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
        record = _grade(str(exercise), Path(course) if course else None, str(device), seed)
    except (UsageError, GraderFault) as error:
        raise CheckError(str(error)) from None
    _show(record)
    return Checked(record)


def _grade(name: str, given: Path | None, device: str, seed: int) -> Record:
    course = find_course(given)
    exercise = course.exercise(name)
    if device not in DEVICES:
        raise UsageError(f"`device` must be one of {', '.join(DEVICES)}, not {device!r}.")
    if not (isinstance(seed, int) and 0 <= seed < 2**63):
        raise UsageError(f"`seed` must be a whole number from 0, not {seed!r}.")
    job = Job(exercise=exercise.folder.name, submission=_what_has_run(), seed=seed)
    settings = Settings(
        course_root=str(course.root), device=device, cache_folder=user_cache_folder()
    )
    if settings not in _judges:
        _judges[settings] = StandingJudge(settings)
        atexit.register(_judges[settings].close)
    record = for_student(_judges[settings].grade(exercise, job))
    record = replace(record, notes=[n for n in record.notes if not n.endswith(_ROUTINE_NOTES)])
    if enclosing_root(Path.cwd()) == course.root:
        Workspace(course).keep(record)
    return record


def _what_has_run() -> Submission:
    """The kernel's history, as a notebook in which cell n is `In[n]`."""
    if (shell := _ipython.get_ipython()) is None:
        raise UsageError("`check` is for Jupyter, Colab and IPython. For a file, run `grade`.")
    history = shell.history_manager
    cells = [
        {"cell_type": "code", "source": typed if _parses(python) else ""}
        for typed, python in zip(history.input_hist_raw, history.input_hist_parsed, strict=True)
    ]
    notebook = json.dumps({"cells": cells[1:]}).encode()
    return with_imported_siblings(Submission({_NAME: notebook}, _NAME), Path.cwd())


def _parses(python: str) -> bool:
    """The kernel ran nothing of a cell that does not."""
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(python)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _show(record: Record) -> None:
    console = Console(file=io.StringIO(), record=True, width=MAX_WIDTH, force_jupyter=False)
    print_record(record, console)
    page = base64.b64encode(render_report(record).encode()).decode()
    views = {
        "text/plain": console.export_text(clear=False),
        "text/html": console.export_html(inline_styles=True, code_format=_SUMMARY)
        + _FULL_REPORT.format(page),
    }
    _ipython.display.display(views, raw=True)
