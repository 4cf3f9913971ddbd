"""What another machine needs of a course in order to grade it."""

from collections.abc import Iterable

from grader.course.course import COURSE_FILE, Course
from grader.course.exercise import MANIFEST, Exercise
from grader.course.files import Files, graded_files, read_files
from grader.course.manifest import bare_manifest


def course_files(course: Course, exercises: Iterable[Exercise]) -> Files:
    """By path within the course. The policy, which names students, stays behind."""
    paths = set()
    for exercise in exercises:
        paths |= {*graded_files(exercise), *exercise.alternatives, exercise.task}
    # Choosing the answer needs to know what the files of the other exercises look like.
    for exercise in course.exercises:
        paths |= {exercise.folder / MANIFEST, exercise.stub}
    files = read_files(course.root, sorted(path for path in paths if path.is_file()))
    manifest = bare_manifest(course.manifest.title, course.manifest.feedback)
    return files | {COURSE_FILE.as_posix(): manifest.encode()}
