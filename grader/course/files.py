"""Reading the files of a course, and writing files so that none is ever left half written."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from grader.core.errors import UsageError
from grader.course.exercise import is_content

Files = dict[str, bytes]  # by POSIX path from the course's root


def walk(folder: Path, keep: Callable[[str], bool] = is_content) -> Iterator[Path]:
    """The files below `folder`, through links too. `keep` is asked about each name."""
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        if not keep(path.name):
            continue
        if path.is_dir():
            if path.is_symlink() and any(path.samefile(above) for above in path.parents):
                raise UsageError(f"{path} is a link to a folder that holds it. Remove it.")
            yield from walk(path, keep)
        elif path.is_file():
            yield path
        elif is_content(path.name):
            raise UsageError(f"{path} is a broken link, or not a plain file. Remove it.")


def read_tree(root: Path, folder: str, keep: Callable[[str], bool] = is_content) -> Files:
    try:
        paths = walk(root / folder, keep)
        return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
    except OSError as error:
        raise UsageError(f"{error.filename} cannot be read: {error.strerror}.") from error


def write_whole(path: Path, content: bytes) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        raise UsageError(f"{path} cannot be written: {error.strerror}.") from error
