"""Zip files, unpacked in memory and within limits."""

import io
import re
import stat
import zipfile
import zlib
from dataclasses import dataclass, field

from grader.core import limits
from grader.core.errors import Unreadable
from grader.core.limits import megabytes
from grader.core.phrase import verbatim
from grader.core.submission import Submission
from grader.core.wording.intake import Intake
from grader.source.paths import (
    ENVIRONMENT_MARKS,
    is_code,
    is_zip,
    lies_in_clutter,
    printable,
)

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, OverflowError)


@dataclass
class Allowance:
    """What one submission may still unpack. A whole class's archive needs a larger one."""

    max_bytes: int = limits.TOTAL_BYTES
    max_entries: int = limits.ENTRIES
    used_bytes: int = field(default=0, init=False)
    used_entries: int = field(default=0, init=False)

    def take(self, owner: str, entries: int = 0, size: int = 0) -> None:
        self.used_entries += entries
        self.used_bytes += size
        if self.used_entries > self.max_entries:
            raise Unreadable(f"{owner} holds more than the limit of {self.max_entries:,} files.")
        if self.used_bytes > self.max_bytes:
            raise Unreadable(f"{owner} holds more than the limit of {megabytes(self.max_bytes)}.")


def too_large(name: str) -> str:
    return f"{name} is larger than the limit of {megabytes(limits.FILE_BYTES)} for one file"


def unzip(name: str, data: bytes, allowance: Allowance | None = None) -> dict[str, bytes]:
    """The files of one archive, without clutter. Archives inside it stay packed."""
    if data.count(b"PK\x01\x02") > limits.RAW_ZIP_ENTRIES:
        raise Unreadable(f"{name} has more than the limit of {limits.RAW_ZIP_ENTRIES:,} entries.")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = _members(name, archive.infolist())
            size = sum(member.file_size for member in members.values())
            (allowance or Allowance()).take(name, len(members), size)
            files = {}
            for path, member in sorted(members.items()):
                with archive.open(member) as stream:
                    # Only a read with a size bounds what a member that lies about it inflates to.
                    files[path] = stream.read(member.file_size + 1)
            return files
    except (*_DAMAGE, NotImplementedError) as error:
        raise Unreadable(f"{name} is a damaged zip file: {printable(str(error))[:200]}.") from None


def _members(name: str, entries: list[zipfile.ZipInfo]) -> dict[str, zipfile.ZipInfo]:
    paths = {}
    for entry in entries:
        path = printable(entry.filename).replace("\\", "/")
        parts = tuple(part for part in path.split("/") if part not in ("", "."))
        if parts and (".." in parts or re.match(r"/|[A-Za-z]:", path)):
            raise Unreadable(f"{name} holds a path that leads outside it: {path[:200]}")
        if len(parts) > limits.FOLDER_DEPTH:
            raise Unreadable(f"{name} nests folders deeper than the limit, {limits.FOLDER_DEPTH}.")
        if parts and not path.endswith("/"):
            paths[parts] = entry
    environments = {p[: p.index(mark)] for p in paths for mark in ENVIRONMENT_MARKS if mark in p}
    members = {"/".join(p): e for p, e in paths.items() if not lies_in_clutter(p, environments)}
    for path, entry in members.items():
        if stat.S_IFMT(entry.external_attr >> 16) == stat.S_IFLNK:
            raise Unreadable(f"{path} in {name} is a link. Hand in the file itself.")
        if entry.flag_bits & 1:
            raise Unreadable(f"{name} is encrypted. Hand it in without a password.")
        # zipfile puts no bound on what the other methods inflate to.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Unreadable(f"{name} uses an unusual compression method. Zip it with Deflate.")
        if entry.file_size > limits.FILE_BYTES:
            raise Unreadable(too_large(f"{path} in {name}") + ".")
    return members


def submission_from_files(
    files: dict[str, bytes],
    notes: tuple[str, ...] = (),
    allowance: Allowance | None = None,
    depth: int = 1,
) -> Submission:
    """Files that were handed in together. Each zip among them becomes a folder."""
    refusals: list[Unreadable] = []
    files = _unpacked(files, allowance or Allowance(), refusals, depth)
    if refusals and not any(map(is_code, files)):
        raise refusals[0]
    left_out = [error.message for error in refusals]
    return Submission(files, None, tuple(map(verbatim, [*notes, *left_out])))


def submission_from_bytes(name: str, data: bytes) -> Submission:
    """One file that was handed in alone: an answer, or a zip."""
    if len(data) > limits.FILE_BYTES:
        raise Unreadable(too_large(name) + ".")
    if not (is_zip(name) or data.startswith(b"PK\x03\x04")):
        return Submission({name: data}, name)
    allowance = Allowance()
    return submission_from_files(unzip(name, data, allowance), (), allowance, depth=2)


def _unpacked(
    files: dict[str, bytes], allowance: Allowance, refusals: list[Unreadable], depth: int
) -> dict[str, bytes]:
    result = {path: data for path, data in files.items() if not is_zip(path)}
    for path in sorted(filter(is_zip, files)):
        try:
            if depth > limits.ZIP_DEPTH:
                raise Unreadable(f"{path} is past the limit of {limits.ZIP_DEPTH} nested zips.")
            inner = {f"{path}/{k}": v for k, v in unzip(path, files[path], allowance).items()}
            result |= _unpacked(inner, allowance, refusals, depth + 1)
        except Unreadable as error:
            refusals.append(Unreadable(Intake.LEFT_OUT(path=path, reason=str(error))))
    return result
