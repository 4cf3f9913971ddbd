"""Writes the files of a batch's folder. One that would come out the same is left alone."""

import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from grader.classroom.export.tables import grades_csv, result_lines
from grader.classroom.gradebook import store
from grader.classroom.gradebook.ledger import Ledger, Standing
from grader.classroom.gradebook.store import digest
from grader.core.errors import UsageError

REPORT, GRADES, RESULTS = "index.html", "grades.csv", "results.jsonl"
FEEDBACK, STAFF, KEYS = "feedback", "staff", "keys"


def require_own_folder(folder: Path, inputs: Iterable[Path]) -> None:
    """Refuse a folder in which a batch would overwrite or remove what it has not written."""
    outputs = [folder.resolve() / name for name in (REPORT, GRADES, RESULTS, FEEDBACK, STAFF, KEYS)]
    for path in inputs:
        if path.resolve() == folder.resolve() or any(map(path.resolve().is_relative_to, outputs)):
            raise UsageError(f"The batch would write over {path}. Give --out another folder.")
    if not (folder / store.FILE).exists() and (taken := [p for p in outputs if p.exists()]):
        raise UsageError(f"{folder} has a {taken[0].name} of its own. Give --out a new folder.")


def write_whole(path: Path, chunks: Iterable[bytes]) -> None:
    """A reader, or the run after a crash, finds the old file or the new one and never a part."""
    draft = path.with_name(".draft")
    try:
        with draft.open("wb") as file:
            file.writelines(chunks)
        os.replace(draft, path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


class Publisher:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._book = ledger.book
        self._folder = ledger.book.folder
        self._present = {}
        for name in (FEEDBACK, STAFF):
            (self._folder / name).mkdir(exist_ok=True)
            self._present[name] = set(os.listdir(self._folder / name))

    def write_pages(self, standing: Standing) -> str:
        """Returns a digest of all that they show."""
        page, title = standing.student.page, self._ledger.course.manifest.title
        stamp = digest(standing, title)
        is_there = all(page in names for names in self._present.values())
        if is_there and self._book.memo(f"page/{page}", stamp) is not None:
            return stamp
        from grader.classroom.pages.student_pages import render_student_pages

        records = [self._ledger.record(standing.student, grade) for grade in standing.grades]
        private = [self._ledger.course.root, self._folder.resolve()]
        private += map(Path, (sys.prefix, sys.base_prefix))
        texts = render_student_pages(title, standing, records, private)
        for name, text in zip((FEEDBACK, STAFF), texts, strict=True):
            write_whole(self._folder / name / page, [text.encode()])
            self._present[name].add(page)
        self._book.note(f"page/{page}", stamp)
        return stamp

    def write_all(self) -> None:
        ledger = self._ledger
        everyone = hashlib.sha256()
        for standing in ledger.standings():
            everyone.update(self.write_pages(standing).encode())
        self._remove_old_pages()
        stamp = digest(
            everyone.hexdigest(), ledger.batch, ledger.unknown_extensions, self._book.last_moves()
        )
        files = {RESULTS: result_lines(ledger), GRADES: grades_csv(ledger), REPORT: self._report()}
        for name, chunks in files.items():
            path = self._folder / name
            # Its size and time show whether someone has edited it since.
            if not path.is_file() or self._book.memo(name, stamp) != _state(path):
                write_whole(path, chunks)
                self._book.note(name, stamp, _state(path))

    def _report(self) -> Iterator[bytes]:
        from grader.classroom.pages.class_page import render_class_report

        yield render_class_report(self._ledger, STAFF).encode()

    def _remove_old_pages(self) -> None:
        current = {student.page for student in self._ledger.students}
        for name, pages in self._present.items():
            for page in pages - current:
                if self._book.has_memo(f"page/{page}"):
                    (self._folder / name / page).unlink()


def _state(path: Path) -> bytes:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}".encode()
