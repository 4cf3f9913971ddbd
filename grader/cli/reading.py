"""`grade show` and `grade hint`."""

import click
from rich.console import Console
from rich.markdown import Markdown

from grader.cli import options
from grader.core.errors import UsageError
from grader.course.course import Course
from grader.report.terminal import MAX_WIDTH, print_hints
from grader.report.text import printable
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
        raise UsageError(f"{exercise.task} cannot be read: {error.strerror}.") from error
    console = Console()
    if console.is_terminal:
        console.print(Markdown(task, hyperlinks=False), width=min(console.width, MAX_WIDTH))
    else:
        click.echo(task, nl=False)


@click.command()
@options.exercise_or_next
@options.course
def hint(name: str | None, course: Course) -> None:
    """Give one more hint for an exercise. Default: the next one."""
    workspace = Workspace(course)
    exercise = workspace.chosen(name)
    hints = exercise.manifest.hints
    shown = workspace.take_hint(exercise) if hints else 0
    ending = f"`grade hint {exercise.id}` gives the next one."
    if shown == len(hints):
        ending = "That was the last hint." if hints else f"{exercise.id} has no hints."
    print_hints(hints, shown, ending, Console())
