"""Works out what each student has for each exercise, and which of it needs grading."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from grader.classroom.batch.attempts import Candidate, candidate_in, competing
from grader.classroom.batch.contents import StoredContents
from grader.classroom.gradebook.deliveries import Deliveries
from grader.classroom.gradebook.events import Attempt, Batch, Plan, Received, Result
from grader.classroom.gradebook.history import History
from grader.classroom.gradebook.model import HandInId, Student
from grader.classroom.gradebook.store import Gradebook, digest, round_seed
from grader.core.phrase import NO_MESSAGE, Message
from grader.course.course import Course
from grader.course.dates import time_zone
from grader.intake.sorting import ExerciseWork
from grader.judging.jobs import Job

ON_A_CLUSTER = "unknown"  # in place of a digest of the installed libraries


class Due(NamedTuple):
    exercise: str
    attempt: Attempt


def installed_libraries() -> str:
    """A digest that changes when a package is installed or removed."""
    changed = []
    for folder in filter(None, sys.path):
        with suppress(OSError):
            changed.append(os.stat(folder).st_mtime_ns)
    return digest(changed)


class Planner:
    """Holds one student's hand-ins at a time."""

    def __init__(
        self, book: Gradebook, batch: Batch, course: Course, contents: StoredContents
    ) -> None:
        self._book = book
        self._batch = batch
        self._contents = contents
        self._zone = time_zone(batch.time_zone) if batch.time_zone else None
        # An exercise that has left the course keeps the results that it has.
        self._folders = {e.id: e.folder.name for e in course.exercises if e.id in batch.conditions}
        self._withdrawn = Deliveries(book).withdrawn()
        self._seed = book.seed()
        self._stamp = digest(contents.stamp, batch.conditions, batch.time_zone)

    def update(self, students: Sequence[Student], libraries: str) -> list[tuple[Student, Due]]:
        """Record each plan that has changed. Returns what has to be graded."""
        if self._book.memo("finished", self._state(libraries)) is not None:
            return []
        return [(student, due) for student in students for due in self._update(student, libraries)]

    def note_finished(self, libraries: str) -> None:
        """Until something is added, the next run then need not look at each student."""
        if libraries != ON_A_CLUSTER:
            self._book.note("finished", self._state(libraries))

    def _state(self, libraries: str) -> str:
        return digest(self._stamp, libraries, self._book.last_event())

    def _update(self, student: Student, libraries: str) -> list[Due]:
        history = History(self._book, student)
        hand_ins = self._hand_ins(student)
        stamp = digest(self._stamp, list(hand_ins.items()))
        plan = history.plan
        if plan.stamp != stamp:
            plan = Plan(stamp=stamp, attempts=plan.attempts | self._attempts(hand_ins))
            self._book.add(student.key, plan)
        due = {
            attempt.key: Due(exercise, attempt)
            for exercise in self._folders
            for attempt in plan.attempts[exercise]
            if attempt.is_stored and _is_due(history.results.get(attempt.key), libraries)
        }
        return list(due.values())

    def _hand_ins(self, student: Student) -> dict[HandInId, Received]:
        """In the order that they were added."""
        found = {
            HandInId(account.key, number): hand_in
            for account in student.accounts
            for number, hand_in in self._book.hand_ins(account.key).items()
            if (account.key, number) not in self._withdrawn
        }
        found |= {own: self._hand_in(own) for own in student.group_work}
        return dict(sorted(found.items(), key=lambda pair: (pair[1].round, pair[0].number)))

    def _hand_in(self, own: HandInId) -> Received:
        return self._book.hand_ins(own.account)[own.number]

    def _works(self, hand_in: Received) -> dict[str, ExerciseWork]:
        return self._contents.sorter.work_by_exercise(self._contents.of(hand_in), self._folders)

    def _attempts(self, hand_ins: dict[HandInId, Received]) -> dict[str, list[Attempt]]:
        candidates: dict[str, list[Candidate]] = {exercise: [] for exercise in self._folders}
        for own, hand_in in hand_ins.items():
            for exercise, candidate in self._candidates(own, hand_in):
                candidates[exercise].append(candidate)
        attempts = {}
        for exercise, own_candidates in candidates.items():
            chosen = competing(own_candidates) or [Attempt(key="")]
            attempts[exercise] = [self._with_key(exercise, attempt) for attempt in chosen]
        return attempts

    def _candidates(self, own: HandInId, hand_in: Received) -> Iterator[tuple[str, Candidate]]:
        if hand_in.migrated is not None:
            for exercise, attempt in hand_in.migrated.items():
                if exercise in self._folders:
                    yield exercise, Candidate(attempt, is_plain=True, is_expected=True)
            return
        contents = self._contents.of(hand_in)
        works = self._contents.sorter.work_by_exercise(contents, self._folders)
        for exercise in self._folders:
            candidate = candidate_in(own, hand_in, contents, works, exercise, self._zone)
            if candidate:
                yield exercise, candidate

    def _with_key(self, exercise: str, attempt: Attempt) -> Attempt:
        conditions = self._batch.conditions[exercise]
        key = attempt.key or digest(exercise, conditions, attempt.work, attempt.round)
        return replace(attempt, key=key)

    def job(self, student: Student, due: Due) -> tuple[Job, Message]:
        """With what to say if the exercise is missing."""
        job = Job(
            exercise=self._folders[due.exercise],
            submission=None,
            seed=round_seed(self._seed, due.attempt.round),
        )
        if due.attempt.hand_in is None:
            stored = [each for each in self._hand_ins(student).values() if each.migrated is None]
            if not (stored and stored[-1].files):
                return job, NO_MESSAGE
            return job, self._works(stored[-1])[due.exercise].message
        hand_in = self._hand_in(due.attempt.hand_in)
        work = self._works(hand_in)[due.exercise]
        if work.is_unreadable:
            job = replace(job, unreadable=work.message)
        elif work.files:
            job = replace(job, submission=self._book.submission(hand_in, work.files))
        return job, work.message


def is_unfinished(result: Result) -> bool:
    """Whether the grader or its machine failed, so that another try may do better."""
    return result.status == "ungraded" or not result.repeatable


def _is_due(result: Result | None, libraries: str) -> bool:
    if result is None or is_unfinished(result):
        return True
    return bool(result.libraries) and (libraries == ON_A_CLUSTER or libraries != result.libraries)
