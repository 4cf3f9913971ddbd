"""Students' feedback, zipped under the names by which a platform hands it back."""

import io
import json
import posixpath
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

from grader.classroom.gradebook.grades import Standing
from grader.classroom.gradebook.ledger import Ledger
from grader.classroom.gradebook.model import Student
from grader.classroom.pages.student_pages import feedback_text
from grader.core.student_view import Feedback


def feedback_files(
    ledger: Ledger,
    platform: str,
    students: Iterable[Student],
    exercises: Collection[str],
    levels: Mapping[str, Feedback],
    pages: Path,
) -> Iterator[tuple[str, bytes]]:
    """A name and its content for each student who handed in their own work on the platform."""
    for student in students:
        standing = ledger.standing(student)
        own = {account.key for account in student.accounts if account.platform == platform}
        attempts = [g.counted.attempt for g in standing.grades if g.exercise in exercises]
        attempts = [a for a in attempts if a.upload and a.hand_in and a.hand_in.account in own]
        if attempts:
            name = max(attempts, key=lambda attempt: attempt.hand_in or ()).upload
            yield name, _of_type(name, ledger, standing, levels, pages / student.page)


def _of_type(
    name: str, ledger: Ledger, standing: Standing, levels: Mapping[str, Feedback], page: Path
) -> bytes:
    """Canvas gives the feedback the name of the student's own file, so it must open as one."""
    ending = posixpath.splitext(name)[1].casefold()
    if ending in (".html", ".htm"):
        return page.read_bytes()
    if ending == ".zip":
        packed = io.BytesIO()
        write_zip(packed, [("feedback.html", page.read_bytes())])
        return packed.getvalue()
    lines = feedback_text(ledger, standing, levels).splitlines()
    if ending == ".ipynb":
        cell = {"cell_type": "raw", "metadata": {}, "source": "\n".join(lines)}
        notebook = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
        return json.dumps(notebook).encode()
    mark = "# " if ending == ".py" else ""
    return "".join(f"{mark}{line}".rstrip() + "\n" for line in lines).encode()


def write_zip(target: BinaryIO, files: Iterable[tuple[str, bytes]]) -> int:
    """Returns how many files it holds."""
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files:
            archive.writestr(name, data)
        return len(archive.filelist)
