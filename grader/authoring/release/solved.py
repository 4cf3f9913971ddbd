"""Finds right answers among files that are meant for students, however they are written."""

import ast
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from grader.core.errors import GraderFault, Unreadable
from grader.core.source.parse import Unparsed, parse_file
from grader.core.source.paths import is_code
from grader.core.source.stubs import is_stub
from grader.core.source.syntax import Def
from grader.core.submission import Submission
from grader.course.course import Course
from grader.course.exercise import Exercise
from grader.course.files import Files
from grader.course.reference import given_names, reference_source
from grader.course.solution_marks import bound_names
from grader.judging.jobs import Job
from grader.judging.pool import JudgePool


def find_solved(course: Course, files: Files, root: Path, pool: JudgePool) -> Iterator[str]:
    """Each written definition takes its namesake's place in the reference, and is graded."""
    jobs = [
        (f"{root / name} holds a right answer for `{function}` of {exercise.id}.", job)
        for name, content in files.items()
        for exercise in _owners(course, PurePosixPath(name))
        for function, job in _grafts(exercise, name, content)
    ]
    for sentence, record in pool.grade_all(jobs):
        if record.status == "ungraded":
            raise GraderFault(record.message)
        if record.all_passed:
            yield sentence


def _owners(course: Course, path: PurePosixPath) -> list[Exercise]:
    """The exercise in whose folder a file lies. A file outside them all could answer any."""
    if not is_code(path.name.removesuffix("~").removesuffix(".bak").removesuffix(".orig")):
        return []
    return [e for e in course.exercises if e.folder.name in path.parts] or list(course.exercises)


def _grafts(exercise: Exercise, name: str, content: bytes) -> Iterator[tuple[str, Job]]:
    try:
        statements = parse_file(name, content).statements
    except Unreadable:
        return
    nodes = [node for _, node in statements if not isinstance(node, Unparsed)]
    last = {node.name: node for node in nodes if isinstance(node, Def)}
    written = [name for name in exercise.signatures if name in last and not is_stub(last[name])]
    for function in written:
        if function not in given_names(exercise):
            others = exercise.signatures.keys() - {function}
            own = [node for node in nodes if others.isdisjoint(bound_names(node))]
            source = f"{reference_source(exercise)}\n{ast.unparse(ast.Module(own, []))}"
            answer = Submission({exercise.stub.name: source.encode()}, exercise.stub.name)
            yield (
                function,
                Job(exercise=exercise.folder.name, submission=answer, stop_at_failure=True),
            )
