"""What goes into the students' copy of a course."""

from collections.abc import Callable
from pathlib import Path

from grader.authoring.release.keys import practice_keys
from grader.authoring.release.leaks import find_copies
from grader.authoring.release.solved import find_solved
from grader.authoring.release.starter import starter_notebook
from grader.authoring.validation.files import file_problems
from grader.checking.answer_key.practice import read_practice_key
from grader.core.errors import UsageError
from grader.course.course import COURSE_FILE, Course
from grader.course.exercise import Exercise
from grader.course.files import Files, read_tree
from grader.course.manifest import bare_manifest
from grader.course.reference import stub_source
from grader.judging.pool import JudgePool

_README = """\
# {title}

Each folder in `exercises/` has a task in `README.md`, and a file to write your answer in.

    grade list          your progress, and what is next
    grade show {first}     the task
    grade {first}          check your answer
    grade watch         check it on every save
    grade hint {first}     one more hint
"""
_GITIGNORE = b"reports/\n__pycache__/\n.pytest_cache/\n.ipynb_checkpoints/\n"


def verify_complete(course: Course) -> None:
    if not course.exercises:
        raise UsageError(f"{course.root / 'exercises'} holds no exercise.")
    for exercise in course.exercises:
        if exercise.is_handout:
            read_practice_key(exercise)
        elif problem := next(file_problems(exercise), None):
            raise UsageError(problem)


def refuse_leaks(course: Course, files: Files, root: Path, pool: JudgePool) -> None:
    if all(exercise.is_handout for exercise in course.exercises):
        return
    if root == course.root:
        files = files | _stubs(course)
    # Sentences begin with the path. A file is graded only if no copy was found.
    leaks = [*find_copies(course, files, root)] or sorted(find_solved(course, files, root, pool))
    if leaks:
        found = "".join(f"\n  {leak}" for leak in leaks)
        raise UsageError(f"Nothing was written, since students would get what is private:{found}")


def _stubs(course: Course) -> Files:
    """Those that are made from a reference's marks lie nowhere in the course."""
    return {
        exercise.stub.relative_to(course.root).as_posix(): stub
        for exercise in course.exercises
        if (stub := stub_source(exercise)) is not None
    }


def handout_files(
    course: Course, notebooks: bool, pool: JudgePool, on_key: Callable[[], None]
) -> Files:
    def name(exercise: Exercise, file: str) -> str:
        return f"exercises/{exercise.folder.name}/{file}"

    readme = _README.format(title=course.manifest.title, first=course.exercises[0].id)
    files = {"README.md": readme.encode(), ".gitignore": _GITIGNORE}
    files |= read_tree(course.root, "exercises") | _stubs(course)
    # Not as it is written: its policy, or a comment, can name the students with an extension.
    manifest = bare_manifest(course.manifest.title, course.manifest.feedback)
    files[COURSE_FILE.as_posix()] = manifest.encode()
    for exercise in course.exercises if notebooks else ():
        files.setdefault(name(exercise, f"{exercise.id}.ipynb"), starter_notebook(exercise))
    for exercise, key in practice_keys([e for e in course.exercises if not e.is_handout], pool):
        files[name(exercise, exercise.practice_key.name)] = key
        on_key()
    return files
