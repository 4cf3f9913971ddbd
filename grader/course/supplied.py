"""The files that a course puts into the folder in which code runs."""

import posixpath
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from grader.core.submission import Answer
from grader.course.exercise import Exercise, is_content
from grader.course.files import Files, read_files, walk

_MAX_COPIED_BYTES = 8 << 20
_MAX_COPIED_FILES = 500
# A folder with more entries gets one link. In others, code can still write beside the data.
_MAX_LINKS_AT_TOP, _MAX_LINKS_BELOW = 200, 20


class Link(bytes):
    """Stands for a file or folder that is too large to copy for each submission."""

    target: str
    readable: list[str]  # the real paths behind it, for the sandbox


def files_for_answers(exercise: Exercise) -> Files:
    """`data/` keeps its name. What lies in `provided/` goes to the top."""
    gathered = _Gathering(exercise.provided)
    gathered.add(_entries(exercise.provided))
    data = _Gathering(exercise.folder)
    data.add([exercise.folder / "data"], _MAX_LINKS_AT_TOP)
    return gathered.files | data.files


def files_beside_reference(exercise: Exercise) -> Files:
    folder = exercise.solution_folder
    others = (
        exercise.reference,
        exercise.hidden_checks,
        exercise.mistakes,
        folder / "alternatives",
    )
    gathered = _Gathering(folder)
    gathered.add(path for path in _entries(folder) if path not in others)
    return gathered.files


def with_supplied(own: Files, supplied: Files) -> Files:
    """Nothing handed in takes the place of a supplied file or of its folder, or lies in a link."""
    if not supplied:
        return own
    folders = {str(folder) for name in supplied for folder in PurePosixPath(name).parents}
    prefixes = tuple(f"{name}/" for name in supplied)
    kept = {n: c for n, c in own.items() if n not in folders and not n.startswith(prefixes)}
    return kept | supplied


def without_provided(answer: Answer, exercise: Exercise) -> Answer:
    """A student's own copy of a provided module is not run, whatever was changed in it."""
    folder = posixpath.dirname(answer.path)
    provided = (path.relative_to(exercise.provided) for path in exercise.provided.rglob("*.py"))
    copies = {posixpath.join(folder, path.as_posix()) for path in provided}
    copies -= {answer.path, *answer.elsewhere.values()}
    return replace(answer, files={n: c for n, c in answer.files.items() if n not in copies})


def _entries(folder: Path) -> list[Path]:
    return sorted(p for p in folder.iterdir() if is_content(p.name)) if folder.is_dir() else []


class _Gathering:
    """Copies while there is room, and links the rest."""

    def __init__(self, root: Path) -> None:
        self.files: Files = {}
        self._root = root
        self._bytes_left = _MAX_COPIED_BYTES

    def add(self, paths: Iterable[Path], most_links: int = _MAX_LINKS_BELOW) -> None:
        for path in filter(Path.exists, paths):
            files = list(walk(path)) if path.is_dir() else [path]
            size = sum(file.stat().st_size for file in files)
            if size <= self._bytes_left and len(self.files) + len(files) <= _MAX_COPIED_FILES:
                self._bytes_left -= size
                self.files |= read_files(self._root, files)
            elif path.is_dir() and len(_entries(path)) <= most_links:
                self.add(_entries(path))
            else:
                self.files[path.relative_to(self._root).as_posix()] = _link(path, files)


def _link(path: Path, files: list[Path]) -> Link:
    folders = {folder for file in files for folder in file.parents}
    within = [part for part in (*folders, *files) if part.is_relative_to(path)]
    link = Link()
    link.target = str(path.resolve())
    link.readable = [link.target, *(str(part.resolve()) for part in within if part.is_symlink())]
    return link
