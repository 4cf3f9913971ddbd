"""`grade EXERCISE` and `grade all`."""

import contextlib
import importlib
import shlex
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from grader.cli import completion, options
from grader.cli.debugging import debug
from grader.core.errors import UsageError
from grader.core.record import Record
from grader.core.student_view import for_student
from grader.course.course import Course
from grader.course.exercise import Exercise
from grader.judging.jobs import Settings, job_for, user_cache_folder
from grader.judging.pool import JudgePool
from grader.student.workspace import Workspace, shown_path, write_file

if TYPE_CHECKING:
    from rich.console import Console


def _load_views() -> None:
    """Loading them takes about as long as grading does, so it happens while the judge works."""
    importlib.import_module("grader.report.terminal")
    importlib.import_module("grader.report.html").warm_up()


def _grading_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        options.no_sandbox,
        click.option("--staff", is_flag=True, help="Show the details of hidden checks too."),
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


@dataclass(frozen=True)
class _Grading:
    course: Course
    device: str
    seed: int
    as_json: bool
    junit: Path | None
    public: bool
    staff: bool
    no_sandbox: bool

    def grade(
        self, paths: dict[Exercise, Path | None], judges: int = 1, **job_fields: Any
    ) -> list[Record]:
        settings = Settings(
            course_root=str(self.course.root),
            device=self.device,
            sandbox="off" if self.no_sandbox else "if available",
            cache_folder=user_cache_folder(),
        )
        with JudgePool(settings, judges, keep_warm=True) as pool:
            pool.start()
            jobs = [
                job_for(e, path, seed=self.seed, hidden=not self.public, **job_fields)
                for e, path in paths.items()
            ]
            # Late enough not to hold up the first job.
            (loading := threading.Timer(0.002, _load_views)).start()
            finished = dict(pool.grade_all(enumerate(jobs)))
        loading.join()
        records = [finished[index] for index in sorted(finished)]
        return records if self.staff else [for_student(record) for record in records]

    def show(self, records: list[Record], print_text: Callable[["Console"], None]) -> None:
        from rich.console import Console

        if self.as_json:
            for record in records:
                click.echo(record.to_json())
        else:
            print_text(Console())
        if self.junit:
            from grader.report.junit import render_junit

            write_file(self.junit, render_junit(records))

    def tell(self, label: str, path: Path) -> None:
        if not self.as_json:
            click.echo(f"{label}: {shown_path(path)}")


def rerun_command(exercise: Exercise, file: Path | None) -> str:
    """The running command's way of grading `exercise`, with the options that affect a result."""
    context = click.get_current_context()
    words = ["grade", exercise.id, *([shown_path(file)] if file else [])]
    for name in ("course", "device", "seed"):
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            value = context.params[name]
            words += [f"--{name}", shown_path(value.root) if name == "course" else str(value)]
    return shlex.join(words)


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
@click.argument("file", required=False, type=click.Path(path_type=Path, readable=False))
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
    grading = _Grading(**given)
    if pdb and grading.as_json:
        raise UsageError("--pdb needs the terminal, so it cannot go with --json.")
    if open_report and (check or pdb):
        raise UsageError("A run with --check or --pdb writes no report to open.")
    workspace = Workspace(grading.course)
    exercise = grading.course.exercise(name)
    if not (path := file or workspace.working_copy(exercise)):
        raise UsageError(
            f"There is no {exercise.stub.name} here. Name your file: `grade {exercise.id} FILE`."
        )
    command = "" if pdb else rerun_command(exercise, file)
    with tempfile.TemporaryDirectory() if pdb else contextlib.nullcontext("") as scratch:
        replay = Path(scratch, "replay")
        [record] = grading.grade(
            {exercise: path}, only=check, replay_file=str(replay) if pdb else ""
        )
        from grader.report.terminal import print_record

        grading.show([record], lambda console: print_record(record, console, command, bool(check)))
        if pdb:
            debug(replay)
    if not (check or pdb):
        report = workspace.keep(record)
        grading.tell("Report", report)
        if open_report:
            import webbrowser

            if not webbrowser.open(report.as_uri()):
                click.echo("No browser was found to show the report in.", err=True)
    raise click.exceptions.Exit(exit_status([record]))


@click.command()
@options.jobs
@_grading_options
def grade_all(jobs: int, **given: Any) -> None:
    """Grade the working copy of every exercise."""
    grading = _Grading(**given)
    workspace = Workspace(grading.course)
    records = grading.grade({e: workspace.working_copy(e) for e in grading.course.exercises}, jobs)
    from grader.report.terminal import print_overview

    grading.show(records, lambda console: print_overview(records, console))
    for record in records:
        workspace.keep(record)
    grading.tell("Reports", workspace.reports)
    raise click.exceptions.Exit(exit_status(records))
