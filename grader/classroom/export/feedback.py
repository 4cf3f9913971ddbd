"""Students' pages, zipped under the names by which a platform hands them back."""

import zipfile
from collections.abc import Iterable
from pathlib import Path

from grader.classroom.gradebook.model import Student


def write_feedback_zip(path: Path, pages: Path, students: Iterable[Student]) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for student in students:
            if student.upload:
                archive.writestr(student.upload, (pages / student.page).read_bytes())
