"""The name of a new exercise, and its place in a course."""

import re
import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from grader.core.errors import UsageError
from grader.course.course import COURSE_FILE, load_course, loose_name
from grader.course.files import Files, write_whole
from grader.course.manifest import bare_manifest

_NAME = re.compile(r"(?=.*[a-z])[a-z0-9]+([_-][a-z0-9]+)*")
_NUMBERED = re.compile(r"(?P<id>[a-z]+-?[0-9]+)[_-](?P<words>[a-z].*)|(?P<old>[a-z]+[0-9]+)_(.*)")
_LONGEST = 80
# A file of such a name would hide a module, or is not allowed on Windows.
_MODULES = {*sys.stdlib_module_names, "torch", "numpy", "matplotlib", "pytest", "grader"}
_TAKEN = re.compile(r"keys|mistakes|conftest|test_.*|con|prn|aux|nul|(com|lpt)[0-9]")


@dataclass(frozen=True)
class Name:
    id: str
    folder: str
    title: str


def exercise_name(given: str, commands: Collection[str] = ()) -> Name:
    """Words after a numbered id are its title, as in ex12_softmax. Otherwise all is the id."""
    name = re.sub(r"\s+", "_", given.strip().lower())
    if not _NAME.fullmatch(name) or len(name) > _LONGEST:
        raise UsageError(
            f"{given!r} cannot name an exercise. Use the letters a to z, digits, `-` and `_`, as "
            "in attention, lab-2 or ex12_softmax."
        )
    id, folder, words = name, name, name
    if numbered := _NUMBERED.fullmatch(name):
        id = numbered["id"] or numbered["old"]
        words = name[len(id) + 1 :].replace("-", "_")
        folder = f"{id}_{words}"
    if id in commands:
        raise UsageError(f"`grade {id}` is a command, so it cannot be an exercise. Try {id}-1.")
    if id in _MODULES or _TAKEN.fullmatch(id):
        raise UsageError(f"{id}.py would be mistaken for another file. Try a name like ex1_{id}.")
    return Name(id, folder, re.sub("[_-]", " ", words).capitalize())


def verify_room(root: Path, name: Name) -> None:
    """Refuses a course that has this exercise already, or that is a students' copy."""
    for other in load_course(root).exercises if (root / COURSE_FILE).is_file() else ():
        if loose_name(other.id) == loose_name(name.id):
            raise UsageError(f"The id {name.id} is taken by {other.folder}.")
        if other.is_handout and other.practice_key.is_file():
            raise UsageError(f"{root} is a students' copy. Add exercises to the course itself.")


def place(root: Path, files: Files) -> list[Path]:
    """Writes new files into a course, and starts the course if there is none."""
    if not (root / COURSE_FILE).is_file():
        files = {COURSE_FILE.as_posix(): bare_manifest(root.name).encode()} | files
    paths = [root / name for name in files]
    for path in paths:
        if path.exists():
            raise UsageError(f"{path} exists already.")
    for path, content in zip(paths, files.values(), strict=True):
        write_whole(path, content)
    return paths
