"""One `grade batch`: add the download, grade what is due, store each result at once, publish."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, TypeVar

from msgspec.structs import replace

from grader.classroom.batch import plan
from grader.classroom.batch.plan import Due, Planner
from grader.classroom.batch.publish import Publisher
from grader.classroom.batch.update import Order, Update
from grader.classroom.gradebook.attention import Overview
from grader.classroom.gradebook.ledger import Ledger, open_ledger
from grader.classroom.gradebook.model import Student
from grader.classroom.gradebook.moves import recorded_standing
from grader.classroom.gradebook.opening import only_batch_in
from grader.classroom.gradebook.store import Gradebook
from grader.core.errors import UsageError
from grader.core.phrase import Message
from grader.core.record import Record
from grader.judging.jobs import Job, Started

Tag = TypeVar("Tag")
TRIES = 2  # in one run, for a fault of the grader or its machine


class Judges(Protocol):
    """A JudgePool, or a cluster of them."""

    def environment(self) -> Started: ...

    def grade_all(self, jobs: Iterable[tuple[Tag, Job]]) -> Iterator[tuple[Tag, Record]]: ...


class Outcome(NamedTuple):
    ledger: Ledger
    overview: Overview
    graded: int  # how many grades rest on a result that is new
    remarks: list[str]  # on this run alone


@dataclass
class _Run:
    order: Order
    book: Gradebook
    open_judges: Callable[[], AbstractContextManager[Judges]]
    show_progress: Callable[[int, int], None]
    stack: ExitStack
    done: int = 0

    @cached_property
    def _started(self) -> tuple[Judges, Started]:
        """The judges are not started at all if nothing is due."""
        judges = self.stack.enter_context(self.open_judges())
        return judges, judges.environment()

    def run(self) -> Outcome:
        update = Update(self.order, self.book)
        # A refusal, for want of a sandbox say, then leaves the grades as they were.
        if update.may_need_grading() or self.order.settings.device == "auto":
            device = self._started[1].device
        else:
            device = self.order.settings.device
        libraries = plan.ON_A_CLUSTER if self.order.is_on_cluster else plan.installed_libraries()
        with self.book.transaction():
            last_event = self.book.last_event()
            _record_migrated_grades(self.book, self.order)
            batch = update.record(device)
            ledger = Ledger(self.book, batch, self.order.course)
            planner = Planner(self.book, batch, self.order.course, update.contents)
            due = planner.update(ledger.students, libraries)
            publisher = Publisher(ledger)
            if due or self.book.last_event() != last_event:
                publisher.withdraw_uploads()
        graded = len({(student.id, each.exercise) for student, each in due})
        for _ in range(TRIES):
            if due:
                due = self._grade(due, planner, publisher, libraries)
        self.stack.close()
        overview = publisher.write_all()
        if not due:
            planner.note_finished(libraries)
        return Outcome(ledger, overview, graded, update.remarks + publisher.remarks)

    def _grade(
        self, due: list[tuple[Student, Due]], planner: Planner, publisher: Publisher, libraries: str
    ) -> list[tuple[Student, Due]]:
        """Returns what is to be tried again."""

        def jobs() -> Iterator[tuple[tuple[Student, Due, Message], Job]]:
            for student, each in due:
                job, why_missing = planner.job(student, each)
                yield (student, each, why_missing), job

        waiting = Counter(student.id for student, _ in due)
        total = self.done + len(due)
        self.show_progress(self.done, total)
        again = []
        for (student, each, why_missing), record in self._started[0].grade_all(jobs()):
            if record.status == "missing" and why_missing:
                record = replace(record, message=why_missing)
            result = self.book.add_result(student.key, each.attempt.key, record, libraries)
            if plan.is_unfinished(result):
                again.append((student, each))
            else:
                waiting[student.id] -= 1
            if not waiting[student.id]:
                publisher.write_student(student)
            self.done += 1
            self.show_progress(self.done, total)
        return again


def run_batch(
    order: Order,
    book: Gradebook,
    open_judges: Callable[[], AbstractContextManager[Judges]],
    show_progress: Callable[[int, int], None],
) -> Outcome:
    with only_batch_in(book.folder), ExitStack() as stack:
        return _Run(order, book, open_judges, show_progress, stack).run()


def _record_migrated_grades(book: Gradebook, order: Order) -> None:
    """Format 1 did not keep final grades, so note them before anything can move them."""
    batch = book.batch()
    if not (batch and batch.is_migrated):
        return
    ledger = Ledger(book, batch, order.course)
    with suppress(UsageError):  # the old course is gone, and the one named takes its place
        ledger = open_ledger(book)
    for student in ledger.students:
        recorded_standing(ledger, student)
