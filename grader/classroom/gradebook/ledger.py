"""Grades, derived afresh from raw results, the course's policy and manual adjustments."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from grader.classroom.gradebook.model import Adjustment, Student
from grader.classroom.gradebook.people import Directory
from grader.classroom.gradebook.store import Gradebook
from grader.core.errors import UsageError
from grader.core.phrase import verbatim
from grader.core.record import Record, RecordStatus
from grader.course.course import Course, find_course
from grader.course.policy import Policy, Rules, read_rules

# Empty where there is no deadline or no work. "marked late" and "unknown" carry no penalty.
Timing = Literal["", "on time", "late", "marked late", "unknown"]


class Grade(Struct, frozen=True, kw_only=True):
    exercise: str
    status: RecordStatus
    raw_score: float | None
    max_score: float
    final_score: float | None  # None while there is no grade, which is not a zero
    timing: Timing = ""
    days_late: int = 0
    late_penalty: float = 0.0  # in points
    adjustment: Adjustment | None = None
    repeatable: bool = True
    record_digest: str = ""  # empty while the result is still to come

    @property
    def is_manual(self) -> bool:
        return self.adjustment is not None and self.adjustment.score is not None


class Standing(Struct, frozen=True):
    student: Student
    grades: list[Grade]

    def grade(self, exercise: str) -> Grade:
        return next(grade for grade in self.grades if grade.exercise == exercise)

    @property
    def total(self) -> float | None:
        scores = [grade.final_score for grade in self.grades if grade.final_score is not None]
        return round(sum(scores), 2) if len(scores) == len(self.grades) else None

    @property
    def max_total(self) -> float:
        return round(sum(grade.max_score for grade in self.grades), 2)


def portion(points: float, part: float, whole: float) -> float:
    """`points * part / whole` to a hundredth, rounded as on paper."""
    exact = Decimal(str(points)) * Decimal(f"{part:.6f}") / Decimal(str(whole))
    return float(exact.quantize(Decimal("0.01"), ROUND_HALF_UP))


def rules_of(course: Course) -> Rules:
    ids = [exercise.id for exercise in course.exercises]
    try:
        return read_rules(course.manifest.policy or Policy(), ids, lambda n: course.exercise(n).id)
    except UsageError as error:
        raise UsageError(f"{course.root / 'exercises' / 'course.yaml'}: {error}") from None


class Ledger:
    def __init__(self, book: Gradebook, course: Course | Path | None = None) -> None:
        """Without `course`, the policy is that of the course which the batch was graded with."""
        if not (batch := book.batch()):
            raise UsageError(f"Nothing has been graded in {book.folder} yet.")
        if not isinstance(course, Course):
            if course is None and not Path(batch.course_root).is_dir():
                raise UsageError(f"The course is no longer in {batch.course_root}. Give --course.")
            course = find_course(course or Path(batch.course_root))
        self.book, self.batch, self.course = book, batch, course
        self.students = book.students()
        self._rules = rules_of(course)
        self._extensions: dict[tuple[str, str], datetime] = {}
        self.unknown_extensions: list[str] = []
        for who, moments in self._rules.extensions.items():
            if not (student := self.directory.find(who)):
                self.unknown_extensions.append(who)
                continue
            for exercise, moment in moments.items():
                earlier = self._extensions.get((student.id, exercise), moment)
                self._extensions[student.id, exercise] = max(earlier, moment)

    @cached_property
    def directory(self) -> Directory:
        return Directory(self.students)

    def exercises(self, names: Sequence[str]) -> list[str]:
        """The ids for `names`, or without any, of all that were graded."""
        ids = [self.course.exercise(name).id for name in names]
        if absent := [e for e in ids if e not in self.batch.exercises]:
            raise UsageError(f"{absent[0]} was not graded in {self.book.folder}.")
        return [e for e in self.batch.exercises if e in ids or not ids]

    def standings(self) -> Iterator[Standing]:
        return map(self.standing, self.students)

    def standing(self, student: Student) -> Standing:
        results = self.book.results(student.id)
        adjustments = self.book.adjustments(student.id)
        grades = []
        for exercise, slot in student.slots.items():
            result = results.get(exercise)
            result = result if result and result.key == slot.key else None
            raw = result.score if result else None
            status = result.status if result else "ungraded"
            timing, days = self._timing(student, exercise) if status != "missing" else ("", 0)
            final = None if raw is None else portion(raw, 100 - self._rules.percent_off(days), 100)
            penalty = round((raw or 0.0) - (final or 0.0), 2)
            adjustment = adjustments.get(exercise)
            if adjustment and adjustment.score is not None:
                final, penalty = adjustment.score, 0.0
            elif adjustment and not adjustment.comment:
                adjustment = None  # it was cleared
            grades.append(
                Grade(
                    exercise=exercise,
                    status=status,
                    raw_score=raw,
                    max_score=(result and result.max_score) or self._max_scores.get(exercise, 0.0),
                    final_score=final,
                    timing=timing,
                    days_late=days,
                    late_penalty=penalty,
                    adjustment=adjustment,
                    repeatable=not result or result.repeatable,
                    record_digest=result.digest if result else "",
                )
            )
        return Standing(student, grades)

    def record(self, student: Student, grade: Grade) -> Record:
        if grade.record_digest:
            return replace(self.book.record(student.id, grade.exercise), max_score=grade.max_score)
        return Record(
            exercise=grade.exercise,
            title=self.batch.exercises[grade.exercise],
            status="ungraded",
            score=None,
            max_score=grade.max_score,
            message=verbatim("The batch was interrupted. Run the same `grade batch` again."),
        )

    @cached_property
    def _max_scores(self) -> dict[str, float]:
        """For those whose own result does not say."""
        return {
            exercise: result.max_score
            for student in self.students
            for exercise, result in self.book.results(student.id).items()
            if result.max_score and (slot := student.slots.get(exercise)) and slot.key == result.key
        }

    def _timing(self, student: Student, exercise: str) -> tuple[Timing, int]:
        due, submitted = self._rules.deadlines.get(exercise), student.slots[exercise].submitted
        if due is None or submitted is None:
            return "marked late" if student.marked_late else "unknown" if due else "", 0
        due = max(due, self._extensions.get((student.id, exercise), due))
        days = self._rules.days_late(submitted, due)
        return "late" if days else "on time", days
