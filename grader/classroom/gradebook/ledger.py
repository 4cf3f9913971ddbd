"""The class's grades, worked out afresh from the recorded events and the course's policy."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cache, cached_property, partial
from pathlib import Path

from msgspec.structs import replace

from grader.classroom.gradebook.events import Acceptance, Adjustment, Attempt, Batch, Export
from grader.classroom.gradebook.grades import (
    Grade,
    Scored,
    Standing,
    counted_attempt,
    score_attempt,
)
from grader.classroom.gradebook.history import History
from grader.classroom.gradebook.model import Student
from grader.classroom.gradebook.opening import open_gradebook
from grader.classroom.gradebook.people import Directory
from grader.classroom.gradebook.store import CLASS, Gradebook
from grader.core.errors import UsageError
from grader.core.record import Record
from grader.core.wording.classroom import Pending
from grader.course.course import COURSE_FILE, Course, builtin_root, find_course, load_course
from grader.course.policy import Policy, Rules, read_rules


def rules_of(course: Course) -> Rules:
    ids = [exercise.id for exercise in course.exercises]
    try:
        return read_rules(course.manifest.policy or Policy(), ids, lambda n: course.exercise(n).id)
    except UsageError as error:
        raise UsageError(f"{course.root / COURSE_FILE}: {error}") from None


def remembered_course(batch: Batch) -> Course:
    if (Path(batch.course_root) / COURSE_FILE).is_file():
        return load_course(Path(batch.course_root))
    if batch.is_builtin:
        return load_course(builtin_root())
    raise UsageError(f"The course is no longer in {batch.course_root}. Give --course.")


def with_course(batch: Batch, course: Course) -> Batch:
    return replace(batch, course_root=str(course.root), is_builtin=course.root == builtin_root())


@contextmanager
def open_ledger(folder: Path, named: Path | None = None) -> Iterator["Ledger"]:
    """With the gradebook's own course. One that is named takes its place from now on."""
    with open_gradebook(folder) as book:
        before = book.batch()
        if not before:
            raise UsageError(f"Nothing has been graded in {folder} yet.")
        course = find_course(named) if named else remembered_course(before)
        if named and before.exercises.keys().isdisjoint(each.id for each in course.exercises):
            raise UsageError(f"{named} has none of the exercises that were graded in {folder}.")
        batch = with_course(before, course) if named else before
        ledger = Ledger(book, batch, course)
        if batch != before:
            book.add(CLASS, batch)
        yield ledger


class Ledger:
    def __init__(self, book: Gradebook, batch: Batch, course: Course) -> None:
        self.book, self.batch, self.course = book, batch, course
        self.students = book.students()
        self.rules = rules_of(course)
        self._max_score = cache(book.max_score)
        self._last_export = {
            exercise: filed.id
            for filed in book.events(CLASS, Export)
            for exercise in filed.event.exercises
        }
        self._extensions: dict[tuple[str, str], datetime] = {}
        self.unknown_extensions: list[str] = []
        for who, moments in self.rules.extensions.items():
            try:
                student = self.directory.find(who)
            except UsageError as error:
                path = course.root / COURSE_FILE
                raise UsageError(f"{path}: key `policy.extensions`: {error}") from None
            if not student:
                self.unknown_extensions.append(who)
                continue
            for exercise, moment in moments.items():
                earlier = self._extensions.get((student.id, exercise), moment)
                self._extensions[student.id, exercise] = max(earlier, moment)

    @cached_property
    def directory(self) -> Directory:
        return Directory(self.students)

    def student(self, who: str) -> Student:
        student = self.directory.find(who)
        if not student:
            folder = self.book.folder
            raise UsageError(f"There is no student {who!r} in {folder}. grades.csv lists the ids.")
        return student

    def exercises(self, names: Sequence[str]) -> list[str]:
        """The ids for `names`, or without any, of all that were graded."""
        graded = self.batch.exercises
        ids = [name if name in graded else self.course.exercise(name).id for name in names]
        for exercise in ids:
            if exercise not in graded:
                raise UsageError(f"{exercise} was not graded in {self.book.folder}.")
        return [exercise for exercise in graded if exercise in ids or not ids]

    def one_exercise(self, name: str | None) -> str:
        exercises = self.exercises([name] if name else [])
        if len(exercises) > 1:
            raise UsageError(f"Name the exercise: {', '.join(exercises)}.")
        return exercises[0]

    def standings(self) -> Iterator[Standing]:
        return map(self.standing, self.students)

    def standing(self, student: Student, history: History | None = None) -> Standing:
        history = history or History(self.book, student)
        return Standing(student, [self._grade(student, e, history) for e in self.batch.exercises])

    def _grade(self, student: Student, exercise: str, history: History) -> Grade:
        deadline = self.rules.deadlines.get(exercise)
        extension = self._extensions.get((student.id, exercise))
        if deadline and extension and extension <= deadline:
            extension = None
        late_after = deadline and (extension or deadline)
        usual_max = partial(self._max_score, exercise)
        attempts = [
            score_attempt(attempt, history, self.rules, late_after, usual_max)
            for attempt in history.plan.attempts.get(exercise, ())
        ]
        if not attempts:
            attempts = [_never_planned(usual_max())]
        decisions: list[Adjustment | Acceptance] = [*history.adjustments[exercise]]
        decisions += history.acceptances[exercise]
        moves = [(number, entry) for number, entry in history.entries[exercise] if entry.causes]
        exported = self._last_export.get(exercise, 0)
        return Grade(
            exercise=exercise,
            counted=counted_attempt(attempts, self.rules),
            attempts=attempts,
            deadline=deadline,
            extension=extension,
            adjustment=history.adjustment(exercise),
            decisions=sorted(decisions, key=lambda decision: decision.made),
            moves=[entry for _, entry in moves],
            unexported_moves=[entry for number, entry in moves if number > exported],
        )

    def record(self, grade: Grade) -> Record:
        if grade.counted.record:
            return replace(self.book.record(grade.counted.record), max_score=grade.max_score)
        if grade.status == "missing":
            message = Pending.NOTHING()
        elif grade.counted.attempt.is_stored:
            message = Pending.UNFINISHED()
        else:
            message = Pending.NO_FILES()
        return Record(
            exercise=grade.exercise,
            title=self.batch.exercises[grade.exercise],
            status=grade.status,
            score=grade.raw_score,
            max_score=grade.max_score,
            message=message,
        )


def _never_planned(max_score: float) -> Scored:
    """For someone who joined after an exercise had left the course, or format 1's reports."""
    return Scored(
        attempt=Attempt(key=""),
        status="missing",
        raw_score=0.0,
        max_score=max_score,
        score=0.0,
        ceiling=max_score,
    )
