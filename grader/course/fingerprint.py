"""A digest of all that a grade depends on, besides the submission, the seed and the device."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from grader.core.cache import user_cache_folder
from grader.core.errors import UsageError
from grader.course.exercise import Exercise
from grader.course.files import graded_files, walk, write_whole

_PACKAGE = Path(__file__).resolve().parent.parent
_BLOCK_BYTES = 1024 * 1024
_SNIFFED_BYTES = 8000  # as Git does to tell text from other files
_WORTH_REMEMBERING_BYTES = 4 * _BLOCK_BYTES


def fingerprint(exercise: Exercise) -> str:
    return hashlib.sha256(software_digest() + content_digest(exercise)).hexdigest()


def content_digest(exercise: Exercise) -> bytes:
    """Covers the checks, reference, mistakes, limits and data, but not the task or working copy."""
    return _digest(graded_files(exercise))


@cache
def software_digest() -> bytes:
    files = walk(_PACKAGE, keep=lambda name: name not in ("builtin", "__pycache__"))
    return version("torch").encode() + _digest(path for path in files if path.suffix == ".py")


def _digest(files: Iterable[Path]) -> bytes:
    digest = hashlib.sha256()
    for path in sorted(files, key=lambda path: path.parts):  # Windows would sort without case
        digest.update(path.name.encode(errors="replace"))
        try:
            digest.update(file_digest(path))
        except OSError as error:
            raise UsageError(f"{path} cannot be read: {error.strerror}.") from error
    return digest.digest()


def file_digest(path: Path) -> bytes:
    """Blind to the line endings of text. A large file is read again only once it has changed."""
    status = path.stat()
    if status.st_size < _WORTH_REMEMBERING_BYTES:
        return _hash(path)
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} ".encode()
    name = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()
    memo = Path(user_cache_folder(), "digests", name)
    with suppress(OSError):
        remembered = memo.read_bytes()
        if remembered.startswith(stamp):
            return remembered.removeprefix(stamp)
    digest = _hash(path)
    with suppress(UsageError):  # a cache that cannot be written only costs time
        write_whole(memo, stamp + digest)
    return digest


def _hash(path: Path) -> bytes:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        is_text = b"\0" not in file.read(_SNIFFED_BYTES)
        file.seek(0)
        while block := file.read(_BLOCK_BYTES):
            if is_text:
                block += file.readline(_BLOCK_BYTES)  # so that no line ending is cut in two
                block = block.replace(b"\r\n", b"\n")
            digest.update(block)
    return digest.digest()
