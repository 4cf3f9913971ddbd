"""Writes the files of a batch's folder. One that would come out the same is left alone."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from grader.classroom.export.tables import grades_csv, result_lines
from grader.classroom.gradebook import opening
from grader.classroom.gradebook.attention import Overview
from grader.classroom.gradebook.events import now
from grader.classroom.gradebook.grades import Standing
from grader.classroom.gradebook.ledger import Ledger
from grader.classroom.gradebook.model import Student
from grader.classroom.gradebook.moves import recorded_standing
from grader.classroom.gradebook.store import digest
from grader.core.errors import UsageError
from grader.core.student_view import feedback_level

REPORT, GRADES, RESULTS = "index.html", "grades.csv", "results.jsonl"
FEEDBACK, STAFF, KEYS = "feedback", "staff", "keys"
UPLOADS = {
    "Canvas": ("canvas-upload.csv", "canvas-feedback.zip"),
    "Moodle": ("moodle-upload.csv", "moodle-feedback.zip"),
}
_UPLOAD_FILES = [name for names in UPLOADS.values() for name in names]


def require_own_folder(folder: Path, inputs: Iterable[Path]) -> None:
    """Refuse a folder in which a batch would overwrite or remove what it has not written."""
    names = (REPORT, GRADES, RESULTS, FEEDBACK, STAFF, KEYS, *_UPLOAD_FILES)
    outputs = [folder.resolve() / name for name in names]
    for path in inputs:
        if path.resolve() == folder.resolve() or any(map(path.resolve().is_relative_to, outputs)):
            raise UsageError(f"The batch would write over {path}. Give --out another folder.")
    taken = [path for path in outputs if path.exists()]
    if taken and not (folder / opening.FILE).exists():
        raise UsageError(f"{folder} has a {taken[0].name} of its own. Give --out a new folder.")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A reader, or the run after a crash, finds the old file or the new one and never a part.

    Use it within a transaction, which keeps two commands from writing at once.
    """
    draft = path.with_name(".draft")
    try:
        with draft.open("wb") as file:
            yield file
        os.replace(draft, path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


class Publisher:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._book = ledger.book
        self._folder = ledger.book.folder
        manifest, moment = ledger.course.manifest, now()
        self.feedback_levels = {
            exercise: feedback_level(
                manifest.feedback, marks_are_open=not ledger.rules.has_closed(exercise, moment)
            )
            for exercise in ledger.batch.exercises
        }
        self._style = digest(manifest.title, self.feedback_levels, repr(ledger.rules.zone))
        self.remarks: list[str] = []

    def withdraw_uploads(self) -> None:
        """Call it before a grade can change, so that no kill leaves a stale upload behind."""
        present = [name for name in _UPLOAD_FILES if (self._folder / name).exists()]
        for name in present:
            (self._folder / name).unlink(missing_ok=True)
        if present:
            self.remarks.append(f"Removed as out of date: {', '.join(present)}. Export again.")

    def write_student(self, student: Student) -> tuple[Standing, str]:
        """Record any move and write the pages. Returns also a digest of all that they show."""
        standing = recorded_standing(self._ledger, student)
        stamp = self._stamp(standing)
        pages = [f"{self._folder}/{name}/{student.page}" for name in (FEEDBACK, STAFF)]
        if self._book.memo(f"page/{student.page}", stamp) == _state(*pages):
            return standing, stamp
        from grader.classroom.pages.student_pages import render_student_pages

        texts = render_student_pages(self._ledger, standing, self.feedback_levels)
        with self._book.transaction():
            self.withdraw_uploads()
            for page, text in zip(map(Path, pages), texts, strict=True):
                page.parent.mkdir(exist_ok=True)
                with replacing(page) as file:
                    file.write(text.encode())
            self._book.note(f"page/{student.page}", stamp, _state(*pages))
        return standing, stamp

    def _stamp(self, standing: Standing) -> str:
        """An export changes which moves are news, but no student's page."""
        shown = [
            (grade.counted, grade.attempts, grade.deadline, grade.extension, grade.decisions)
            for grade in standing.grades
        ]
        moves = [grade.moves for grade in standing.grades]
        return digest(self._style, standing.student, shown, moves)

    def write_all(self) -> Overview:
        """Bring every file up to date, also with what another command adds meanwhile."""
        while True:
            last_event = self._book.last_event()
            overview, everyone = Overview(self._ledger), hashlib.sha256()
            for student in self._ledger.students:
                standing, stamp = self.write_student(student)
                overview.add(standing)
                everyone.update(stamp.encode())
            with self._book.transaction():
                if not self._book.has_decisions_since(last_event):
                    self._write_class(overview, everyone.hexdigest())
                    return overview

    def _write_class(self, overview: Overview, students_stamp: str) -> None:
        ledger = self._ledger
        self._remove_old_pages()
        counts = [len(overview.moves), *map(len, overview.attention.values())]
        stamp = digest(students_stamp, ledger.batch, overview.notices, counts)
        files = {
            RESULTS: result_lines(ledger),
            GRADES: grades_csv(ledger),
            REPORT: self._report(overview),
        }
        for name, chunks in files.items():
            path = self._folder / name
            if self._book.memo(name, stamp) != _state(str(path)):
                with replacing(path) as file:
                    file.writelines(chunks)
                self._book.note(name, stamp, _state(str(path)))
        uploads_stamp = digest(students_stamp, ledger.course.manifest.assignments)
        if self._book.memo("uploads", uploads_stamp) is None:
            self.withdraw_uploads()
            self._book.note("uploads", uploads_stamp)

    def _report(self, overview: Overview) -> Iterator[bytes]:
        from grader.classroom.pages.class_page import render_class_report

        yield render_class_report(self._ledger, overview, STAFF).encode()

    def _remove_old_pages(self) -> None:
        current = {student.page for student in self._book.students()}
        for folder in (self._folder / FEEDBACK, self._folder / STAFF):
            folder.mkdir(exist_ok=True)
            for page in set(os.listdir(folder)) - current:
                if self._book.has_memo(f"page/{page}"):
                    (folder / page).unlink()


def _state(*paths: str) -> bytes:
    """Sizes and times, which show whether someone has edited or removed a file."""
    try:
        return repr([(s.st_size, s.st_mtime_ns) for s in map(os.stat, paths)]).encode()
    except FileNotFoundError:
        return b"gone"
