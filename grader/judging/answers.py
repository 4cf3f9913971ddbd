"""Grades the answer of a submission, and any other file that could as well be the answer."""

from collections.abc import Callable

from msgspec.structs import replace

from grader.core.record import Hold, Record
from grader.core.submission import Answer, Submission
from grader.core.wording.loading import Holding
from grader.course.exercise import Exercise
from grader.intake.choose import choose_answer

_MAX_RIVALS = 4


def with_rivals(
    record: Record,
    answer: Answer,
    submission: Submission,
    exercise: Exercise,
    grade: Callable[[Answer], Record],
) -> Record:
    """Hold `record` if the choice among the files makes a difference to the score."""
    holds = []
    for path in answer.rivals[:_MAX_RIVALS]:
        rival = grade(choose_answer(replace(submission, answer=path), exercise))
        if record.score is None or rival.score is None:
            return replace(
                record, status="ungraded", score=None, message=record.message or rival.message
            )
        if rival.score != record.score or rival.holds:
            message = Holding.TWO_ANSWERS(
                taken=answer.path, score=record.score, other=path, other_score=rival.score
            )
            holds.append(Hold("two-answers", "", message))
    if len(answer.rivals) > _MAX_RIVALS and not (holds or record.all_passed):
        message = Holding.MANY_ANSWERS(taken=answer.path, count=len(answer.rivals))
        holds.append(Hold("two-answers", "", message))
    return replace(record, holds=[*record.holds, *holds])
