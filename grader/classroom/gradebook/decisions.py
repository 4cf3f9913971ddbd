"""What the staff decide by hand: a score, a comment, or that a held score stands."""

from collections.abc import Sequence

from grader.classroom.gradebook.events import Acceptance, Adjustment, Doubt, now
from grader.classroom.gradebook.grades import Grade
from grader.classroom.gradebook.ledger import Ledger
from grader.classroom.gradebook.model import Student
from grader.classroom.gradebook.moves import recorded_standing
from grader.core.errors import UsageError
from grader.report.text import format_points


def adjust(
    ledger: Ledger,
    student: Student,
    exercise: str,
    *,
    score: float | None,
    comment: str | None,
    reason: str,
) -> tuple[Grade, Grade]:
    """With neither a score nor a comment, both are cleared. Returns the grade before and after."""
    with ledger.book.transaction():
        before = recorded_standing(ledger, student).grade(exercise)
        if score is not None and not 0 <= score <= (before.max_score or 10**6):
            raise UsageError(f"--score must be from 0 to {format_points(before.max_score)}.")
        if score is not None and comment is None and before.adjustment:
            comment = before.adjustment.comment
        adjustment = Adjustment(
            exercise=exercise,
            score=None if score is None else round(score, 2) + 0.0,  # which turns -0 into 0
            comment=comment or "",
            reason=reason,
            raw_score=before.raw_score,
            made=now(),
            is_comment_only=score is None and comment is not None,
        )
        ledger.book.add(_account_for(student, before), adjustment)
        return before, recorded_standing(ledger, student).grade(exercise)


def _account_for(student: Student, grade: Grade) -> str:
    """That of the work itself, since another of theirs may turn out to be a group's."""
    hand_in = grade.counted.attempt.hand_in
    if hand_in and any(account.key == hand_in.account for account in student.accounts):
        return hand_in.account
    return student.key


def doubts_named(grade: Grade, cause: str | None) -> list[Doubt]:
    """`cause` is such as `library:einops`, `library` or `einops`. None stands for any."""
    return [d for d in grade.doubts if cause is None or cause in (d.name, d.cause, d.subject)]


def accept(
    ledger: Ledger, student: Student, exercises: Sequence[str], cause: str | None, reason: str
) -> list[Grade]:
    """Let held scores stand, as far as they are held for `cause`. Returns the grades concerned."""
    accepted = []
    with ledger.book.transaction():
        standing = recorded_standing(ledger, student)
        for exercise in exercises:
            grade = standing.grade(exercise)
            # Another attempt can be held too, and then stands in the way next.
            while doubts := doubts_named(grade, cause):
                acceptance = Acceptance(
                    exercise=exercise,
                    work=grade.counted.attempt.work,
                    score=grade.raw_score,
                    doubts=tuple(doubt.name for doubt in doubts),
                    reason=reason,
                    made=now(),
                )
                ledger.book.add(student.key, acceptance)
                grade = ledger.standing(student).grade(exercise)
            if grade != standing.grade(exercise):
                accepted.append(grade)
        recorded_standing(ledger, student)
    return accepted
