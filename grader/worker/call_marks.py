"""Rewrites a student's calls so that the worker sees what each one calls."""

import ast
from collections.abc import Callable

HOOK = "__checked_call__"  # a builtin in the worker: see forbidden.py
Path = tuple[str, ...]


def mark_calls(tree: ast.AST, library_name: Callable[[Path], Path]) -> None:
    """Turn `f(x, F.relu)` into `HOOK(f, "f's name in its library", F.relu)(x, F.relu)`.

    The call itself stays in the student's frame. Arguments that come from a library are shown to
    the hook too, since `map(F.relu, rows)` calls one where no frame of the student's does.
    """
    for call in [node for node in ast.walk(tree) if isinstance(node, ast.Call)]:
        given = [*call.args, *(keyword.value for keyword in call.keywords)]
        from_libraries = [argument for argument in given if library_name(_spelling(argument))]
        hook = ast.Name(HOOK, ast.Load())
        spelt = ast.Constant(".".join(library_name(_spelling(call.func))))
        marked = ast.Call(hook, [call.func, spelt, *from_libraries], [])
        for node in (hook, spelt, marked):
            ast.copy_location(node, call.func)
        call.func = marked


def _spelling(node: ast.expr) -> Path:
    attributes: list[str] = []
    while isinstance(node, ast.Attribute):
        attributes.insert(0, node.attr)
        node = node.value
    return (node.id, *attributes) if isinstance(node, ast.Name) else ()
