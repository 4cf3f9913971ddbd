"""`grade list`."""

import click
import msgspec
from rich.console import Console
from rich.table import Table
from rich.text import Text

from grader.cli import options
from grader.cli.desk import Desk
from grader.course.course import Course
from grader.report.text import format_points, printable


@click.command()
@options.course
@options.as_json
def list_exercises(course: Course, as_json: bool) -> None:
    """Show the exercises, your last scores and what is next."""
    desk = Desk(course)
    progress = {exercise: desk.progress(exercise) for exercise in course.exercises}
    if as_json:
        rows = [
            {"exercise": e.id, "title": e.manifest.title, "last": progress[e]} for e in progress
        ]
        click.echo(msgspec.json.encode(rows))
        return
    table = Table.grid(padding=(0, 2))
    for exercise, last in progress.items():
        score = f"{format_points(last.score)} / {format_points(last.max_score)}" if last else ""
        state = Text("passed", "green") if last and last.passed else Text()
        table.add_row(Text(exercise.id), Text(printable(exercise.manifest.title)), score, state)
    upcoming = next((e for e, last in progress.items() if not (last and last.passed)), None)
    console = Console(highlight=False)
    console.print(Text(printable(course.manifest.title), "bold"), "", table, "", sep="\n")
    console.print(Text(f"Next: grade {upcoming.id}" if upcoming else "Every exercise has passed."))
