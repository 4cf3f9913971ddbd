"""One `grade batch`: plan, grade what is due, store each result at once, and publish."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

from msgspec.structs import replace

from grader.classroom.batch.plan import Planner
from grader.classroom.batch.publish import Publisher
from grader.classroom.download.layout import Reader
from grader.classroom.download.model import Download
from grader.classroom.gradebook.ledger import Ledger
from grader.classroom.gradebook.model import Batch, Move, Student
from grader.classroom.gradebook.store import Gradebook, digest
from grader.classroom.sheets.roster import with_roster
from grader.core.record import Record
from grader.course.course import Course
from grader.course.exercise import Exercise
from grader.course.fingerprint import fingerprint
from grader.judging.jobs import Job, Settings, Started

Tag = TypeVar("Tag")
ATTEMPTS = 2  # in one run, for a grader fault or a wall-clock timeout


class Judges(Protocol):
    """A JudgePool, or a cluster of them."""

    def environment(self) -> Started: ...

    def grade_all(self, jobs: Iterable[tuple[Tag, Job]]) -> Iterator[tuple[Tag, Record]]: ...


class Outcome(NamedTuple):
    ledger: Ledger
    graded: int  # results that were not taken from the gradebook
    moves: list[Move]


@dataclass(frozen=True)
class Order:
    course: Course
    exercises: Sequence[Exercise]  # none means every one that was handed in
    path: Path
    reader: Reader
    settings: Settings
    open_judges: Callable[[], AbstractContextManager[Judges]]
    seed: int | None = None


def run_batch(order: Order, book: Gradebook, show_progress: Callable[[int, int], None]) -> Outcome:
    graded = _grade(order, book, show_progress)
    moves = book.close_run()
    ledger = Ledger(book, order.course)
    Publisher(ledger).write_all()
    return Outcome(ledger, graded, moves)


def _grade(order: Order, book: Gradebook, show_progress: Callable[[int, int], None]) -> int:
    with ExitStack() as stack:
        own_files = [Path(path) for path in order.settings.private]
        download = stack.enter_context(order.reader.open(order.path, own_files))
        planner = Planner(book, order.course, order.reader.sorter, download.hand_ins)

        @cache
        def judges() -> tuple[Judges, Started]:
            """Not started at all if nothing is due."""
            opened = stack.enter_context(order.open_judges())
            return opened, opened.environment()

        # A refusal, for want of a sandbox say, leaves the gradebook as it was.
        with book.transaction():
            exercises = planner.survey(order.exercises)
            device = (
                judges()[1].device if order.settings.device == "auto" else order.settings.device
            )
            seed = book.seed(order.seed)
            conditions = {
                e.id: digest(fingerprint(e), seed, device, order.settings.sandbox)
                for e in exercises
            }
            _enrol(order, book, download, exercises, lambda s: planner.with_slots(s, conditions))
            ledger = Ledger(book, order.course)
            due = {s.id: count for s in ledger.students if (count := len(planner.due(s)))}
            graded = sum(due.values())
            if due:
                judges()

        publisher = Publisher(ledger)
        done = 0
        for _ in range(ATTEMPTS):
            if not due:
                break
            total = done + sum(due.values())
            show_progress(done, total)
            students = [student for student in ledger.students if student.id in due]
            jobs = (
                ((student, share.message), job)
                for student in students
                for share, job in planner.jobs(student, seed)
            )
            for (student, message), record in judges()[0].grade_all(jobs):
                if record.status == "missing" and message:
                    record = replace(record, message=message)
                book.store(student.id, student.slots[record.exercise].key, record)
                due[student.id] -= 1
                if not due[student.id]:
                    publisher.write_pages(ledger.standing(student))
                show_progress(done := done + 1, total)
            due = {s.id: count for s in students if (count := len(planner.due(s)))}
    return graded


def _enrol(
    order: Order,
    book: Gradebook,
    download: Download,
    exercises: Sequence[Exercise],
    with_slots: Callable[[Student], Student],
) -> None:
    students = [hand_in.student for hand_in in download.hand_ins.values()]
    if order.reader.roster:
        students = with_roster(students, order.reader.roster)
    titles = {exercise.id: exercise.manifest.title for exercise in exercises}
    notices = list(download.notices)
    earlier_students, earlier_exercises = book.ever_graded()
    for kind, gone in [
        ("students", earlier_students - {student.id for student in students}),
        ("exercises", earlier_exercises - titles.keys()),
    ]:
        if gone:
            listed = ", ".join(sorted(gone)[:10]) + (", ..." if len(gone) > 10 else "")
            notices.append(
                f"Some {kind} of an earlier run are not in this one: {listed}. Their results and "
                "adjustments stay in the gradebook, and are left out of the reports."
            )
    batch = Batch(str(order.course.root), download.layout, titles, download.strays, notices)
    book.enrol(batch, map(with_slots, students))
