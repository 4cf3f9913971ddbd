"""A folder or a zip as a tree of items. Nothing is unpacked, and no link is followed."""

import io
import os
import re
import stat
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from grader.core import limits
from grader.core.decoding import ZIP_ENCODINGS, is_utf8, likely_encoding
from grader.core.errors import Unreadable
from grader.core.source.paths import ENVIRONMENT_MARKS, is_clutter, is_zip
from grader.core.wording.intake import Intake

_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    ValueError,
    RuntimeError,
    OverflowError,
)
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1  # flags of a zip's member
_ZIP_ENTRY_MARK = b"PK\x01\x02"
_LEADS_OUTSIDE = re.compile(r"\.\.|[A-Za-z]:.*")
_SPELT_OUT = {0xDC00 + byte: f"%{byte:02X}" for byte in range(256)}


@dataclass(slots=True, eq=False)
class Item(ABC):
    """A file or a folder. A method's `shown_as` is what its errors call the item."""

    path: str  # within the download
    name: str
    is_folder: bool
    size: int = 0
    problem: Intake | None = None  # why it cannot be read

    @abstractmethod
    def _entries(self) -> list["Item"]: ...

    @abstractmethod
    def _stream(self) -> IO[bytes]: ...

    def children(self, shown_as: str = "") -> list["Item"]:
        """Sorted, and without clutter. Raises Unreadable."""
        with _reading(shown_as or self.name):
            entries = self._entries() if self.is_folder else []
        in_environment = any(entry.name in ENVIRONMENT_MARKS for entry in entries)
        kept = (entry for entry in entries if not is_clutter(entry.name, in_environment))
        return sorted(kept, key=lambda entry: entry.name)

    def read(self, shown_as: str = "") -> bytes:
        """Raises Unreadable."""
        path = shown_as or self.name
        if self.problem:
            raise Unreadable(self.problem(path=path))
        if self.size > limits.FILE_BYTES:
            raise Unreadable(Intake.TOO_LARGE(path=path, limit=limits.megabytes(limits.FILE_BYTES)))
        with _reading(path), self._stream() as stream:
            return stream.read(self.size + 1)  # a zip can lie about a size

    def lines(self) -> Iterator[bytes]:
        """For the download's own index, which grows with the class."""
        if self.problem:
            raise Unreadable(self.problem(path=self.name))
        with _reading(self.name), self._stream() as stream:
            yield from iter(lambda: stream.readline(limits.FILE_BYTES), b"")

    def unzipped(self, shown_as: str = "") -> "Item":
        """This zip as a folder. Raises Unreadable."""
        path = shown_as or self.name
        data = self.read(path)
        if data.count(_ZIP_ENTRY_MARK) > limits.RAW_ZIP_ENTRIES:
            raise Unreadable(Intake.ZIP_TOO_FULL(path=path, limit=limits.RAW_ZIP_ENTRIES))
        return open_zip(io.BytesIO(data), self.path, path)

    def opened(self) -> "Item":
        """A zip as a folder. Anything else, or a zip that is damaged, as it is."""
        if self.is_folder or not is_zip(self.name):
            return self
        try:
            return self.unzipped()
        except Unreadable:
            return self

    def _below(self, name: str) -> str:
        return f"{self.path}/{name}" if self.path else name


