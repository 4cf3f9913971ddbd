"""What one `grade batch` is asked for, and what that adds to the gradebook before any grading."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from grader.classroom.batch.contents import StoredContents
from grader.classroom.batch.enrol import enrol
from grader.classroom.batch.receive import Accounts, Arrival, Receipt, record_hand_ins, store_files
from grader.classroom.download.layout import Reader
from grader.classroom.gradebook.deliveries import Deliveries, download_name
from grader.classroom.gradebook.events import Adjustment, Batch, Received
from grader.classroom.gradebook.ledger import with_course
from grader.classroom.gradebook.model import Person
from grader.classroom.gradebook.store import CLASS, Gradebook, digest
from grader.core.codec import to_json
from grader.core.errors import UsageError
from grader.course.course import Course
from grader.course.dates import time_zone
from grader.course.fingerprint import fingerprint
from grader.judging.jobs import Settings


@dataclass(frozen=True, kw_only=True)
class Order:
    """What is left out here is taken from the gradebook."""

    course: Course
    settings: Settings
    path: Path | None = None  # of the download
    take_back: str | None = None  # the path or the number of a download
    exercises: Sequence[str] = ()  # ids; none means every one that was handed in
    roster: Sequence[Person] = ()
    pattern: str | None = None
    time_zone: str | None = None
    encoding: str | None = None
    seed: int | None = None
    is_on_cluster: bool = False


class Update:
    """Reads the download and stores its files. Nothing counts until `record` is called."""

    def __init__(self, order: Order, book: Gradebook) -> None:
        self._order = order
        self._book = book
        self._before = book.batch()
        if not (self._before or order.path):
            raise UsageError(f"Nothing has been graded in {book.folder} yet. Name a download.")
        batch = with_course(self._before or Batch(course_root=""), order.course)
        self._roster = order.roster or book.roster(batch.roster)
        self._batch = replace(batch, time_zone=order.time_zone or batch.time_zone)
        self.contents = StoredContents(book, order.course)
        self.remarks: list[str] = []
        if order.take_back:
            self._take_back(order.take_back)
        self._arrival = self._read(order.path) if order.path else None
        self._exercises = self._exercises_of_download()

    def _take_back(self, text: str) -> None:
        """Also leave out the exercises and strays that only this download brought."""
        before = Deliveries(self._book, self._batch)
        mistake = before.named(text)
        if mistake not in before.standing:
            self.remarks.append(f"{mistake.download} has been taken back already.")
            return
        batch = replace(self._batch, taken_back=(*self._batch.taken_back, mistake.number))
        withdrawn = Deliveries(self._book, batch).withdrawn
        needed = {filed.event.exercise for filed in self._book.events(None, Adjustment)}
        for _, account, hand_in in self._book.events(None, Received):
            if (account, hand_in.number) not in withdrawn:
                needed.update(hand_in.exercises)
        unwanted = set(mistake.exercises) - needed
        self._batch = replace(
            batch,
            exercises={e: title for e, title in batch.exercises.items() if e not in unwanted},
            strays=[stray for stray in batch.strays if stray.download != mistake.download],
        )
        if not (self._batch.exercises or self._order.path):
            raise UsageError("No work would be left. Name the right download too.")
        count = len(withdrawn - before.withdrawn)
        self.remarks.append(
            f"{mistake.download} is taken back, so {count:,} of its hand-ins no longer count. "
            "To undo that, give it again."
        )

    def _read(self, path: Path) -> Arrival:
        order = self._order
        zone = time_zone(self._batch.time_zone) if self._batch.time_zone else None
        name = download_name(path)
        pattern = order.pattern or self._batch.patterns.get(name)
        if pattern:
            self._batch = replace(self._batch, patterns=self._batch.patterns | {name: pattern})
        reader = Reader(self.contents.sorter, self._roster, pattern, zone, order.encoding)
        with reader.open(path, [Path(own) for own in order.settings.private]) as download:
            arrival = store_files(name, download.hand_ins, self.contents)
        # What an earlier download left ungraded stays in view until that one is given again.
        paths = {stray.path for stray in download.strays}
        strays = [s for s in self._batch.strays if s.download not in ("", name)]
        strays = [stray for stray in strays if stray.path not in paths]
        strays += [replace(stray, download=name) for stray in download.strays]
        self._batch = replace(
            self._batch, layout=download.layout, strays=strays, notices=download.notices
        )
        return arrival

    def _exercises_of_download(self) -> set[str]:
        if self._order.exercises or not self._arrival:
            return set(self._order.exercises)
        graded = set(self._batch.exercises)
        plain = self._arrival.worked_on | (self._arrival.touched & graded)
        exercises = plain or graded or self._arrival.touched
        if not exercises:
            raise UsageError("No file shows which exercise it is for. Name it with --exercise.")
        return exercises

    def _conditions(self, device: str, seed: int) -> dict[str, str]:
        """With --exercise, the others stay as they were graded."""
        order, before = self._order, self._batch.conditions
        conditions = {}
        for exercise in order.course.exercises:
            if exercise.id not in self._exercises and exercise.id not in self._batch.exercises:
                continue
            if exercise.id in before and order.exercises and exercise.id not in order.exercises:
                conditions[exercise.id] = before[exercise.id]
            else:
                machine = (device, order.settings.sandbox)
                conditions[exercise.id] = digest(fingerprint(exercise), seed, *machine)
        return conditions

    def may_need_grading(self) -> bool:
        """Whether results on record would be set aside, or there are none yet."""
        if not self._before:
            return True
        seed = self._book.seed() if self._order.seed is None else self._order.seed
        return self._conditions(self._order.settings.device, seed) != self._before.conditions

    def record(self, device: str) -> Batch:
        book, batch = self._book, self._batch
        accounts = Accounts(book)
        receipt = Receipt()
        if self._arrival:
            receipt = record_hand_ins(book, accounts, self._arrival, self._exercises, batch)
        conditions = self._conditions(device, book.choose_seed(self._order.seed))
        titles = {
            e.id: e.manifest.title for e in self._order.course.exercises if e.id in conditions
        }
        if not titles:
            root = self._order.course.root
            raise UsageError(f"{root} has none of the exercises that were graded in {book.folder}.")
        batch = replace(
            batch,
            roster=book.keep(to_json(self._roster)) if self._roster else "",
            exercises=dict(sorted((batch.exercises | titles).items())),
            conditions=conditions,
            rounds=batch.rounds + bool(receipt.added),
            is_migrated=False,
        )
        has_groups = any(person.groups for person in self._roster[:1])
        before = self._before
        is_new_class = not before or before.is_migrated or before.roster != batch.roster
        if is_new_class or receipt.added or has_groups or self._order.take_back:
            enrol(book, accounts, self._roster, receipt.hand_ins, Deliveries(book, batch).withdrawn)
        if batch != before:
            book.add(CLASS, batch)
        self._remark(batch, receipt)
        self._arrival = None
        return batch

    def _remark(self, batch: Batch, receipt: Receipt) -> None:
        if self._before and self._before.course_root != batch.course_root:
            self.remarks.append(
                f"The course is now {batch.course_root}, and was {self._before.course_root}. "
                "Any grade that this moved is listed with “another course”."
            )
        gone = batch.exercises.keys() - batch.conditions.keys()
        if gone:
            self.remarks.append(
                f"The course no longer has {', '.join(sorted(gone))}. Its results stay as they are."
            )
        if receipt.outdated:
            self.remarks.append(
                f"For {receipt.outdated} of the students, a later batch added newer work than this "
                "download has. The newer work counts."
            )
        if receipt.returned:
            self.remarks.append(
                f"For {receipt.returned} of the students, this download goes back to files that "
                "newer ones had replaced, and they count again. If it is only out of date, undo it "
                "with --take-back."
            )
