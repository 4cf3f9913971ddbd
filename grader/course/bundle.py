"""What another machine needs of a course in order to grade it."""

from collections.abc import Iterable

from grader.course.course import COURSE_FILE, Course
from grader.course.exercise import Exercise
from grader.course.manifest import bare_manifest


def course_files(course: Course, exercises: Iterable[Exercise]) -> dict[str, bytes]:
    """By path within the course. The policy, which names students, stays behind."""
    paths = list((course.root / "solutions").glob("*.py"))
    for exercise in exercises:
        paths += [*exercise.folder.rglob("*"), *exercise.solution_folder.rglob("*")]
    files = {
        path.relative_to(course.root).as_posix(): path.read_bytes()
        for path in sorted(paths)
        if path.is_file() and "__pycache__" not in path.parts
    }
    return files | {COURSE_FILE.as_posix(): bare_manifest(course.manifest.title).encode()}
