"""`grade export`."""

import shlex
from pathlib import Path
from typing import Any

import click

from grader.cli import options
from grader.cli.batch import FOLDER, SHEET, encoding, graded_folder, moved_course, say
from grader.core.errors import UsageError
from grader.course.course import Course


@click.group()
def export() -> None:
    """Fill in a Canvas or Moodle sheet, build a Gradescope autograder, or get files back."""


_MOODLE_ORDER = (
    "Upload the grades first and the feedback zip after: Moodle skips a grade whose entry has "
    "changed since the worksheet was downloaded. For the same reason, download a new worksheet "
    "before each export."
)


def _add_sheet_command(platform: str, summary: str, column_help: str) -> None:
    @export.command(platform.lower(), help=summary)
    @click.argument("sheet", type=SHEET)
    @graded_folder
    @click.option("--exercise", "names", multiple=True, metavar="NAME", help="Default: all graded.")
    @click.option("--assignment", metavar="NAME", help="One of `assignments` in course.yaml.")
    @click.option("--column", metavar="HEADING", help=column_help)
    @click.option("--scale", is_flag=True, help="Convert the grades to the sheet's own maximum.")
    @click.option("--zero-missing", is_flag=True, help="Give 0 for missing work that is past due.")
    @click.option("--overwrite", is_flag=True, help="Replace grades that someone else entered.")
    @encoding
    @moved_course
    def fill_sheet(
        out: Path,
        names: tuple[str, ...],
        assignment: str | None,
        course: Path | None,
        **choices: Any,
    ) -> None:
        from grader.classroom.batch.upload import export_grades
        from grader.classroom.export.assignments import named_assignment
        from grader.classroom.export.sheet import Request
        from grader.classroom.gradebook.ledger import open_ledger
        from grader.classroom.pages.class_text import describe_columns, describe_warnings

        if names and assignment:
            raise UsageError("Give --exercise or --assignment, not both.")
        with open_ledger(out, course) as ledger:
            request = Request(
                assignment=named_assignment(ledger, assignment) if assignment else None,
                exercises=ledger.exercises(names) if names else (),
                **choices,
            )
            uploads = export_grades(ledger, platform, request)
        say(describe_columns(uploads.columns))
        say(describe_warnings(uploads.overview, uploads.notes))
        say([f"Grades to upload: {uploads.grades}"])
        if uploads.feedback:
            say([f"Feedback to upload: {uploads.feedback}"])
        if platform == "Moodle":
            say([_MOODLE_ORDER])


_add_sheet_command(
    "Canvas",
    "Fill in SHEET, the CSV exported from Canvas's gradebook.",
    "The assignment's name or number. Default: the one named for the exercise.",
)
_add_sheet_command(
    "Moodle",
    "Fill in SHEET, the assignment's grading worksheet from Moodle.",
    "The grade's heading, if Moodle is not in English.",
)


@export.command()
@click.argument("who", metavar="STUDENT")
@click.argument("name", metavar="[EXERCISE]", required=False)
@graded_folder
@click.option("--to", "folder", type=FOLDER, required=True, metavar="DIR", help="A new folder.")
@moved_course
def files(who: str, name: str | None, out: Path, folder: Path, course: Path | None) -> None:
    """Write out the hand-in that a grade rests on, for an appeal."""
    from grader.classroom.export.files import write_hand_in
    from grader.classroom.gradebook.ledger import open_ledger
    from grader.classroom.gradebook.store import round_seed
    from grader.classroom.pages.class_text import counted

    with open_ledger(out, course) as ledger:
        grade = ledger.standing(ledger.student(who)).grade(ledger.one_exercise(name))
        count = write_hand_in(ledger.book, grade, folder)
        seed = round_seed(ledger.book.seed(), grade.counted.attempt.round)
    call = ["grade", grade.exercise, str(folder), "--staff", "--seed", str(seed)]
    call += ["--course", str(ledger.course.root)]
    say([f"{counted(count, 'file')} in {folder}. To repeat the result:", shlex.join(call)])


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
