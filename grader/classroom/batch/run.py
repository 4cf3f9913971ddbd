"""One `grade batch`: add the download, grade what is due, store each result at once, publish."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import cache
from typing import NamedTuple, Protocol, TypeVar

from grader.classroom.batch.plan import Due, Planner, is_unfinished
from grader.classroom.batch.publish import Publisher
from grader.classroom.batch.update import Order, Update
from grader.classroom.gradebook.attention import Overview
from grader.classroom.gradebook.ledger import Ledger, remembered_course
from grader.classroom.gradebook.moves import recorded_standing
from grader.classroom.gradebook.opening import only_batch_in
from grader.classroom.gradebook.store import Gradebook
from grader.core.errors import UsageError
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


def run_batch(
    order: Order,
    book: Gradebook,
    open_judges: Callable[[], AbstractContextManager[Judges]],
    show_progress: Callable[[int, int], None],
) -> Outcome:
    with only_batch_in(book.folder), ExitStack() as stack:
        judges = cache(lambda: stack.enter_context(open_judges()))  # not started unless needed
        update = Update(order, book)
        device = order.settings.device
        # A refusal, for want of a sandbox say, then leaves the grades as they were.
        if update.may_need_grading() or device == "auto":
            device = judges().environment().device
        with book.transaction():
            last_event = book.last_event()
            _record_migrated_grades(book, order)
            ledger = Ledger(book, update.record(device), order.course)
            planner = Planner(ledger, update.contents, order.is_on_cluster)
            due = planner.update()
            publisher = Publisher(ledger)
            if due or book.last_event() != last_event:
                publisher.withdraw_uploads()
        graded = len({(each.student.id, each.exercise) for each in due})
        for _ in range(TRIES):
            if due:
                due = _grade(due, judges(), planner, publisher, show_progress)
        stack.close()
        overview = publisher.write_all()
        if not due:
            planner.note_finished()
        return Outcome(ledger, overview, graded, update.remarks + publisher.remarks)


def _grade(
    due: list[Due],
    judges: Judges,
    planner: Planner,
    publisher: Publisher,
    show_progress: Callable[[int, int], None],
) -> list[Due]:
    """Returns what is to be tried again."""
    judges.environment()  # which refuses if they cannot start
    waiting = Counter(each.student.id for each in due)
    again = []
    show_progress(0, len(due))
    for done, (each, record) in enumerate(judges.grade_all(map(planner.job, due)), 1):
        if is_unfinished(planner.store(each, record)):
            again.append(each)
        else:
            waiting[each.student.id] -= 1
        if not waiting[each.student.id]:
            publisher.write_student(each.student)
        show_progress(done, len(due))
    return again


def _record_migrated_grades(book: Gradebook, order: Order) -> None:
    """Format 1 did not keep final grades, so note them before anything can move them."""
    batch = book.batch()
    if not (batch and batch.is_migrated):
        return
    course = order.course
    with suppress(UsageError):  # the old course is gone, and the one named takes its place
        course = remembered_course(batch)
    ledger = Ledger(book, batch, course)
    for student in ledger.students:
        recorded_standing(ledger, student)
