"""`grade list`."""

import click
import msgspec
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from grader.cli import options
from grader.core.wording.report import Label, Study
from grader.course.course import Course
from grader.report.text import format_points, printable
from grader.student.workspace import Progress, Workspace, shown_path


@click.command()
@options.course
@options.as_json
def list_exercises(course: Course, as_json: bool) -> None:
    """Show the exercises, your last scores and what is next."""
    workspace = Workspace(course)
    progress = {exercise: workspace.progress(exercise) for exercise in course.exercises}
    if as_json:
        rows = [
            {"exercise": e.id, "title": e.manifest.title, "last": progress[e]} for e in progress
        ]
        click.echo(msgspec.json.encode(rows))
        return
    upcoming = workspace.upcoming()
    table = Table.grid("", "", "", Column(justify="right"), "", padding=(0, 2))
    for exercise, last in progress.items():
        shown = last if last and last.started else None
        score = f"{format_points(shown.score)} / {format_points(shown.max_score)}" if shown else ""
        state = _state(shown, bool(last) and workspace.edited_since_graded(exercise))
        names = map(Text, map(printable, (exercise.id, exercise.manifest.title)))
        table.add_row(">" if exercise == upcoming else "", *names, score, state)
    passed = sum(last.passed for last in progress.values() if last)
    console = Console(highlight=False)
    console.print(Text(printable(course.manifest.title), "bold"), "", table, "", sep="\n")
    click.echo(Study.PASSED_SO_FAR(passed=passed, count=len(progress)))
    if upcoming and (copy := workspace.working_copy(upcoming)):
        click.echo(Study.NEXT_EXERCISE(exercise=printable(upcoming.id), path=shown_path(copy)))
    elif upcoming:
        click.echo(Study.NEXT_WORKSPACE())


def _state(last: Progress | None, is_edited: bool) -> Text:
    if not last:
        return Text(Label.NOT_GRADED_YET() if is_edited else "", "dim")
    state, style = (Label.PASSED(), "green") if last.passed else (Label.IN_PROGRESS(), "yellow")
    return Text(Label.EDITED_SINCE(state=state) if is_edited else state, style)
