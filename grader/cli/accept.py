"""`grade accept`."""

from pathlib import Path

import click

from grader.cli.batch import graded_folder, moved_course, say
from grader.core.errors import UsageError
from grader.report.text import format_points


@click.command()
@click.argument("who", metavar="[STUDENT]", required=False)
@click.argument("name", metavar="[EXERCISE]", required=False)
@graded_folder
@click.option("--cause", help="Everyone who is held for this, such as library:einops or sandbox.")
@click.option("--exercise", "only", metavar="NAME", help="With --cause, in this exercise only.")
@click.option("--reason", default="", help="Why. Only the staff see it.")
@moved_course
def accept(
    who: str | None,
    name: str | None,
    out: Path,
    cause: str | None,
    only: str | None,
    reason: str,
    course: Path | None,
) -> None:
    """Let a held score stand as the grade.

    Give a STUDENT or a --cause. With neither, it lists what is held and why.
    """
    from grader.classroom.batch.publish import Publisher
    from grader.classroom.gradebook import decisions
    from grader.classroom.gradebook.ledger import open_ledger
    from grader.classroom.pages.class_text import describe_held

    name = name or only
    with open_ledger(out, course) as ledger:
        publisher = Publisher(ledger)
        if not (who or cause):
            lines = list(describe_held(publisher.write_all(), out, most=None))
            say([*(lines[1:] or ["Nothing is held."]), *publisher.remarks])
            return
        students = [ledger.student(who)] if who else ledger.students
        exercises = ledger.exercises([name] if name else [])
        if not cause:
            held = [g.exercise for g in ledger.standing(students[0]).grades if g.doubts]
            if len(held) > 1 and not name:
                raise UsageError(f"Name the exercise: {', '.join(held)}.")
        with ledger.book.transaction():
            accepted = [
                (student, grade)
                for student in students
                for grade in decisions.accept(ledger, student, exercises, cause, reason)
            ]
            if not accepted:
                raise UsageError(
                    "No such grade is held. `grade accept --out DIR` lists those that are."
                )
            publisher.withdraw_uploads()
        publisher.write_all()
    for student, grade in accepted:
        outcome = f"held -> {grade.shown} of {format_points(grade.max_score)}"
        if grade.doubts:
            outcome = f"still held for {', '.join(doubt.name for doubt in grade.doubts)}"
        say([f"{student.label}, {grade.exercise}: {outcome}"])
    say(publisher.remarks)
