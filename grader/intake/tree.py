"""A folder or a zip as a tree of items. Nothing is unpacked, and no link is followed."""

import io
import os
import stat
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from grader.core import limits
from grader.core.decoding import likely_encoding
from grader.core.errors import Unreadable
from grader.intake.archive import too_large
from grader.source.paths import ENVIRONMENT_MARKS, is_clutter, is_zip

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError)
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1
_SPELT_OUT = {0xDC00 + byte: f"%{byte:02X}" for byte in range(256)}
_LINK = "is a link or a special file"


@dataclass(slots=True, eq=False)
class Item(ABC):
    path: str  # within the download
    name: str
    is_folder: bool
    size: int = 0
    problem: str = ""  # why it cannot be read, to follow its name in a sentence

    @abstractmethod
    def _entries(self) -> list["Item"]: ...

    @abstractmethod
    def _stream(self) -> IO[bytes]: ...

    def children(self) -> list["Item"]:
        """Sorted, and without clutter. Raises Unreadable."""
        entries = self._entries() if self.is_folder else []
        in_environment = any(entry.name in ENVIRONMENT_MARKS for entry in entries)
        kept = (entry for entry in entries if not is_clutter(entry.name, in_environment))
        return sorted(kept, key=lambda entry: entry.name)

    def read(self, shown_as: str = "") -> bytes:
        name = shown_as or self.name
        if self.problem:
            raise Unreadable(f"{name} {self.problem}.")
        if self.size > limits.FILE_BYTES:
            raise Unreadable(f"{too_large(name)}.")
        try:
            with self._stream() as stream:
                return stream.read(self.size + 1)  # a zip can lie about a size
        except _DAMAGE as error:
            cause = getattr(error, "strerror", None) or "the download is damaged"
            raise Unreadable(f"{name} cannot be read: {cause}.") from None

    def lines(self) -> Iterator[bytes]:
        """For the download's own index, which grows with the class."""
        try:
            with self._stream() as stream:
                yield from iter(lambda: stream.readline(limits.FILE_BYTES), b"")
        except _DAMAGE:
            raise Unreadable(f"{self.name} cannot be read.") from None

    def opened(self) -> "Item":
        """A zip as a folder. Anything else, or a zip that is damaged, as it is."""
        if self.is_folder or not is_zip(self.name):
            return self
        try:
            return open_zip(io.BytesIO(self.read()), self.path, self.name)
        except Unreadable:
            return self

    def _below(self, name: str) -> str:
        return f"{self.path}/{name}" if self.path else name


@dataclass(slots=True, eq=False)
class _OnDisk(Item):
    location: str = ""
    left_out: Collection[str] = ()  # the batch's own folder and roster
    encoding: str | None = None

    def _entries(self) -> list[Item]:
        try:
            with os.scandir(self.location) as entries:
                return [self._child(entry) for entry in entries if entry.path not in self.left_out]
        except OSError as error:
            raise Unreadable(f"{self.name} cannot be read: {error.strerror}.") from None

    def _child(self, entry: os.DirEntry[str]) -> Item:
        name = entry.name
        if not name.isprintable():  # as after unpacking a zip whose names are not UTF-8
            name = _decode(os.fsencode(name), self.encoding)
        status = entry.stat(follow_symlinks=False)
        is_folder = stat.S_ISDIR(status.st_mode)
        problem = "" if is_folder or stat.S_ISREG(status.st_mode) else _LINK
        common = (self._below(name), name, is_folder, status.st_size, problem)
        return _OnDisk(*common, entry.path, self.left_out, self.encoding)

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
        return self.source[0].open(self.source[1])

    def add(self, name: str, is_folder: bool) -> "_Packed":
        if (name, is_folder) not in self.entries:
            problem = "leads outside the download" if name == ".." else ""
            self.entries[name, is_folder] = _Packed(self._below(name), name, is_folder, 0, problem)
        return self.entries[name, is_folder]


def open_folder(folder: Path, left_out: Collection[Path], encoding: str | None) -> Item:
    folder = folder.resolve()
    own = {str(path.resolve()) for path in left_out}
    return _OnDisk(
        "", _decode(os.fsencode(folder.name), encoding), True, 0, "", str(folder), own, encoding
    )


def open_zip(stream: IO[bytes], path: str, name: str, encoding: str | None = None) -> _Packed:
    try:
        archive = zipfile.ZipFile(stream)
    except _DAMAGE:
        raise Unreadable(f"{name} is not a zip file, or was not downloaded completely.") from None
    unmarked = {
        member: member.orig_filename.encode("cp437")
        for member in archive.infolist()
        if not (member.flag_bits & _UTF8_NAME or member.orig_filename.isascii())
    }
    legacy = b"/".join(raw for raw in unmarked.values() if not _is_utf8(raw))
    encoding = encoding or likely_encoding(legacy, "cp437")
    root = _Packed(path, name, True, legacy_encoding=encoding if legacy else "")
    for member in archive.infolist():
        text = _decode(unmarked[member], encoding) if member in unmarked else member.filename
        *folders, last = text.replace("\\", "/").split("/")
        folder = root
        for part in folders[: limits.FOLDER_DEPTH * 2]:
            folder = folder if part in ("", ".") else folder.add(part, True)
        if last:
            item = folder.add(last, False)
            item.source, item.size = (archive, member), member.file_size
            item.problem = item.problem or _problem_of(member)
    return root


def _problem_of(member: zipfile.ZipInfo) -> str:
    if stat.S_ISLNK(member.external_attr >> 16):
        return _LINK
    if member.flag_bits & _ENCRYPTED:
        return "is encrypted"
    is_bounded = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    return "" if is_bounded else "is packed with a method other than Deflate"


def _is_utf8(raw: bytes) -> bool:
    return likely_encoding(raw, "cp437") == "utf-8"


def _decode(raw: bytes, encoding: str | None) -> str:
    """Different bytes stay different names, even where the encoding is wrong."""
    chosen = "utf-8" if _is_utf8(raw) else encoding or likely_encoding(raw, "cp437")
    return raw.decode(chosen, "surrogateescape").translate(_SPELT_OUT)
