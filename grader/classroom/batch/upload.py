"""One `grade export` for Canvas or Moodle: the files to upload, and a record of what they hold."""

from pathlib import Path
from typing import NamedTuple

from grader.classroom.batch.publish import FEEDBACK, UPLOADS, Publisher, replacing
from grader.classroom.export.canvas import read_canvas_sheet
from grader.classroom.export.column import ColumnChanges, ColumnFiller
from grader.classroom.export.feedback import feedback_files, write_zip
from grader.classroom.export.moodle import read_moodle_sheet
from grader.classroom.export.sheet import Request, Sheet
from grader.classroom.gradebook.attention import Overview
from grader.classroom.gradebook.events import Export
from grader.classroom.gradebook.ledger import Ledger
from grader.classroom.gradebook.model import CANVAS
from grader.classroom.gradebook.store import CLASS
from grader.core.errors import UsageError


class Uploads(NamedTuple):
    grades: Path
    feedback: Path | None
    columns: list[ColumnChanges]
    overview: Overview
    notes: list[str]


def export_grades(ledger: Ledger, platform: str, request: Request) -> Uploads:
    book = ledger.book
    grades, feedback = (book.folder / name for name in UPLOADS[platform])
    if request.sheet.resolve() == grades.resolve():
        raise UsageError(
            f"{request.sheet} is an earlier export. Give the sheet that you downloaded."
        )
    # Even if this export is refused, nobody should take the last one's files for its.
    grades.unlink(missing_ok=True)
    feedback.unlink(missing_ok=True)
    publisher = Publisher(ledger)
    overview = publisher.write_all()  # the policy may have changed, and all must agree
    read_sheet = read_canvas_sheet if platform == CANVAS else read_moodle_sheet
    sheet = read_sheet(ledger, request)
    exercises = sorted({e for column in sheet.columns for e in column.assignment.exercises})
    with book.transaction():
        columns = [ColumnFiller(ledger, sheet, each, request).fill() for each in sheet.columns]
        notes = [*sheet.notes, *filter(None, [sheet.table.notice]), *publisher.remarks]
        notes += _write_feedback(ledger, sheet, columns, exercises, publisher, feedback)
        with replacing(grades) as file:
            file.write(sheet.table.to_bytes(sheet.separator))
        book.add(CLASS, Export(platform=platform, exercises=tuple(exercises)))
    if overview.moves:  # they are news no longer
        Publisher(Ledger(book, ledger.batch, ledger.course)).write_all()
    written = feedback if feedback.exists() else None
    return Uploads(grades, written, columns, overview, notes)


def _write_feedback(
    ledger: Ledger,
    sheet: Sheet,
    columns: list[ColumnChanges],
    exercises: list[str],
    publisher: Publisher,
    path: Path,
) -> list[str]:
    """Returns what to tell the user."""
    served = {own: student for column in columns for own, student in column.served.items()}
    # A platform could take a group's number for that of some other student.
    groups = {own for column in columns for own in column.groups}
    students = [student for own, student in served.items() if own not in groups]
    levels, pages = publisher.feedback_levels, path.parent / FEEDBACK
    files = feedback_files(ledger, sheet.platform, students, exercises, levels, pages)
    with replacing(path) as file:
        count = write_zip(file, files)
    if not count:
        path.unlink()
    if groups or any(student.group_work for student in students):
        return [f"Feedback on groups' work is not zipped. Hand out the pages in {pages}."]
    if not count:
        return [f"No feedback zip: its names must come from a {sheet.platform} download."]
    return []
