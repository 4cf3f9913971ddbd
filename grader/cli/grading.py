"""`grade EXERCISE` and `grade all`."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from grader.cli import completion, options
from grader.cli.debugging import debug
from grader.core.errors import UsageError
from grader.core.record import Record
from grader.core.wording.report import Study
from grader.course.course import Course
from grader.report.summary import NO_DIRECTIONS
from grader.student.grading import settings_for
from grader.student.run import Run
from grader.student.workspace import Workspace


def _grading_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        options.no_sandbox,
        click.option(
            "--staff", is_flag=True, help="Show everything: hidden checks, and fixes too."
        ),
        click.option("--public", is_flag=True, help="Run the public checks only."),
        click.option(
            "--junit",
            type=click.Path(path_type=Path, dir_okay=False),
            help="Also write JUnit XML to this file.",
        ),
        options.as_json,
        options.seed,
        options.device,
        options.course,
    ):
        command = option(command)
    return command


def _new_run(course: Course, device: str, no_sandbox: bool, **given: Any) -> Run:
    settings = settings_for(course, device, no_sandbox)
    typed = options.given_for_grading()
    return Run(workspace=Workspace(course), settings=settings, options=typed, **given)


def exit_status(records: list[Record]) -> int:
    statuses = {record.status for record in records}
    if "ungraded" in statuses:
        return 3
    if "unreadable" in statuses:
        return 2
    return 0 if all(record.all_passed for record in records) else 1


class _WithoutName(click.Command):
    def format_usage(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_usage("grade", "EXERCISE [FILE] [OPTIONS]")


@click.command(cls=_WithoutName, short_help="Grade one exercise, as in `grade ex03 [FILE]`.")
@click.argument("name", metavar="EXERCISE", shell_complete=completion.exercise_ids)
@options.file
@click.option("-v", "--verbose", is_flag=True, help="Show every check, with its inputs and output.")
@click.option("--open", "open_report", is_flag=True, help="Show the report in a browser.")
@click.option(
    "--check",
    metavar="NAME",
    default="",
    shell_complete=completion.check_names,
    help="Run one check, after those that it needs. Your progress stays as it was.",
)
@click.option(
    "--pdb", is_flag=True, help="Debug the first public check that fails. The code runs unconfined."
)
@_grading_options
def grade_exercise(
    name: str, file: Path | None, open_report: bool, check: str, pdb: bool, **given: Any
) -> None:
    """Grade FILE (a .py file, a notebook, a folder or a zip), or else the working copy."""
    given["public"] |= pdb
    run = _new_run(**given)
    if pdb and run.as_json:
        raise UsageError(Study.PDB_WITH_JSON())
    if open_report and (check or pdb):
        raise UsageError(Study.NO_REPORT_TO_OPEN())
    exercise = run.workspace.course.exercise(name)
    path = file or run.workspace.working_copy(exercise)
    if not path:
        raise UsageError(Study.NO_FILE(name=exercise.stub.name, exercise=exercise.id))
    directions = run.workspace.directions(exercise, file, run.options)
    if pdb:
        with tempfile.TemporaryDirectory() as scratch:
            replay = Path(scratch, "replay")
            record = run.grade(exercise, path, NO_DIRECTIONS, check, str(replay))
            debug(replay)
    elif check:
        record = run.grade(exercise, path, directions._replace(next_task="", report=""), check)
    else:
        record = run.grade(exercise, path, directions)
        run.workspace.keep(record, file, run.options, for_staff=run.staff)
    if open_report:
        _open_in_browser(run.workspace.report_path(exercise))
    raise click.exceptions.Exit(exit_status([record]))


def _open_in_browser(report: Path) -> None:
    import webbrowser

    if not webbrowser.open(report.as_uri()):
        click.echo(Study.NO_BROWSER(), err=True)


@click.command()
@options.jobs
@_grading_options
def grade_all(jobs: int, **given: Any) -> None:
    """Grade the working copy of every exercise."""
    raise click.exceptions.Exit(exit_status(_new_run(**given).grade_all(jobs)))
