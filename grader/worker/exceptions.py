"""Describes an exception of the student's code as plain data."""

import dis
import errno
import os
import re
import socket
from collections.abc import Collection, Iterator
from pathlib import PureWindowsPath
from types import TracebackType

from grader.worker.exception_advice import advice_on
from grader.worker.messages import MAX_FRAMES, MAX_TEXT, Cause, Raised
from grader.worker.objects import class_names

_OUT_OF_MEMORY = re.compile(r"can't allocate memory|not enough memory|out of memory|bad_alloc")
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_RAISE = dis.opmap["RAISE_VARARGS"]
_REFUSALS = (errno.EACCES, errno.EPERM, errno.ENOSYS, errno.EROFS, errno.EXDEV)
_TORCH_CANNOT_WRITE = re.compile(r"PytorchStreamWriter failed|unexpected pos \d|No space left")
# How torch, NumPy, pandas and sqlite3 report a path that they cannot use, without an errno.
_REFUSED = re.compile(r"Permission denied|Operation not permitted|unable to open database file")
_NO_SUCH_PATH = re.compile(
    r"Parent directory (.+) does not exist|File (.+) cannot be opened"
    r"|non-existent directory: '(.+)'|^(.+\.\w+) not found\.$"
)


def describe(error: BaseException, sources: Collection[str], folder: str, device: str) -> Raised:
    """`device` is the one that was asked for, so "sim" for the simulated one."""
    entries = list(_entries_of(error))
    own = [entry for entry in entries if entry.tb_frame.f_code.co_filename in sources]
    try:
        text = scrub((str(error) + advice_on(error, own))[: 10 * MAX_TEXT], folder)[:MAX_TEXT]
    except Exception:
        text = ""
    cause = _cause(error, text, folder, device)
    # torch raises NotImplementedError too; only the student's own `raise` means "to do".
    if isinstance(error, NotImplementedError) and own and _stopped_at_raise(own[-1], entries):
        cause = "todo"
    return Raised(
        kind=scrub(type(error).__name__, folder)[:MAX_TEXT],
        text=text,
        frames=[(e.tb_frame.f_code.co_filename, e.tb_lineno or 0) for e in own[-MAX_FRAMES:]],
        cause=cause,
        classes=class_names(type(error)),
        missing_name=scrub(_missing_name(error, text), folder)[:MAX_TEXT],
    )


def scrub(text: str, folder: str) -> str:
    """Drop what differs from run to run, so that the record does not."""
    text = _ADDRESS.sub("", text.replace(folder, "."))
    return text.encode(errors="replace").decode()


def _entries_of(error: BaseException) -> Iterator[TracebackType]:
    entry = error.__traceback__
    while entry:
        yield entry
        entry = entry.tb_next


def _stopped_at_raise(entry: TracebackType, entries: list[TracebackType]) -> bool:
    return entry is entries[-1] and entry.tb_frame.f_code.co_code[entry.tb_lasti] == _RAISE


def _missing_name(error: BaseException, text: str) -> str:
    """The variable or library whose absence is the error."""
    about = _missing_module(error) or error
    if isinstance(about, NameError | ModuleNotFoundError):
        return str(about.name or "")
    found = re.match(r"(?:module '[\w.]+' has no attribute|cannot import name) '(\w+)'", text)
    return found[1] if found else ""


def _missing_module(error: BaseException) -> ModuleNotFoundError | None:
    """A library that lacks one of its own optional packages wraps that in an ImportError."""
    if not isinstance(error, ImportError):
        return None
    links = (error, error.__cause__, error.__context__)
    return next((link for link in links if isinstance(link, ModuleNotFoundError)), None)


def _cause(error: BaseException, text: str, folder: str, device: str) -> Cause:
    if isinstance(error, MemoryError) or _OUT_OF_MEMORY.search(text):
        return "memory"
    if device == "cuda" and "CUDA error" in text:
        return "device"
    if device == "sim":
        from grader.worker.simulated import is_limit

        if is_limit(error):
            return "simulation"
    if _missing_module(error):
        return "library"
    if _TORCH_CANNOT_WRITE.search(text):
        return "disk full"
    for link in (error, error.__cause__, error.__context__):
        if isinstance(link, OSError) and (cause := _cause_in_system(link, folder)):
            return cause
    if found := _NO_SUCH_PATH.search(text):
        return _cause_of_missing(found[found.lastindex or 0], folder)
    return "refused" if _REFUSED.search(text) else "error"


def _cause_in_system(error: OSError, folder: str) -> Cause | None:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "disk full"
    if error.errno in _REFUSALS or isinstance(error, socket.gaierror):
        return "refused"
    if error.errno == errno.ENOENT:
        return _cause_of_missing(str(error.filename), folder)
    return None


def _cause_of_missing(path: str, folder: str) -> Cause:
    """A path outside the working folder may well exist on the student's own machine."""
    has_drive = bool(PureWindowsPath(path).drive)
    is_inside = os.path.abspath(path).startswith(folder) and not has_drive
    return "no file" if is_inside else "refused"
