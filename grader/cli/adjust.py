"""`grade adjust`."""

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
    from grader.classroom.gradebook import decisions
    from grader.classroom.gradebook.ledger import open_ledger

    if clear == (score is not None or comment is not None):
        raise UsageError("Give --score, --comment or both; or else --clear.")
    if not reason.strip():
        raise UsageError("--reason is empty.")
    with open_ledger(out, course) as ledger:
        student, exercise = ledger.student(who), ledger.one_exercise(name)
        publisher = Publisher(ledger)
        with ledger.book.transaction():
            before, after = decisions.adjust(
                ledger, student, exercise, score=score, comment=comment, reason=reason
            )
            publisher.withdraw_uploads()
        publisher.write_all()
    change = f"{before.shown} -> {after.shown} of {format_points(after.max_score)}"
    say([f"{student.label}, {exercise}: {change}", *publisher.remarks])
