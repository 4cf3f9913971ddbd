"""What another machine needs of a course in order to grade it."""

from collections.abc import Iterable

import yaml

from grader.course.course import Course
from grader.course.exercise import Exercise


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
    manifest = {"format": course.manifest.format, "title": course.manifest.title}
    return files | {"exercises/course.yaml": yaml.safe_dump(manifest).encode()}
