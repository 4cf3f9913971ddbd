"""Finds code that may answer an exercise although it is not under the required names."""

import ast
from collections.abc import Collection

from grader.core.record import Location
from grader.course.exercise import Exercise
from grader.loading.signatures import compare_signature
from grader.loading.statement import Statement
from grader.source.stubs import is_stub, seems_to_define
from grader.source.syntax import Def
from grader.worker.program import Definition


def find_other_work(
    spare: Collection[Statement], definitions: dict[str, Definition], exercise: Exercise
) -> Location | None:
    """`spare` are the statements that no required name needs."""
    problems = {name: each.problem for name, each in definitions.items() if each.problem}
    for problem in problems.values():
        if problem.kind == "misplaced":
            return problem.location
    unwritten = [name for name, problem in problems.items() if problem.kind == "todo"]
    if not unwritten or not spare:
        return None
    stub = exercise.stub.read_text("utf-8", "replace") if exercise.stub.is_file() else ""
    given = seems_to_define(stub)
    nothing_is_written = len(unwritten) == len(definitions)
    for statement in spare:
        node = statement.node
        if isinstance(node, Def) and node.name not in given and not is_stub(node):
            # Beside finished work, a function is more likely a part of the demo, unless it fits.
            fits = any(not compare_signature(node, exercise.signatures[n]) for n in unwritten)
            if fits or nothing_is_written:
                return statement.location
        is_new_loop = isinstance(node, ast.For | ast.While) and statement.location.text not in stub
        if nothing_is_written and is_new_loop:
            return statement.location
    return None
