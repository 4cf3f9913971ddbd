"""`grade watch`."""

import click

from grader.cli import options
from grader.course.course import Course
from grader.student import watch as watching
from grader.student.grading import settings_for
from grader.student.workspace import Workspace


@click.command()
@options.exercise_or_next
@options.course
@options.device
@options.no_sandbox
def watch(name: str | None, course: Course, device: str, no_sandbox: bool) -> None:
    """Grade on every save, and move on when an exercise passes. Ctrl-C ends it."""
    workspace = Workspace(course)
    settings = settings_for(course, device, no_sandbox)
    watching.watch(workspace, workspace.chosen(name), settings, options.given_for_grading())
