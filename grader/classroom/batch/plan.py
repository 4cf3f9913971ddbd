"""Works out what each student has for each exercise, and which of it needs grading."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from grader.classroom.download.handin import HandIn
from grader.classroom.gradebook.model import Slot, Student
from grader.classroom.gradebook.store import Gradebook, digest
from grader.core.codec import from_msgpack, to_msgpack
from grader.core.errors import Unreadable, UsageError
from grader.core.submission import Submission
from grader.course.course import Course
from grader.course.exercise import Exercise
from grader.course.fingerprint import fingerprint
from grader.intake.contents import Contents, digests_of
from grader.intake.sorting import ExerciseWork, Sorter
from grader.judging.jobs import Job

_MAX_FILES_LISTED = 20


@dataclass
class Planner:
    """Holds one student's files at a time. What they define is remembered in the gradebook."""

    book: Gradebook
    course: Course
    sorter: Sorter
    hand_ins: dict[str, HandIn]

    def __post_init__(self) -> None:
        self._stamps: dict[str, str] = {}
        self._rules = digest(self.sorter.vocabulary, fingerprint(self.course.exercises[0]))

    def survey(self, wanted: Sequence[Exercise]) -> list[Exercise]:
        """Read every submission. Returns `wanted`, or else the exercises that anyone handed in."""
        worked_on: set[str] = set()
        for student, hand_in in self.hand_ins.items():
            contents = self._survey(student, hand_in)
            if not wanted:
                worked_on |= self.sorter.handed_in(contents)
        if not (wanted or worked_on):
            worked_on = {e for s in self.hand_ins for e in self.sorter.touched(self._contents(s))}
        if not (wanted or worked_on):
            raise UsageError("No file shows which exercise it is for. Name it with --exercise.")
        return [e for e in self.course.exercises if e in wanted or e.id in worked_on]

    def _survey(self, student: str, hand_in: HandIn) -> Contents:
        submission, problem = _read(hand_in)
        files = submission and (digests_of(submission), submission.answer, submission.notes)
        stamp = self._stamps[student] = digest(self._rules, files, problem)
        if known := self.book.memo(f"contents/{student}", stamp):
            return from_msgpack(known, Contents)
        contents = self.sorter.contents(submission) if submission else Contents(problem=problem)
        self.book.note(f"contents/{student}", stamp, to_msgpack(contents))
        return contents

    def _contents(self, student: str) -> Contents:
        known = self.book.memo(f"contents/{student}", self._stamps.get(student, ""))
        return from_msgpack(known, Contents) if known else Contents()

    def with_slots(self, student: Student, conditions: dict[str, str]) -> Student:
        """`conditions` has a digest for each exercise, of all but the submission."""
        contents = self._contents(student.id)
        hand_in = self.hand_ins.get(student.id) or HandIn(student)
        slots = {}
        for exercise, share in self.sorter.work_by_exercise(contents, conditions).items():
            files = [contents.digests[path] for path in share.files]
            key = digest(conditions[exercise], share, files, contents.notes if files else ())
            slots[exercise] = Slot(key, hand_in.time_of(share.answers))
        paths = tuple(item.path or item.name for _, item in hand_in.parts[:_MAX_FILES_LISTED])
        return replace(student, slots=slots, files=paths)

    def due(self, student: Student) -> list[str]:
        """The exercises with no result yet, an outdated one, or one to be tried again."""
        results = self.book.results(student.id)
        return [
            exercise
            for exercise, slot in student.slots.items()
            if not ((old := results.get(exercise)) and old.key == slot.key and old.is_settled)
        ]

    def jobs(self, student: Student, seed: int) -> Iterator[tuple[ExerciseWork, Job]]:
        shares = self.sorter.work_by_exercise(self._contents(student.id), student.slots)
        submission, _ = _read(self.hand_ins.get(student.id) or HandIn(student))
        for exercise in self.due(student):
            share, own = shares[exercise], None
            if share.files:
                if not submission or not submission.files.keys() >= set(share.files):
                    raise UsageError(f"The files of {student.label} changed during the run.")
                own = replace(submission, files={p: submission.files[p] for p in share.files})
            folder = self.course.exercise(exercise).folder.name
            unreadable = share.message if share.is_unreadable else ""
            yield share, Job(exercise=folder, submission=own, unreadable=unreadable, seed=seed)


def _read(hand_in: HandIn) -> tuple[Submission | None, str]:
    try:
        return hand_in.read(), ""
    except Unreadable as error:
        return None, str(error)
