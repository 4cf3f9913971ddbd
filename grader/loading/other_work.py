"""Finds code that may answer an exercise although it is not under the required names."""

import ast
from collections.abc import Collection
from typing import NamedTuple

from grader.core.record import Location
from grader.core.source.stubs import is_stub, seems_to_define
from grader.core.source.syntax import makes_function
from grader.course.exercise import Exercise
from grader.course.manifest import Signature
from grader.course.reference import stub_source
from grader.loading.signatures import compare_signature
from grader.loading.statement import Statement
from grader.worker.program import Definition

_LOOPS = ast.For | ast.While


class _Task(NamedTuple):
    """A required name that is not written."""

    signature: Signature
    has_stub: bool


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
    stub = (stub_source(exercise) or b"").decode(errors="replace")
    given = seems_to_define(stub)
    tasks = [
        _Task(exercise.signatures[name], bool(definitions[name].location)) for name in unwritten
    ]
    has_begun = len(unwritten) < len(definitions)
    for statement in spare:
        node = statement.node
        if makes_function(node) and statement.binds.isdisjoint(given) and not is_stub(node):
            if any(_may_answer(node, task, has_begun) for task in tasks):
                return statement.location
        elif isinstance(node, _LOOPS) and not has_begun and statement.location.text not in stub:
            return statement.location
    return None


def _may_answer(node: ast.stmt, task: _Task, has_begun: bool) -> bool:
    """The better the student knows the required names, the better other code has to fit."""
    parts = list(ast.walk(node))
    parameters = {part.arg for part in parts if isinstance(part, ast.arg)}
    wanted = task.signature.parameters
    fits = not task.signature.is_variable and not compare_signature(node, task.signature)
    if fits and wanted and parameters.issuperset(wanted):
        return True
    if not any(_gives_a_result(part, parameters) for part in parts):
        return False  # it only seeds, prints or plots, or is a class of settings
    if has_begun:
        return fits and not task.has_stub
    return fits or not task.has_stub or any(isinstance(part, _LOOPS) for part in parts)


def _gives_a_result(part: ast.AST, parameters: set[str]) -> bool:
    match part:
        case ast.Return(ast.expr()) | ast.Yield() | ast.YieldFrom() | ast.Lambda():
            return True
        case ast.Attribute(ast.Name(name)) | ast.Subscript(ast.Name(name)):
            return name in parameters  # which it may change
    return isinstance(part, _LOOPS | ast.AugAssign)
