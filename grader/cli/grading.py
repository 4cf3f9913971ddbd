"""`grade EXERCISE` and `grade all`."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from grader.cli import completion, options
from grader.cli.debugging import debug
from grader.core.errors import UsageError
from grader.core.record import Record
from grader.core.student_view import for_student
from grader.core.wording.report import Label, Study
from grader.course.course import Course
from grader.course.exercise import Exercise
from grader.judging.jobs import Settings
from grader.report.summary import NO_DIRECTIONS, Directions
from grader.student.grading import grade_file, grade_files, settings_for
from grader.student.workspace import Workspace, shown_path, write_file

if TYPE_CHECKING:
    from grader.report.terminal import TerminalReport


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

    @property
    def workspace(self) -> Workspace:
        return Workspace(self.course)

    @property
    def settings(self) -> Settings:
        return settings_for(self.course, self.device, self.no_sandbox)

    @property
    def job_fields(self) -> dict[str, Any]:
        return {"seed": self.seed, "hidden": not self.public}

    def for_reports(self, record: Record) -> Record:
        """A report shows the line. The further steps are for `grade hint` to give."""
        return record if self.staff else for_student(record)

    def print_json(self, exercise: Exercise, record: Record) -> None:
        if not self.staff:
            record = for_student(record, self.workspace.feedback(exercise))
        click.echo(record.to_json())

    def write_junit(self, records: list[Record]) -> None:
        if self.junit:
            from grader.report.junit import render_junit

            write_file(self.junit, render_junit(records))


@dataclass
class _OneExercise:
    """One run of `grade EXERCISE`."""

    grading: _Grading
    exercise: Exercise
    path: Path
    check: str
    is_verbose: bool

    def grade(self, directions: Directions, replay_file: str = "") -> Record:
        """Grade, and print the result. Returns the record as reports may show it."""
        whole = grade_file(
            self.grading.settings,
            self.exercise,
            self.path,
            on_verdict=None if self.grading.as_json else self._show_verdict,
            only=self.check,
            replay_file=replay_file,
            **self.grading.job_fields,
        )
        record = self.grading.for_reports(whole)
        if self.grading.as_json:
            self.grading.print_json(self.exercise, whole)
        else:
            self._terminal.show(record, directions)
        self.grading.write_junit([record])
        return record

    def debug(self) -> Record:
        with tempfile.TemporaryDirectory() as scratch:
            replay = Path(scratch, "replay")
            record = self.grade(NO_DIRECTIONS, str(replay))
            debug(replay)
        return record

    def _show_verdict(self, early: Record) -> None:
        self._terminal.show_verdict(self.grading.for_reports(early))

    @cached_property
    def _terminal(self) -> "TerminalReport":
        # Imported late: the judge starts first.
        from rich.console import Console

        from grader.report.terminal import TerminalReport

        is_verbose = self.is_verbose or self.grading.staff
        return TerminalReport(Console(), is_verbose, is_one_check=bool(self.check))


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
    name: str,
    file: Path | None,
    verbose: bool,
    open_report: bool,
    check: str,
    pdb: bool,
    **given: Any,
) -> None:
    """Grade FILE (a .py file, a notebook, a folder or a zip), or else the working copy."""
    given["public"] |= pdb
    grading = _Grading(**given)
    if pdb and grading.as_json:
        raise UsageError(Study.PDB_WITH_JSON())
    if open_report and (check or pdb):
        raise UsageError(Study.NO_REPORT_TO_OPEN())
    workspace = grading.workspace
    exercise = grading.course.exercise(name)
    path = file or workspace.working_copy(exercise)
    if not path:
        raise UsageError(Study.NO_FILE(name=exercise.stub.name, exercise=exercise.id))
    run = _OneExercise(grading, exercise, path, check, verbose)
    directions = workspace.directions(exercise, file, options.given_for_grading())
    if pdb:
        record = run.debug()
    elif check:
        record = run.grade(directions._replace(next_task=""))
    else:
        report = workspace.report_path(exercise.id)
        record = run.grade(directions._replace(report=shown_path(report)))
        workspace.write_report(record, directions)
        if workspace.is_own_work(exercise, file):
            workspace.note_progress(record)
            workspace.note_file(exercise, path)
        if open_report:
            _open_in_browser(report)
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
    grading = _Grading(**given)
    workspace = grading.workspace
    exercises = grading.course.exercises
    paths = {exercise: workspace.working_copy(exercise) for exercise in exercises}
    whole = grade_files(grading.settings, paths, jobs, **grading.job_fields)
    records = [grading.for_reports(record) for record in whole]
    if grading.as_json:
        for exercise, record in zip(exercises, whole, strict=True):
            grading.print_json(exercise, record)
    else:
        from rich.console import Console

        from grader.report.terminal import print_overview

        print_overview(records, Console())
        click.echo(f"{Label.REPORTS()} {shown_path(workspace.reports)}")
    grading.write_junit(records)
    for record in records:
        workspace.note_progress(record)
    for exercise, record in zip(exercises, records, strict=True):
        directions = workspace.directions(exercise, options=options.given_for_grading())
        workspace.write_report(record, directions)
    raise click.exceptions.Exit(exit_status(records))