@contextmanager
def _reading(path: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.strerror:
            raise Unreadable(Intake.CANNOT_READ(path=path, error=error.strerror)) from None
        raise Unreadable(Intake.DAMAGED(path=path)) from None


@dataclass(slots=True, eq=False)
class _OnDisk(Item):
    location: str = ""
    left_out: Collection[str] = ()  # the batch's own folder and roster
    encoding: str | None = None

    def _entries(self) -> list[Item]:
        with os.scandir(self.location) as entries:
            kept = [entry for entry in entries if entry.path not in self.left_out]
        return [self.at(entry.path, entry.stat(follow_symlinks=False)) for entry in kept]

    def at(self, location: str, status: os.stat_result) -> "_OnDisk":
        name = os.path.basename(location)
        if not name.isprintable():  # as after unpacking a zip whose names are not UTF-8
            name = _decode(os.fsencode(name), self.encoding)
        is_folder = stat.S_ISDIR(status.st_mode)
        return _OnDisk(
            path=self._below(name),
            name=name,
            is_folder=is_folder,
            size=status.st_size,
            problem=None if is_folder or stat.S_ISREG(status.st_mode) else Intake.LINK,
            location=location,
            left_out=self.left_out,
            encoding=self.encoding,
        )

    def _stream(self) -> IO[bytes]:
        return open(self.location, "rb")


@dataclass(slots=True, eq=False)
class _Packed(Item):
    source: tuple[zipfile.ZipFile, zipfile.ZipInfo] | None = None
    entries: dict[tuple[str, bool], "_Packed"] = field(default_factory=dict)
    legacy_encoding: str = ""  # of the archive's names, if they are not Unicode

    def _entries(self) -> list[Item]:
        return list(self.entries.values())

    def _stream(self) -> IO[bytes]:
        assert self.source
        archive, member = self.source
        return archive.open(member)

    def add(self, name: str, is_folder: bool) -> "_Packed":
        if (name, is_folder) not in self.entries:
            problem = Intake.OUTSIDE if _LEADS_OUTSIDE.fullmatch(name) else None
            self.entries[name, is_folder] = _Packed(self._below(name), name, is_folder, 0, problem)
        return self.entries[name, is_folder]


def open_path(path: Path, left_out: Collection[Path] = (), encoding: str | None = None) -> Item:
    """What a user named, which may itself be a link. Raises OSError."""
    own = {str(each.resolve()) for each in left_out}
    above = _OnDisk("", "", True, left_out=own, encoding=encoding)
    root = above.at(str(path.resolve() if path.is_dir() else path), path.stat())
    root.path = ""
    return root


def open_zip(stream: IO[bytes], path: str, name: str, encoding: str | None = None) -> _Packed:
    try:
        archive = zipfile.ZipFile(stream)
    except _DAMAGE:
        raise Unreadable(Intake.BAD_ZIP(path=name)) from None
    unmarked = {
        member: member.orig_filename.encode("cp437")
        for member in archive.infolist()
        if not (member.flag_bits & _UTF8_NAME or member.orig_filename.isascii())
    }
    root = _Packed(path, name, True)
    if legacy := b"/".join(raw for raw in unmarked.values() if not is_utf8(raw)):
        encoding = root.legacy_encoding = encoding or likely_encoding(legacy, ZIP_ENCODINGS)
    for member in archive.infolist():
        text = _decode(unmarked[member], encoding) if member in unmarked else member.filename
        *folders, last = text.replace("\\", "/").split("/")
        folder = root
        for part in folders[: limits.FOLDER_DEPTH * 2]:
            if part not in ("", "."):
                folder = folder.add(part, True)
        if last not in ("", "."):
            item = folder.add(last, False)
            item.source, item.size = (archive, member), member.file_size
            item.problem = item.problem or _problem_of_member(member)
    return root


def _problem_of_member(member: zipfile.ZipInfo) -> Intake | None:
    if stat.S_ISLNK(member.external_attr >> 16):
        return Intake.LINK
    if member.flag_bits & _ENCRYPTED:
        return Intake.ENCRYPTED
    # zipfile puts no bound on what the other methods inflate to.
    is_bounded = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    return None if is_bounded else Intake.ODD_METHOD


def _decode(raw: bytes, encoding: str | None) -> str:
    """Different bytes stay different names, even where the encoding is wrong."""
    if is_utf8(raw):
        return raw.decode()
    encoding = encoding or likely_encoding(raw, ZIP_ENCODINGS)
    return raw.decode(encoding, "surrogateescape").translate(_SPELT_OUT)
