"""What goes into one column of a grade sheet: an exercise, a sum, or a weighted homework."""

from collections.abc import Sequence
from dataclasses import dataclass

from grader.classroom.gradebook.grades import Grade
from grader.classroom.gradebook.ledger import Ledger
from grader.classroom.gradebook.people import words_of
from grader.classroom.sheets.table import heading
from grader.core.errors import UsageError
from grader.course.course import COURSE_FILE, Course


@dataclass(frozen=True)
class Assignment:
    name: str
    exercises: Sequence[str]
    weights: Sequence[float] = ()  # without them, each exercise counts with its own points
    is_assumed: bool = False  # nobody has said that it holds all of these exercises

    def total(self, grades: Sequence[Grade]) -> tuple[float, float]:
        """The points earned, and what they are out of. `grades` are settled and in its order."""
        earned = [grade.final_score or 0.0 for grade in grades]
        most = [grade.max_score for grade in grades]
        if not self.weights:
            return round(sum(earned), 2), round(sum(most), 2)
        parts = zip(self.weights, earned, most, strict=True)
        weighted = sum(weight * own / whole for weight, own, whole in parts if whole)
        return round(weighted, 9), sum(self.weights)


def sum_of(exercises: Sequence[str], *, is_assumed: bool = False) -> Assignment:
    return Assignment(" + ".join(exercises), exercises, (), is_assumed and len(exercises) > 1)


def assignments_of(course: Course) -> list[Assignment]:
    assignments = []
    for name, parts in (course.manifest.assignments or {}).items():
        try:
            ids = [course.exercise(part).id for part in parts]
            if len(set(ids)) < len(ids):
                raise UsageError("an exercise is listed twice.")
        except UsageError as error:
            path = course.root / COURSE_FILE
            raise UsageError(f"{path}: key `assignments.{name}`: {error}") from None
        weights = list(parts.values()) if isinstance(parts, dict) else []
        assignments.append(Assignment(name, ids, weights))
    return assignments


def graded_assignments(ledger: Ledger) -> list[Assignment]:
    """Those of which any exercise is in the gradebook."""
    graded = ledger.batch.exercises.keys()
    return [each for each in assignments_of(ledger.course) if not graded.isdisjoint(each.exercises)]


def named_assignment(ledger: Ledger, name: str) -> Assignment:
    known = assignments_of(ledger.course)
    for assignment in known:
        if heading(assignment.name) == heading(name):
            return require_graded(ledger, assignment)
    offer = ", ".join(f"“{assignment.name}”" for assignment in known) or "none"
    raise UsageError(f"There is no assignment “{name}”. course.yaml has {offer}.")


def missing_exercises(ledger: Ledger, assignment: Assignment) -> list[str]:
    return [e for e in assignment.exercises if e not in ledger.batch.exercises]


def require_graded(ledger: Ledger, assignment: Assignment) -> Assignment:
    absent = missing_exercises(ledger, assignment)
    if absent:
        raise UsageError(
            f"“{assignment.name}” holds {', '.join(absent)}, which was not graded in "
            f"{ledger.book.folder}. Run `grade batch` with --exercise {absent[0]} first."
        )
    return assignment


def only_assignment(ledger: Ledger, title: str) -> Assignment:
    """For one column, when the user has not said what it holds. `title` may name it."""
    graded = list(ledger.batch.exercises)
    known = graded_assignments(ledger)
    words = " ".join(words_of(title))
    fitting = [each for each in known if f" {' '.join(words_of(each.name))} " in f" {words} "]
    fitting = fitting or [each for each in known if set(graded) <= set(each.exercises)]
    if len(fitting) == 1:
        return require_graded(ledger, fitting[0])
    if known:
        offer = ", ".join(f"“{each.name}”" for each in known)
        raise UsageError(
            f"Which exercises does this assignment hold? Give --assignment, one of {offer}, or "
            "name each with --exercise."
        )
    return sum_of(graded, is_assumed=True)
