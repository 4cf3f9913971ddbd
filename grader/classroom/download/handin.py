"""One student's part of a download, and the submission that it makes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from grader.classroom.gradebook.model import Student
from grader.core import limits
from grader.core.errors import Unreadable
from grader.core.submission import Submission
from grader.intake.archive import Allowance, submission_from_bytes, submission_from_files
from grader.intake.tree import Item
from grader.source.paths import is_code, is_zip, printable

_WHOLE = "The submission"


@dataclass(slots=True)
class HandIn:
    student: Student
    # By the name that the student gave. A folder under "" stands for its contents.
    parts: list[tuple[str, Item]] = field(default_factory=list)
    times: dict[str, datetime] = field(default_factory=dict)  # by top folder; "" is for all

    def read(self) -> Submission | None:
        """None if there are no files. No message names more of the download than these parts."""
        allowance = Allowance()
        items: dict[str, Item] = {}
        for name, part in self.parts:
            for path, item in _walk(printable(name), part, allowance):
                while path in items:
                    path = f"_{path}"
                items[path] = item
        if not items:
            return None
        files, notes = {}, []
        # Code first, then the smallest, so that it is a data set that does not fit.
        for path, item in sorted(items.items(), key=lambda e: (not is_code(e[0]), e[1].size, e[0])):
            try:
                if allowance.used_bytes + min(item.size, limits.FILE_BYTES) > allowance.max_bytes:
                    raise Unreadable(f"{path} does not fit within the size limits.")
                files[path] = item.read(path)
                allowance.take(_WHOLE, size=item.size)
            except Unreadable as error:
                notes.append(str(error))
        if notes and not any(is_code(path) or is_zip(path) for path in files):
            raise Unreadable(notes[0])
        if len(items) == 1 and not any(part.is_folder for _, part in self.parts):
            return submission_from_bytes(*files.popitem())
        left_out = tuple(f"{note} It was left out." for note in notes)
        return submission_from_files(dict(sorted(files.items())), left_out, allowance)

    def time_of(self, paths: list[str]) -> datetime | None:
        """When the last of these files came in."""
        folders = {"", *(path.partition("/")[0] for path in paths)} if paths else self.times.keys()
        return max((self.times[name] for name in folders if name in self.times), default=None)


def _walk(path: str, item: Item, allowance: Allowance) -> Iterator[tuple[str, Item]]:
    if path.count("/") > limits.FOLDER_DEPTH:
        raise Unreadable(f"{_WHOLE} nests folders deeper than the limit, {limits.FOLDER_DEPTH}.")
    allowance.take(_WHOLE, entries=1)
    if item.problem or not item.is_folder:
        yield path or printable(item.name), item
        return
    for child in item.children():
        yield from _walk(f"{path}/{printable(child.name)}".lstrip("/"), child, allowance)
