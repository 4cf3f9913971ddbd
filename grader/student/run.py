"""One run of `grade EXERCISE` or `grade all`: grade, show the result, and keep it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import click

from grader.core.record import Record
from grader.core.student_view import for_student
from grader.core.wording.report import Label
from grader.course.exercise import Exercise
from grader.judging.jobs import Settings
from grader.report.summary import Directions
from grader.student.grading import grade_file, grade_files
from grader.student.workspace import Workspace, shown_path, write_file

if TYPE_CHECKING:
    from grader.report.terminal import TerminalReport


@dataclass(frozen=True, kw_only=True)
class Run:
    """The views are imported where they are used, so that the judge starts before they load."""

    workspace: Workspace
    settings: Settings
    seed: int
    options: Sequence[str]  # as typed, for the commands that a report offers
    as_json: bool
    junit: Path | None
    public: bool
    staff: bool
    verbose: bool = False

    def grade(
        self,
        exercise: Exercise,
        path: Path,
        directions: Directions,
        only: str = "",
        replay_file: str = "",
    ) -> Record:
        """Grade and show. Returns the record as reports may show it."""

        @cache
        def terminal() -> "TerminalReport":
            from rich.console import Console

            from grader.report.terminal import TerminalReport

            return TerminalReport(Console(), self.verbose or self.staff, is_one_check=bool(only))

        def show_verdict(early: Record) -> None:
            terminal().show_verdict(self._for_reports(early))

        whole = grade_file(
            self.settings,
            exercise,
            path,
            on_verdict=None if self.as_json else show_verdict,
            seed=self.seed,
            hidden=not self.public,
            only=only,
            replay_file=replay_file,
        )
        record = self._for_reports(whole)
        if self.as_json:
            self._print_json(exercise, whole)
        else:
            terminal().show(record, directions)
        self._write_junit([record])
        return record

    def grade_all(self, judges: int) -> list[Record]:
        workspace = self.workspace
        paths = {each: workspace.working_copy(each) for each in workspace.course.exercises}
        whole = grade_files(self.settings, paths, judges, seed=self.seed, hidden=not self.public)
        records = [self._for_reports(record) for record in whole]
        if self.as_json:
            for exercise, record in zip(paths, whole, strict=True):
                self._print_json(exercise, record)
        else:
            from rich.console import Console

            from grader.report.terminal import print_overview

            print_overview(records, Console())
            click.echo(f"{Label.REPORTS()} {shown_path(workspace.reports)}")
        self._write_junit(records)
        for record in reversed(records):  # since a report names the next exercise to pass
            workspace.keep(record, options=self.options, for_staff=self.staff)
        return records

    def _for_reports(self, record: Record) -> Record:
        """A report shows the line. The further steps are for `grade hint` to give."""
        return record if self.staff else for_student(record)

    def _print_json(self, exercise: Exercise, record: Record) -> None:
        if not self.staff:
            record = for_student(record, self.workspace.feedback(exercise))
        click.echo(record.to_json())

    def _write_junit(self, records: list[Record]) -> None:
        if self.junit:
            from grader.report.junit import render_junit

            write_file(self.junit, render_junit(records))
