"""`grade export`."""

import pkgutil
from pathlib import Path

import click

from grader.cli import options
from grader.cli.batch import SHEET, encoding, graded_folder, moved_course, say
from grader.core.errors import UsageError
from grader.course.course import Course


@click.group()
def export() -> None:
    """Fill in a Canvas or Moodle sheet, or build a Gradescope autograder."""


def _add_sheet_command(platform: str, summary: str, column_help: str) -> None:
    @export.command(platform, help=summary)
    @click.argument("sheet", type=SHEET)
    @graded_folder
    @click.option("--exercise", "names", multiple=True, metavar="NAME", help="Default: all graded.")
    @click.option("--column", metavar="HEADING", help=column_help)
    @click.option("--scale", is_flag=True, help="Convert the grades to the sheet's own maximum.")
    @encoding
    @moved_course
    def fill_sheet(
        sheet: Path,
        out: Path,
        names: tuple[str, ...],
        column: str | None,
        scale: bool,
        encoding: str | None,
        course: Path | None,
    ) -> None:
        from grader.classroom.batch.publish import FEEDBACK, Publisher, write_whole
        from grader.classroom.export.feedback import write_feedback_zip
        from grader.classroom.gradebook.ledger import Ledger
        from grader.classroom.gradebook.store import open_gradebook
        from grader.classroom.pages.class_text import describe_filling

        fill = pkgutil.resolve_name(f"grader.classroom.export.{platform}:fill_{platform}")
        filled, feedback = out / f"{platform}-upload.csv", out / f"{platform}-feedback.zip"
        if sheet.resolve() == filled.resolve():
            raise UsageError(f"{sheet} is an earlier export. Give the sheet that you downloaded.")
        with open_gradebook(out) as book:
            ledger = Ledger(book, course)
            data, filling = fill(ledger, sheet, ledger.exercises(names), column, scale, encoding)
            Publisher(ledger).write_all()  # the policy may have changed, and all must agree
            write_whole(filled, [data])
            lines = describe_filling(ledger, filling.written, filling.left)
            say([*lines, "", f"Grades to upload: {filled}"])
            if ledger.batch.layout.casefold() == platform:
                write_feedback_zip(feedback, out / FEEDBACK, filling.served.values())
                say([f"Feedback to upload: {feedback}"])
            else:
                say([f"No feedback zip: its names must come from a {platform.title()} download."])


_add_sheet_command(
    "canvas",
    "Fill in SHEET, the CSV exported from Canvas's gradebook.",
    "The assignment's name or number. Default: the one named for the exercise.",
)
_add_sheet_command(
    "moodle",
    "Fill in SHEET, the assignment's grading worksheet from Moodle.",
    "The grade's heading, if Moodle is not in English.",
)


@export.command()
@click.argument("name", metavar="EXERCISE")
@click.option(
    "--out",
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="ZIP",
    help="Default: EXERCISE-autograder.zip.",
)
@click.option(
    "--minutes",
    type=click.IntRange(1, 40),
    default=10,
    metavar="N",
    help="The autograder timeout set in Gradescope. Default: 10, as there.",
)
@options.course
@options.no_sandbox
def gradescope(name: str, out: Path | None, minutes: int, course: Course, no_sandbox: bool) -> None:
    """Build the autograder zip for one exercise."""
    from grader.classroom.export.gradescope.bundle import build_bundle
    from grader.student.workspace import write_file

    exercise = course.exercise(name)
    out = out or Path(f"{exercise.id}-autograder.zip")
    write_file(out, build_bundle(course, exercise, sandbox=not no_sandbox, minutes=minutes))
    if course.manifest.policy:
        say(["It gives raw scores. For the late policy, run `grade batch` on Gradescope's export."])
    say([f"Autograder to upload: {out}. It holds the solutions, so keep it from students."])
