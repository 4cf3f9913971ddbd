"""`grade new`."""

from pathlib import Path

import click

from grader.authoring.placing import exercise_name
from grader.authoring.scaffold import add_exercise
from grader.core.errors import UsageError
from grader.course.course import enclosing_root, root_named
from grader.student.workspace import shown_path

course_option = click.option(
    "--course",
    type=click.Path(path_type=Path, file_okay=False),
    metavar="DIR",
    help="The course, which is started if there is none. Default: the one around this folder.",
)


@click.command()
@click.argument("name")
@course_option
def new(name: str, course: Path | None) -> None:
    """Add a working exercise, such as attention or lab-2, to rewrite."""
    for path in add_exercise(course_root(course), name, commands()):
        click.echo(shown_path(path))
    id = exercise_name(name).id
    click.echo(f"Rewrite these, and prove them with `grade validate {id}` in the course.")


def course_root(course: Path | None) -> Path:
    root = root_named(course) if course else enclosing_root(Path.cwd())
    if root is None:
        raise UsageError(
            "There is no course here. Start an empty one by adding `--course DIR`, or copy the "
            "built-in one with `grade init --instructor DIR`."
        )
    return root


def commands() -> list[str]:
    """The words that no exercise can be called."""
    context = click.get_current_context().find_root()
    assert isinstance(context.command, click.Group)
    return context.command.list_commands(context)
