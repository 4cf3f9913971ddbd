"""Works out what each student has for each exercise, and which of it needs grading."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from grader.classroom.batch.attempts import Candidate, candidate_in, competing
from grader.classroom.batch.contents import StoredContents
from grader.classroom.gradebook.deliveries import Deliveries
from grader.classroom.gradebook.events import Attempt, Plan, Received, Result
from grader.classroom.gradebook.history import History
from grader.classroom.gradebook.ledger import Ledger
from grader.classroom.gradebook.model import HandInId, Student
from grader.classroom.gradebook.store import digest, round_seed
from grader.core.phrase import NO_MESSAGE, Message
from grader.core.record import Record
from grader.course.dates import time_zone
from grader.intake.sorting import ExerciseWork
from grader.judging.jobs import Job

_ON_A_CLUSTER = "unknown"  # in place of a digest of the installed libraries


class Due(NamedTuple):
    student: Student
    exercise: str
    attempt: Attempt
    why_missing: Message = NO_MESSAGE  # what to say if the judges find no answer


def installed_libraries() -> str:
    """A digest that changes when a package is installed or removed."""
    changed = []
    for folder in filter(None, sys.path):
        with suppress(OSError):
            changed.append(os.stat(folder).st_mtime_ns)
    return digest(changed)


class Planner:
    """Holds one student's hand-ins at a time."""

    def __init__(self, ledger: Ledger, contents: StoredContents, is_on_cluster: bool) -> None:
        book, batch, course = ledger.book, ledger.batch, ledger.course
        self._book = book
        self._batch = batch
        self._students = ledger.students
        self._libraries = _ON_A_CLUSTER if is_on_cluster else installed_libraries()
        self._contents = contents
        self._zone = time_zone(batch.time_zone) if batch.time_zone else None
        # An exercise that has left the course keeps the results that it has.
        self._folders = {e.id: e.folder.name for e in course.exercises if e.id in batch.conditions}
        self._withdrawn = Deliveries(book, batch).withdrawn
        self._seed = book.seed()
        self._stamp = digest(contents.stamp, batch.conditions, batch.time_zone)

    def update(self) -> list[Due]:
        """Record each plan that has changed. Returns what has to be graded."""
        if self._book.memo("finished", self._state()) is not None:
            return []
        return [due for student in self._students for due in self._update(student)]

    def note_finished(self) -> None:
        """Until something is added, the next run then need not look at each student."""
        if self._libraries != _ON_A_CLUSTER:
            self._book.note("finished", self._state())

    def _state(self) -> str:
        return digest(self._stamp, self._libraries, self._book.last_event())

    def _update(self, student: Student) -> list[Due]:
        history = History(self._book, student)
        hand_ins = self._hand_ins(student)
        stamp = digest(self._stamp, list(hand_ins.items()))
        plan = history.plan
        if plan.stamp != stamp:
            plan = Plan(stamp=stamp, attempts=plan.attempts | self._attempts(hand_ins))
            self._book.add(student.key, plan)
        due = {
            attempt.key: Due(student, exercise, attempt)
            for exercise in self._folders
            for attempt in plan.attempts[exercise]
            if attempt.is_stored and _is_due(history.results.get(attempt.key), self._libraries)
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
        found |= {own: self._book.hand_in(own) for own in student.group_work}
        return dict(sorted(found.items(), key=lambda pair: (pair[1].round, pair[0].number)))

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

    def job(self, due: Due) -> tuple[Due, Job]:
        seed = round_seed(self._seed, due.attempt.round)
        job = Job(exercise=self._folders[due.exercise], submission=None, seed=seed)
        if due.attempt.hand_in is None:
            stored = [e for e in self._hand_ins(due.student).values() if e.migrated is None]
            if stored and stored[-1].files:
                due = due._replace(why_missing=self._works(stored[-1])[due.exercise].message)
            return due, job
        hand_in = self._book.hand_in(due.attempt.hand_in)
        work = self._works(hand_in)[due.exercise]
        if work.is_unreadable:
            job = replace(job, unreadable=work.message)
        elif work.files:
            job = replace(job, submission=self._book.submission(hand_in, work.files))
        return due._replace(why_missing=work.message), job

    def store(self, due: Due, record: Record) -> Result:
        if record.status == "missing" and due.why_missing:
            record = replace(record, message=due.why_missing)
        return self._book.add_result(due.student.key, due.attempt.key, record, self._libraries)


def is_unfinished(result: Result) -> bool:
    """Whether the grader or its machine failed, so that another try may do better."""
    return result.status == "ungraded" or not result.repeatable


def _is_due(result: Result | None, libraries: str) -> bool:
    if result is None or is_unfinished(result):
        return True
    return bool(result.libraries) and (libraries == _ON_A_CLUSTER or libraries != result.libraries)
