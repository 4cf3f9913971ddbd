"""What an instructor should look at before uploading grades."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from grader.classroom.gradebook.ledger import Grade, Ledger
from grader.classroom.gradebook.model import Student

# In order of urgency.
CONCERNS = {
    "ungraded": "The grader failed, so there is no grade. It is tried again on the next run.",
    "timed out": "A check waited too long, twice. The score counts, and the next run tries again.",
    "unreadable": "What was handed in could not be read.",
    "adjusted, then regraded": "The manual score stands, but the checks now give something else.",
    "marked late": "The download says late but not by how much, so no penalty was taken.",
    "not on the roster": "Graded, but no row of the roster is plainly theirs.",
    "missing": "Nothing was handed in.",
}


def concerns(student: Student, grade: Grade) -> Iterator[str]:
    if not student.on_roster:
        yield "not on the roster"
    if grade.adjustment and grade.is_manual:
        if grade.raw_score != grade.adjustment.raw_score:
            yield "adjusted, then regraded"
        return
    if grade.status != "graded":
        yield grade.status
    if not grade.repeatable:
        yield "timed out"
    if grade.timing == "marked late":
        yield "marked late"


@dataclass
class Overview:
    statuses: dict[str, Counter[str]] = field(default_factory=dict)  # by exercise
    scores: dict[str, list[float]] = field(default_factory=dict)  # final, of work handed in
    max_scores: dict[str, float] = field(default_factory=dict)
    attention: dict[str, list[Student]] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


def overview_of(ledger: Ledger) -> Overview:
    overview = Overview(notices=list(ledger.batch.notices))
    attention: dict[str, list[Student]] = {concern: [] for concern in CONCERNS}
    untimed = 0
    for standing in ledger.standings():
        student, grades = standing.student, standing.grades
        for grade in grades:
            overview.statuses.setdefault(grade.exercise, Counter())[grade.status] += 1
            scores = overview.scores.setdefault(grade.exercise, [])
            overview.max_scores[grade.exercise] = grade.max_score
            if grade.final_score is not None and (grade.status != "missing" or grade.is_manual):
                scores.append(grade.final_score)
        for concern in {concern for grade in grades for concern in concerns(student, grade)}:
            attention[concern].append(student)
        untimed += any(grade.timing == "unknown" for grade in grades)
    overview.attention = {concern: students for concern, students in attention.items() if students}
    if untimed:
        overview.notices.append(
            f"The course has a deadline, but the download gives no time for {untimed} of the "
            "students, so they get no late penalty. `grade adjust` sets a score by hand."
        )
    if ledger.unknown_extensions:
        listed = ", ".join(ledger.unknown_extensions)
        overview.notices.append(f"These extensions in course.yaml match no student: {listed}.")
    return overview
