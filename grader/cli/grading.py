"""`grade EXERCISE` and `grade all`."""

import os
import webbrowser
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
from rich.console import Console

from grader.cli import options
from grader.cli.desk import Desk, write_file
from grader.course.course import Course
from grader.course.exercise import Exercise
from grader.errors import UsageError
from grader.judging.jobs import Settings, job_for, user_cache_folder
from grader.judging.pool import JudgePool
from grader.report.junit import render_junit
from grader.report.terminal import print_overview, print_record
from grader.report.text import printable
from grader.result.record import Record
from grader.result.student_view import for_student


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

    def grade(self, paths: dict[Exercise, Path | None], judges: int = 1) -> list[Record]:
        settings = Settings(
            course_root=str(self.course.root),
            device=self.device,
            sandbox="off" if self.no_sandbox else "if available",
            cache_folder=user_cache_folder(),
        )
        jobs = [
            job_for(e, path, seed=self.seed, hidden=not self.public) for e, path in paths.items()
        ]
        with JudgePool(settings, judges) as pool:
            finished = dict(pool.grade_all(enumerate(jobs)))
        records = [finished[index] for index in sorted(finished)]
        return records if self.staff else [for_student(record) for record in records]

    def show(self, records: list[Record], print_text: Callable[[Console], None]) -> None:
        if self.as_json:
            for record in records:
                click.echo(record.to_json())
        else:
            print_text(Console())
        if self.junit:
            write_file(self.junit, render_junit(records))

    def tell(self, label: str, path: Path) -> None:
        if not self.as_json:
            shown = os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
            click.echo(f"{label}: {printable(shown)}")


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
@click.argument("name", metavar="EXERCISE")
@click.argument("file", required=False, type=click.Path(path_type=Path, readable=False))
@click.option("--open", "open_report", is_flag=True, help="Show the report in a browser.")
@_grading_options
def grade_exercise(name: str, file: Path | None, open_report: bool, **given: Any) -> None:
    """Grade FILE (a .py file, a notebook, a folder or a zip), or else the working copy."""
    grading = _Grading(**given)
    desk = Desk(grading.course)
    exercise = grading.course.exercise(name)
    if not (path := file or desk.working_copy(exercise)):
        raise UsageError(
            f"There is no {exercise.stub.name} here. Name your file: `grade {exercise.id} FILE`."
        )
    [record] = grading.grade({exercise: path})
    grading.show([record], lambda console: print_record(record, console))
    report = desk.keep(record)
    grading.tell("Report", report)
    if open_report and not webbrowser.open(report.as_uri()):
        click.echo("No browser was found to show the report in.", err=True)
    raise click.exceptions.Exit(exit_status([record]))


@click.command()
@options.jobs
@_grading_options
def grade_all(jobs: int, **given: Any) -> None:
    """Grade the working copy of every exercise."""
    grading = _Grading(**given)
    desk = Desk(grading.course)
    records = grading.grade({e: desk.working_copy(e) for e in grading.course.exercises}, jobs)
    grading.show(records, lambda console: print_overview(records, console))
    for record in records:
        desk.keep(record)
    grading.tell("Reports", desk.reports)
    raise click.exceptions.Exit(exit_status(records))
