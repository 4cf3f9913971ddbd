"""`grade import`."""

from pathlib import Path

import click
from rich.console import Console

from grader.authoring.importing.run import Imported, import_assignments
from grader.authoring.importing.sources import read_source
from grader.cli.authoring import commands, course_option, course_root
from grader.report.text import printable


@click.command("import")
@click.argument("source", type=click.Path(path_type=Path, exists=True))
@course_option
@click.option("--name", metavar="NAME", help="The exercise's id. Default: from SOURCE's name.")
@click.option(
    "--solution",
    "solutions",
    multiple=True,
    type=click.Path(path_type=Path, exists=True, dir_okay=False),
    metavar="FILE",
    help="The file that the tests grade, where that is not plain. May be repeated.",
)
def import_source(
    source: Path, course: Path | None, name: str | None, solutions: tuple[Path, ...]
) -> None:
    """Make an exercise of an assignment for nbgrader, Otter, pytest or unittest.

    SOURCE is an nbgrader source folder, an Otter master notebook, or a folder with a solution and
    its tests. Its code is run. Exit status 1 means that a test was not carried over.
    """
    root = course_root(course)
    assignments = read_source(source, solutions)
    with Console(stderr=True).status("Trying the tests on the solution"):
        imported = import_assignments(assignments, root, name, commands())
    for exercise in imported:
        click.echo(printable(_summary(exercise)))
        for remark in exercise.remarks():
            click.echo(printable(f"  {remark}"))
    if ids := [exercise.name.id for exercise in imported if exercise.files]:
        click.echo(printable(f"Next, in {root}: grade validate {' '.join(ids)}"))
    if any(exercise.plan.left_out or not exercise.files for exercise in imported):
        click.get_current_context().exit(1 if ids else 2)


def _summary(exercise: Imported) -> str:
    plan, id = exercise.plan, exercise.name.id
    if not exercise.files:
        return f"{id}: not imported, since it has no test that can become a check."
    hidden = sum(case.hidden for case in plan.cases)
    manual = plan.assignment.manual
    lines = [
        f"{id}: exercises/{exercise.name.folder} and solutions/{exercise.name.folder}",
        f"Checks: {len(plan.cases) - hidden} public and {hidden} hidden. "
        f"Points: {sum(case.points for case in plan.cases):g}.",
    ]
    if manual:
        points = sum(item.points for item in manual)
        lines.append(
            f"Marked by hand: {', '.join(item.id for item in manual)}. Points: {points:g}."
        )
    if plan.assignment.provided:
        lines.append(f"Students also get: {', '.join(_tops(plan.assignment.provided))}.")
    if plan.assignment.private:
        lines.append(f"Kept from students: {', '.join(_tops(plan.assignment.private))}.")
    return "\n  ".join(lines)


def _tops(paths: dict[str, bytes]) -> list[str]:
    """The files, or if they are many, their folders."""
    if len(paths) <= 8:
        return list(paths)
    return sorted({"".join(path.partition("/")[:2]) for path in paths})
