"""`grade adjust`."""

from datetime import UTC, datetime
from pathlib import Path

import click

from grader.cli.batch import graded_folder, moved_course, say
from grader.core.errors import UsageError
from grader.report.text import format_points


@click.command()
@click.argument("who", metavar="STUDENT")
@click.argument("name", metavar="[EXERCISE]", required=False)
@graded_folder
@click.option("--score", type=float, metavar="N", help="The final score. No penalty is taken off.")
@click.option("--comment", help="Shown to the student.")
@click.option("--clear", is_flag=True, help="Go back to the score of the checks, with no comment.")
@click.option("--reason", required=True, help="Why. Only the staff see it.")
@moved_course
def adjust(
    who: str,
    name: str | None,
    out: Path,
    score: float | None,
    comment: str | None,
    clear: bool,
    reason: str,
    course: Path | None,
) -> None:
    """Set a score or a comment by hand. It survives a regrade.

    STUDENT is an id, or a name that only one student has. EXERCISE is needed if the batch has
    several.
    """
    from grader.classroom.batch.publish import Publisher
    from grader.classroom.gradebook.ledger import Ledger
    from grader.classroom.gradebook.model import Adjustment
    from grader.classroom.gradebook.store import open_gradebook

    if clear == (score is not None or comment is not None):
        raise UsageError("Give --score, --comment or both; or else --clear.")
    if not reason.strip():
        raise UsageError("--reason is empty.")
    with open_gradebook(out) as book:
        ledger = Ledger(book, course)
        if not (student := ledger.directory.find(who)):
            raise UsageError(f"There is no student {who!r} in {out}. grades.csv lists their ids.")
        exercise, *others = ledger.exercises([name] if name else [])
        if others:
            raise UsageError(f"Name the exercise: {', '.join([exercise, *others])}.")
        before = ledger.standing(student).grade(exercise)
        if score is not None and not 0 <= score <= (before.max_score or 10**6):
            raise UsageError(f"--score must be from 0 to {format_points(before.max_score)}.")
        kept = None if clear else before.adjustment
        adjustment = Adjustment(
            round(score, 2) + 0.0 if score is not None else kept.score if kept else None,
            comment if comment is not None else kept.comment if kept else "",
            reason,
            before.raw_score,
            datetime.now(UTC).replace(microsecond=0),
        )
        book.adjust(student.id, exercise, adjustment)
        Publisher(ledger).write_all()
        old, new = (
            "ungraded" if grade.final_score is None else format_points(grade.final_score)
            for grade in (before, ledger.standing(student).grade(exercise))
        )
    say([f"{student.label}, {exercise}: {old} -> {new} of {format_points(before.max_score)}"])
