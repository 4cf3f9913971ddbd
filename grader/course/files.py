"""Which files make up a course. Fingerprints, bundles, releases and watchers all ask here."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from grader.core.errors import UsageError
from grader.course.exercise import MANIFEST, PRACTICE_KEY, Exercise, is_content
from grader.course.receipt import read_receipt

Files = dict[str, bytes]  # by POSIX path from the course's root
_ALWAYS_THE_COURSES = (MANIFEST, PRACTICE_KEY, "data", "provided")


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


def graded_files(exercise: Exercise) -> list[Path]:
    """All that a grade may depend on: not the task, the stub or the alternatives."""
    ungraded = (exercise.task, exercise.stub, exercise.solution_folder / "alternatives")
    public = [path for path in _listed(exercise.folder) if path.suffix != ".ipynb"]
    public += filter(_is_helper, _listed(exercise.folder.parent))
    if exercise.is_handout:
        public = _without_students_own(public, exercise)
    private = _listed(exercise.solution_folder)
    private += filter(_is_helper, _listed(exercise.solution_folder.parent))
    files: list[Path] = []
    for path in {*public, *private}.difference(ungraded):
        if path.is_dir():
            files += walk(path)
        elif path.is_file():
            files.append(path)
    return sorted(files)


def _listed(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if is_content(path.name)] if folder.is_dir() else []


def _without_students_own(paths: list[Path], exercise: Exercise) -> list[Path]:
    """In a students' copy, their own modules and checkpoints lie among the course's files."""
    receipt = read_receipt(exercise.course_root)
    given = {exercise.course_root / name for name in receipt.files} if receipt else set()
    if exercise.public_checks not in given:
        return paths  # it came by other means, so nothing tells them apart
    given |= {folder for path in given for folder in path.parents}
    return [path for path in paths if path in given or path.name in _ALWAYS_THE_COURSES]


def _is_helper(path: Path) -> bool:
    """Whether it is a module or a package, which any exercise may import."""
    if path.suffix == ".py":
        return True
    is_exercise = (path.parent.with_name("exercises") / path.name / MANIFEST).is_file()
    return (path / "__init__.py").is_file() and not is_exercise


def read_tree(root: Path, folder: str, keep: Callable[[str], bool] = is_content) -> Files:
    return read_files(root, walk(root / folder, keep))


def read_files(root: Path, paths: Iterable[Path]) -> Files:
    try:
        return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
    except OSError as error:
        raise UsageError(f"{error.filename} cannot be read: {error.strerror}.") from error


def write_whole(path: Path, content: bytes) -> None:
    """Write a file so that it is never left half written."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        raise UsageError(f"{path} cannot be written: {error.strerror}.") from error
