"""Rewrites a student's calls so that the worker sees what each one calls."""

import ast
from collections.abc import Callable

from grader.core.source.syntax import Path, dotted

# Builtins in the worker: see forbidden.py
ON_CALL = "__checked_call__"
ON_HANDING_ON = "__checked_value__"


def mark_calls(tree: ast.AST, library_name: Callable[[Path], Path]) -> None:
    """Turn `f(F.relu)` into `ON_CALL(f, "f's name in its library")(ON_HANDING_ON(F.relu))`.

    The call itself stays in the student's frame. What is taken from a library and handed on is
    marked too, since `map(F.relu, rows)` calls it where no frame of the student's does.
    """

    def marked_value(value: ast.expr) -> ast.expr:
        return _through(ON_HANDING_ON, value) if library_name(dotted(value)) else value

    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Call):
            spelt = ".".join(library_name(dotted(node.func)))
            node.func = _through(ON_CALL, node.func, spelt)
            node.args = [marked_value(argument) for argument in node.args]
        elif isinstance(node, ast.keyword | ast.Assign):
            node.value = marked_value(node.value)


def _through(hook: str, value: ast.expr, *texts: str) -> ast.Call:
    name = ast.Name(hook, ast.Load())
    constants = [ast.Constant(text) for text in texts]
    call = ast.Call(name, [value, *constants], [])
    for node in (name, *constants, call):
        ast.copy_location(node, value)
    return call
