"""A file, a folder or a zip, read into memory."""

import os
from collections.abc import Iterator
from pathlib import Path

from grader.core import limits
from grader.core.errors import Unreadable, UsageError
from grader.core.submission import Submission
from grader.intake.archive import (
    Allowance,
    submission_from_bytes,
    submission_from_files,
    too_large,
)
from grader.intake.siblings import imported_siblings
from grader.source.paths import ENVIRONMENT_MARKS, is_clutter, is_code, is_zip, printable


def read_submission(path: Path) -> Submission:
    """`path` itself may be a link, since the user named it. Nothing below it may."""
    name = printable(path.name or str(path))
    try:
        if not path.exists():
            raise UsageError(f"{printable(str(path))} does not exist.")
        if path.is_dir():
            return _read_folder(path, name)
        if not path.is_file():
            raise Unreadable(f"{name} is not a plain file, a folder or a zip.")
        submission = submission_from_bytes(name, _read_file(path))
        if submission.answer is None:
            return submission
        helpers = imported_siblings(path.parent, name, submission.files[name])
        return Submission(helpers | submission.files, name)
    except OSError as error:
        culprit = printable(str(error.filename or name))
        raise Unreadable(f"{culprit} cannot be read: {error.strerror}.") from None


def _read_file(path: Path) -> bytes:
    if path.stat().st_size > limits.FILE_BYTES:
        raise Unreadable(too_large(printable(path.name)) + ".")
    return path.read_bytes()


def _read_folder(root: Path, name: str) -> Submission:
    allowance = Allowance()
    sizes = {path: path.stat().st_size for path in _walk(root, name, allowance, depth=1)}
    files, notes = {}, []
    # Code first, then the smallest, so that it is a data set that does not fit.
    for path in sorted(sizes, key=lambda p: (not is_code(p.name), sizes[p], p)):
        relative = printable(path.relative_to(root).as_posix())
        room = min(limits.FILE_BYTES, allowance.max_bytes - allowance.used_bytes)
        if sizes[path] > room and not is_code(relative):
            notes.append(f"{relative} was left out: it does not fit within the size limits.")
            continue
        files[relative] = _read_file(path)
        allowance.take(name, size=sizes[path])
    if notes and not any(is_code(path) or is_zip(path) for path in files):
        raise Unreadable(f"{name} holds no code. {notes[0]}")
    return submission_from_files(dict(sorted(files.items())), tuple(notes), allowance)


def _walk(folder: Path, name: str, allowance: Allowance, depth: int) -> Iterator[Path]:
    if depth > limits.FOLDER_DEPTH:
        raise Unreadable(f"{name} nests folders deeper than the limit, {limits.FOLDER_DEPTH}.")
    in_environment = any((folder / mark).exists() for mark in ENVIRONMENT_MARKS)
    with os.scandir(folder) as entries:
        for entry in entries:
            if is_clutter(entry.name, in_environment):
                continue
            allowance.take(name, entries=1)
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(Path(entry), name, allowance, depth + 1)
            elif entry.is_file(follow_symlinks=False):
                yield Path(entry)
            else:
                kind = "a link" if entry.is_symlink() else "not a plain file"
                raise Unreadable(f"{printable(entry.name)} in {name} is {kind}. Remove it.")
