"""`grade show` and `grade hint`."""

from pathlib import Path

import click
from rich.console import Console
from rich.markdown import Markdown

from grader.cli import options
from grader.core.errors import UsageError
from grader.core.wording.report import Study
from grader.course.course import Course
from grader.report.screen import MAX_WIDTH
from grader.report.text import printable
from grader.student.grading import settings_for
from grader.student.hints import give_hint
from grader.student.workspace import Workspace


@click.command()
@options.exercise_or_next
@options.course
def show(name: str | None, course: Course) -> None:
    """Print the task of an exercise. Default: the next one."""
    exercise = Workspace(course).chosen(name)
    try:
        task = printable(exercise.task.read_text("utf-8-sig", "replace"))
    except OSError as error:
        reason = str(error.strerror)
        raise UsageError(Study.NOT_READ(path=str(exercise.task), reason=reason)) from error
    console = Console()
    if console.is_terminal:
        console.print(Markdown(task, hyperlinks=False), width=min(console.width, MAX_WIDTH))
    else:
        click.echo(task, nl=False)


@click.command()
@options.exercise_or_next
@options.file
@options.course
@options.device
@options.seed
@options.no_sandbox
def hint(
    name: str | None, file: Path | None, course: Course, device: str, seed: int, no_sandbox: bool
) -> None:
    """Give one more hint on what fails now: the line, the kind of change, then the fix.

    It grades FILE, or else the working copy. Default: the next exercise.
    """
    workspace = Workspace(course)
    exercise = workspace.chosen(name)
    command = workspace.directions(exercise, file, options.given_for_grading()).hint
    settings = settings_for(course, device, no_sandbox)
    give_hint(workspace, exercise, file, settings, seed, command, Console())
