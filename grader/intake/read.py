"""Files, folders and zips, read into memory. What cannot be read is left out, with a note."""

from collections.abc import Sequence
from pathlib import Path

from grader.core import limits
from grader.core.errors import Unreadable, UsageError
from grader.core.phrase import Message
from grader.core.source.paths import is_code, is_zip, printable
from grader.core.submission import Submission
from grader.core.wording.intake import Intake
from grader.intake.siblings import with_imported_siblings
from grader.intake.tree import Item, open_path

_ZIP_START = b"PK\x03\x04"
_MAX_NOTES = 20


def read_submission(path: Path) -> Submission:
    """What a user named. A single file brings along the modules that it imports."""
    name = printable(str(path))
    try:
        submission = read_parts([("", open_path(path))])
    except (FileNotFoundError, NotADirectoryError):
        raise UsageError(Intake.DOES_NOT_EXIST(path=name)) from None
    except OSError as error:
        raise Unreadable(Intake.CANNOT_READ(path=name, error=str(error.strerror))) from None
    if submission.notes and not submission.files:
        raise Unreadable(submission.notes[0])
    if submission.answer is None:
        return submission
    return with_imported_siblings(submission, path.parent)


def read_parts(parts: Sequence[tuple[str, Item]]) -> Submission:
    """One student's items, each by the name that the student gave it.

    A folder under "" stands for its contents. No note names more of a download than these parts.
    """
    try:
        if len(parts) == 1 and not parts[0][1].is_folder:
            return _read_lone_file(*parts[0])
        return _read_all(parts, zips=0)
    except Unreadable as error:
        return Submission({}, notes=(error.message,))


def _read_lone_file(name: str, item: Item) -> Submission:
    name = printable(name or item.name)
    data = b"" if is_zip(name) else item.read(name)
    if is_zip(name) or data.startswith(_ZIP_START):
        return _read_all([("", item.unzipped(name))], zips=1)
    return Submission({name: data}, name)


def _read_all(parts: Sequence[tuple[str, Item]], zips: int) -> Submission:
    listing = _Listing()
    for name, item in parts:
        if not (name or item.is_folder):
            name = item.name
        listing.add(printable(name), item, zips)
    files = {}
    room = limits.TOTAL_BYTES
    # Code first, then the smallest, so that it is a data set that does not fit.
    found = sorted(listing.files.items(), key=lambda pair: (not is_code(pair[0]), pair[1].size))
    for path, item in found:
        try:
            _verify_fit(path, item, room)
            files[path] = item.read(path)
            room -= item.size
        except Unreadable as error:
            listing.leave_out(path, error)
    return Submission(dict(sorted(files.items())), notes=listing.notes())


def _verify_fit(path: str, item: Item, room: int) -> None:
    if room < item.size <= limits.FILE_BYTES:
        raise Unreadable(Intake.NO_ROOM(path=path, limit=limits.megabytes(limits.TOTAL_BYTES)))


class _Listing:
    """The files below some items, by path. A zip counts as a folder."""

    def __init__(self) -> None:
        self.files: dict[str, Item] = {}
        self._left_out: dict[str, Message] = {}
        self._entries = 0
        self._room_for_zips = limits.TOTAL_BYTES

    def add(self, path: str, item: Item, zips: int) -> None:
        """`zips` is how many lie around the item. Raises Unreadable past a limit."""
        if path.count("/") >= limits.FOLDER_DEPTH:
            raise Unreadable(Intake.TOO_DEEP(limit=limits.FOLDER_DEPTH))
        if item.is_folder and not item.problem:
            self._add_folder(path, item, zips)
        elif is_zip(path):
            self._add_zip(path, item, zips)
        else:
            while path in self.files:
                path = f"_{path}"
            self.files[path] = item

    def _add_folder(self, path: str, folder: Item, zips: int) -> None:
        try:
            children = folder.children(path)
        except Unreadable as error:
            self.leave_out(path or folder.name, error)
            return
        self._entries += len(children)
        if self._entries > limits.ENTRIES:
            raise Unreadable(Intake.TOO_MANY_FILES(limit=limits.ENTRIES))
        for child in children:
            self.add(f"{path}/{printable(child.name)}".lstrip("/"), child, zips)

    def _add_zip(self, path: str, item: Item, zips: int) -> None:
        """A zip that is past a limit, as a data set may be, does not take the rest with it."""
        before = dict(self.files), self._entries
        try:
            if zips >= limits.ZIP_DEPTH:
                raise Unreadable(Intake.ZIP_TOO_DEEP(path=path, limit=limits.ZIP_DEPTH))
            _verify_fit(path, item, self._room_for_zips)
            if item.size <= limits.FILE_BYTES:
                self._room_for_zips -= item.size
            self._add_folder(path, item.unzipped(path), zips + 1)
        except Unreadable as error:
            self.files, self._entries = before
            if error.message.phrase is Intake.TOO_MANY_FILES:
                error = Unreadable(Intake.ZIP_TOO_FULL(path=path, limit=limits.ENTRIES))
            self.leave_out(path, error)

    def leave_out(self, path: str, error: Unreadable) -> None:
        self._left_out[path] = Intake.LEFT_OUT(path=path, reason=error.message)

    def notes(self) -> tuple[Message, ...]:
        """Those on what may have been work come first."""
        paths = sorted(self._left_out, key=lambda path: (not (is_code(path) or is_zip(path)), path))
        return tuple(self._left_out[path] for path in paths[:_MAX_NOTES])
