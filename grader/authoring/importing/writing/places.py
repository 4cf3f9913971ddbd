"""Lets checks find the assignment's files, which its tests named from the working folder."""

import ast
import posixpath
from dataclasses import replace

from grader.authoring.importing.assignment import Assignment, Case
from grader.authoring.importing.python.context import Statement
from grader.authoring.importing.python.editing import Code, called, literal
from grader.authoring.importing.support_files import is_named_in

_HERE = "Path(__file__).parent"
_READERS = ("open", "Path", "load", "loadtxt", "genfromtxt", "fromfile", "imread")


def places(assignment: Assignment, cases: list[Case], hidden: bool) -> list[Statement]:
    """`FILES` stands for the folder in which the tests were written."""
    folder = f'{_HERE}.parents[1] / "exercises" / {_HERE}.name' if hidden else _HERE
    text = "\n".join(case.whole_code() for case in cases)
    uses_provided = any(is_named_in(name, text) for name in assignment.provided)
    uses_private = hidden and (
        not uses_provided or any(is_named_in(n, text) for n in assignment.private)
    )
    return [
        Statement(f'PROVIDED = {folder} / "provided"'),
        Statement(f"PRIVATE = {_HERE}"),
        Statement(f"FILES = {'PRIVATE' if uses_private else 'PROVIDED'}"),
    ]


def with_full_paths(assignment: Assignment, case: Case) -> Case:
    """Only where the test itself opens a file. The answer finds provided ones by their names."""
    folders = dict.fromkeys(assignment.private if case.hidden else (), "PRIVATE")
    folders |= dict.fromkeys(assignment.provided, "PROVIDED")
    if case.in_worker or not folders:
        return case

    def located(text: str) -> str:
        code = Code(text)
        edits = {}
        for node in ast.walk(code.tree):
            match node:
                case ast.Call(_, [ast.Constant(str(path)) as first, *_]) if _reads(node):
                    if folder := folders.get(posixpath.normpath(path)):
                        edits[first] = f"{folder} / {literal(path)}"
        return code.replaced(edits)

    context = [replace(statement, text=located(statement.text)) for statement in case.context]
    return replace(case, body=located(case.body), context=context)


def _reads(call: ast.Call) -> bool:
    is_students = ast.unparse(call.func).startswith("student.")
    return not is_students and (called(call) in _READERS or called(call).startswith("read_"))
