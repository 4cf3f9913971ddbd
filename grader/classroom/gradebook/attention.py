"""What an instructor should look at before uploading grades."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from grader.classroom.gradebook.events import Doubt, Entry, now
from grader.classroom.gradebook.grades import Grade, Standing
from grader.classroom.gradebook.ledger import Ledger
from grader.classroom.gradebook.model import Student
from grader.report.text import format_points

# In order of urgency.
CONCERNS = {
    "ungraded": "The grader or its machine failed, so there is no grade. The next run tries again.",
    "unreadable": "What was handed in could not be read.",
    "adjusted, then regraded": "The manual score stands, but the checks now give something else.",
    "marked late": "The download says late but not by how much, so no penalty was taken.",
    "not on the roster": "Graded, but no row of the roster is plainly theirs.",
    "missing": "Nothing was handed in.",
    "extension still runs": "What is missing may yet come, and no upload gives it a zero.",
}

# For each cause of a hold: what happened, and what to do other than accept the score.
_AGAIN = "run `grade batch` again"
_BY_HAND = "set the score with `grade adjust`"
_REMEDIES = {
    "library": ("{subject} is not installed here", f"Install it and {_AGAIN}"),
    "sandbox": ("The sandbox refused something", f"Read the code, and {_BY_HAND}"),
    "stopped": ("A statement ran too long and was stopped", f"Read the code, and {_BY_HAND}"),
    "two-answers": ("Two different files could be the answer", f"For the other one, {_BY_HAND}"),
    "other-names": ("There is work under other names", f"Read the code, and {_BY_HAND}"),
    "which-exercise": ("It is unclear which exercise a file is for", f"Read it, and {_BY_HAND}"),
    "whose-work": ("Different work came in for one student", f"Correct the roster, or {_BY_HAND}"),
    "newer-work": ("Newer work could not be used", f"Ask for it again, or {_BY_HAND}"),
    "timeout": ("A check waited past its limit", f"On a quieter machine, {_AGAIN}"),
    "time-unknown": ("The time of the hand-in was not kept", "Grade its download again"),
}


class Case(NamedTuple):
    """A grade that needs attention."""

    student: Student
    exercise: str
    cause: str  # what its record says, where that says more than the concern


class HeldGrade(NamedTuple):
    student: Student
    exercise: str
    provisional: str  # such as "3.5 / 10"
    doubt: Doubt


class HeldGroup(NamedTuple):
    """Grades that are held for one cause."""

    name: str
    what: str
    remedy: str
    grades: list[HeldGrade]

    @property
    def student_count(self) -> int:
        return len({held.student.id for held in self.grades})


def concerns(student: Student, grade: Grade) -> Iterator[str]:
    if not student.on_roster:
        yield "not on the roster"
    if grade.adjustment and grade.is_manual:
        if grade.raw_score != grade.adjustment.raw_score:
            yield "adjusted, then regraded"
        return
    if grade.status != "graded" and not grade.doubts:
        yield grade.status
    if grade.is_missing and grade.extension and now() <= grade.extension:
        yield "extension still runs"
    if grade.counted.timing == "marked late":
        yield "marked late"


class Overview:
    """The class at a glance, gathered one student at a time."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.statuses: dict[str, Counter[str]] = defaultdict(Counter)  # these three by exercise
        self.scores: dict[str, list[float]] = defaultdict(list)  # final, of work handed in
        self.max_scores: dict[str, float] = {}
        self.moves: list[tuple[Student, Entry]] = []  # since the last export
        self._attention: dict[str, list[Case]] = {concern: [] for concern in CONCERNS}
        self._held: dict[str, list[HeldGrade]] = defaultdict(list)
        self._blocked_points: list[float] = []
        self._untimed = 0
        self._without_files = 0

    def add(self, standing: Standing) -> None:
        student, grades = standing.student, standing.grades
        for grade in grades:
            self._add_grade(student, grade)
        self._untimed += any(grade.counted.timing == "unknown" for grade in grades)
        self._without_files += any(not grade.counted.attempt.is_stored for grade in grades)

    def _add_grade(self, student: Student, grade: Grade) -> None:
        exercise = grade.exercise
        self.statuses[exercise]["held" if grade.doubts else grade.status] += 1
        self.max_scores[exercise] = grade.max_score
        if grade.final_score is not None and not grade.is_missing:
            self.scores[exercise].append(grade.final_score)
        self.moves += [(student, move) for move in grade.unexported_moves]
        if grade.counted.blocked_points and not grade.is_manual:
            self._blocked_points.append(grade.counted.blocked_points)
        for concern in concerns(student, grade):
            self._attention[concern].append(Case(student, exercise, self._cause(grade, concern)))
        for name, doubt in {doubt.name: doubt for doubt in grade.doubts}.items():
            score, most = format_points(grade.counted.score or 0), format_points(grade.max_score)
            self._held[name].append(HeldGrade(student, exercise, f"{score} / {most}", doubt))

    def _cause(self, grade: Grade, concern: str) -> str:
        message = self._ledger.record(grade).message if concern == grade.status else ""
        lines = message.strip().splitlines()
        if not lines or message == CONCERNS[concern]:
            return ""
        # The last line of a traceback names the fault.
        return lines[-1 if concern == "ungraded" else 0][:300]

    @property
    def attention(self) -> dict[str, list[Case]]:
        return {concern: cases for concern, cases in self._attention.items() if cases}

    @property
    def held(self) -> list[HeldGroup]:
        """The largest group first."""
        groups = []
        for name, grades in self._held.items():
            doubt = grades[0].doubt
            what, remedy = _REMEDIES.get(doubt.cause, (doubt.cause, _BY_HAND.capitalize()))
            groups.append(HeldGroup(name, what.format(subject=doubt.subject), remedy, grades))
        return sorted(groups, key=lambda group: -len(group.grades))

    @property
    def notices(self) -> list[str]:
        notices = list(self._ledger.batch.notices)
        if self._untimed:
            notices.append(
                f"The course has a deadline, but the download gives no time for {self._untimed} of "
                "the students, so they get no late penalty. `grade adjust` sets a score by hand."
            )
        if self._ledger.unknown_extensions:
            listed = ", ".join(self._ledger.unknown_extensions)
            notices.append(f"These extensions in course.yaml match no student: {listed}.")
        if self._without_files:
            notices.append(
                f"The files of {self._without_files} of the students were graded before the "
                "gradebook stored any. Their results stand; to regrade, give their download again."
            )
        if self._blocked_points:
            notices.append(
                f"In {len(self._blocked_points)} of the results, checks worth "
                f"{format_points(sum(self._blocked_points))} points in all pass once a fault "
                "elsewhere is repaired. `carry_forward` in the policy gives "
                f"{self._ledger.rules.carry_forward:.0%} of those points."
            )
        return notices
