"""How a grade came about, in words for the student."""

from datetime import datetime, tzinfo

from grader.classroom.gradebook.grades import Grade
from grader.core.phrase import Message
from grader.core.wording.classroom import Graded
from grader.course.policy import Rules
from grader.report.text import format_points


def local_time(moment: datetime, zone: tzinfo) -> str:
    if moment.tzinfo is None:
        return f"{moment:%Y-%m-%d %H:%M}"
    local = moment.astimezone(zone)
    return f"{local:%Y-%m-%d %H:%M} {local.tzname() or format(local, '%z')}"


def grade_line(grade: Grade) -> Message:
    if grade.final_score is None:
        return Graded.NO_GRADE_YET(exercise=grade.exercise)
    score, most = format_points(grade.final_score), format_points(grade.max_score)
    return Graded.GRADE(exercise=grade.exercise, score=score, most=most)


def explain_grade(grade: Grade, rules: Rules) -> list[Message]:
    return [*_dates(grade, rules.zone), *_points(grade, rules)]


def _dates(grade: Grade, zone: tzinfo) -> list[Message]:
    lines = []
    if grade.deadline:
        lines.append(Graded.DUE(time=local_time(grade.deadline, zone)))
    if grade.extension:
        lines.append(Graded.EXTENDED(time=local_time(grade.extension, zone)))
    if grade.counted.attempt.submitted:
        lines.append(Graded.HANDED_IN(time=local_time(grade.counted.attempt.submitted, zone)))
    return lines


def _points(grade: Grade, rules: Rules) -> list[Message]:
    counted, lines = grade.counted, []
    if len(grade.attempts) > 1 and grade.final_score is not None:
        is_last = counted is grade.attempts[-1]
        phrase = Graded.LAST_ATTEMPT if is_last else Graded.BEST_ATTEMPT
        lines.append(phrase(count=len(grade.attempts)))
    if counted.raw_score is not None and counted.raw_score != grade.final_score:
        raw, most = format_points(counted.raw_score), format_points(grade.max_score)
        lines.append(Graded.CHECKS(score=raw, most=most))
    if counted.carried and not grade.is_manual:
        lines.append(Graded.CARRIED(points=format_points(counted.carried)))
    if counted.days_late:
        phrase = Graded.DAY_LATE if counted.days_late == 1 else Graded.DAYS_LATE
        lines.append(phrase(days=counted.days_late))
    if grade.late_penalty:
        percent = format_points(rules.percent_off(counted.days_late))
        lines.append(Graded.PENALTY(percent=percent, points=format_points(grade.late_penalty)))
    if grade.is_manual:
        lines.append(Graded.SET_BY_STAFF())
    if grade.doubts:
        lines.append(Graded.HELD())
    if grade.adjustment and grade.adjustment.comment:
        lines.append(Graded.COMMENT(text=grade.adjustment.comment))
    return lines
