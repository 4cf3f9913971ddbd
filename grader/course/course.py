"""Finding a course, and an exercise in it."""

import difflib
import re
import string
from dataclasses import dataclass
from pathlib import Path

from grader.core.errors import UsageError
from grader.course.exercise import MANIFEST, Exercise
from grader.course.manifest import CourseManifest, read_manifest

COURSE_FILE = Path("exercises", "course.yaml")
_PACKAGE = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Course:
    root: Path
    manifest: CourseManifest
    exercises: tuple[Exercise, ...]

    def exercise(self, name: str) -> Exercise:
        """Look up `ex03`, `ex3`, `EX03`, `ex-3`, or the folder's name or path."""
        spellings = {
            plain_name(spelling): exercise
            for exercise in self.exercises
            for spelling in (exercise.id, exercise.folder.name)
        }
        wanted = plain_name(Path(name).name)
        if wanted in spellings:
            return spellings[wanted]
        alike = [e for e in self.exercises if loose_name(e.id) == loose_name(wanted)]
        if len(alike) == 1:
            return alike[0]
        # The number or the words of a name, by themselves, are worth a suggestion.
        for exercise in self.exercises:
            spellings.setdefault(plain_name(exercise.folder.name.partition("_")[2]), exercise)
            spellings.setdefault(plain_name(exercise.id).lstrip(string.ascii_letters), exercise)
        close = difflib.get_close_matches(wanted.partition(".")[0], spellings, n=1, cutoff=0.65)
        advice = f"Did you mean {spellings[close[0]].id}? " if close else ""
        raise UsageError(f"There is no exercise {name!r}. {advice}`grade list` shows them all.")


def plain_name(name: str) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)", "", name.casefold())


def loose_name(name: str) -> str:
    """The same for `lab-2`, `Lab_02` and `lab2`, but not for `lab1-2` and `lab12`."""
    return re.sub(r"(?<!\d)[ _-]|[ _-](?!\d)", "", plain_name(name)).replace("_", "-")


def _by_number(folder: Path) -> str:
    """Sorts `lab-2` before `lab-10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), folder.name)


def builtin_root() -> Path:
    """A wheel carries the course inside the package; a checkout has it next to the package."""
    packaged = _PACKAGE / "builtin"
    return packaged if packaged.is_dir() else _PACKAGE.parent


def enclosing_root(folder: Path) -> Path | None:
    return next((f for f in (folder, *folder.parents) if (f / COURSE_FILE).is_file()), None)


def root_named(given: Path) -> Path:
    """A course may be named by its exercises/ folder too."""
    folder = given.resolve()
    return folder.parent if (folder / COURSE_FILE.name).is_file() else folder


def find_course(given: Path | None = None) -> Course:
    """The course given, else the one around the current folder, else the built-in one."""
    if given is None:
        return load_course(enclosing_root(Path.cwd()) or builtin_root())
    root = root_named(given)
    if not (root / COURSE_FILE).is_file():
        raise UsageError(f"{given} is not a course: it has no {COURSE_FILE.as_posix()}.")
    return load_course(root)


def load_course(root: Path) -> Course:
    manifest = read_manifest(root / COURSE_FILE, CourseManifest)
    exercises: dict[str, Exercise] = {}
    for folder in sorted((root / "exercises").iterdir(), key=_by_number):
        exercise = Exercise(folder)
        # A folder with checks and no manifest is an exercise too, so that the gap is reported.
        if not ((folder / MANIFEST).is_file() or exercise.public_checks.is_file()):
            continue
        if (twin := exercises.setdefault(plain_name(exercise.id), exercise)) is not exercise:
            raise UsageError(f"{twin.folder} and {folder} have the same id, {exercise.id}.")
    return Course(root, manifest, tuple(exercises.values()))
