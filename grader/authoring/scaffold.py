"""Adds a small, complete exercise to a course, for its author to rewrite."""

import re
from importlib.resources import files
from pathlib import Path
from string import Template

from grader.core.errors import UsageError
from grader.course.course import COURSE_FILE, load_course, plain_name
from grader.course.exercise import MANIFEST, Exercise
from grader.course.files import write_whole
from grader.course.manifest import bare_manifest

_NAME = re.compile(r"[a-z]{1,20}[0-9]{1,6}(_[a-z0-9_]{1,60})?")


def add_exercise(root: Path, given: str) -> list[Path]:
    """Starts a course at `root` if there is none. Returns the files that it wrote."""
    name = re.sub(r"[\s-]+", "_", given.strip().lower())
    if not _NAME.fullmatch(name):
        raise UsageError(
            f"{given!r} cannot name an exercise. Use letters and a number, then words, as in "
            "ex12_softmax."
        )
    exercise = Exercise(root / "exercises" / name)
    contents = {}
    if (root / COURSE_FILE).is_file():
        _verify_room(root, exercise)
    else:
        contents[root / COURSE_FILE] = bare_manifest(root.name)
    title = (name.partition("_")[2].replace("_", " ").strip() or name).capitalize()
    templates = {
        exercise.task: "task",
        exercise.folder / MANIFEST: "manifest",
        exercise.stub: "stub",
        exercise.public_checks: "public_checks",
        exercise.reference: "reference",
        exercise.hidden_checks: "hidden_checks",
        exercise.mistakes: "mistakes",
        exercise.solution_folder / "alternatives" / "by_hand.py": "alternative",
    }
    for path, template in templates.items():
        text = files("grader.authoring").joinpath("template", f"{template}.txt").read_text("utf-8")
        contents[path] = Template(text).substitute(id=exercise.id, title=title)
    if taken := next((path for path in contents if path.exists()), None):
        raise UsageError(f"{taken} exists already.")
    for path, text in contents.items():
        write_whole(path, text.encode())
    return list(contents)


def _verify_room(root: Path, exercise: Exercise) -> None:
    for other in load_course(root).exercises:
        if plain_name(other.id) == plain_name(exercise.id):
            raise UsageError(f"The id {exercise.id} is taken by {other.folder}.")
        if other.is_handout and other.practice_key.is_file():
            raise UsageError(f"{root} is a students' copy. Add exercises to the course itself.")
