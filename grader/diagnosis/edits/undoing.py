"""Edits that read the catalogue's variants backwards."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from grader.core.wording.findings import Change
from grader.course.mistakes import KnownVariant
from grader.diagnosis.edits.scope import Scope
from grader.diagnosis.edits.snippet import Edit, copy_of


@dataclass(frozen=True)
class Undoing:
    wrong: ast.AST
    right: ast.AST
    cost: float


def undoings_of(variants: Sequence[KnownVariant], named: set[str]) -> Iterator[Undoing]:
    """`named` are the mistakes that the student's failures look like."""
    for known in variants:
        change = known.variant.change
        is_named = known.mistake.id in named
        for right_text, wrong_text in () if isinstance(change, str) else change.items():
            wrong, right = _parse(wrong_text), _parse(right_text)
            if not (wrong and right) or isinstance(wrong, ast.expr) != isinstance(right, ast.expr):
                continue
            if is_named or not isinstance(wrong, ast.Name):  # a lone name matches everything
                yield Undoing(wrong, right, 2 if is_named else 4.5)


@lru_cache(1024)
def _parse(text: str) -> ast.AST | None:
    """None unless it is one expression, or one statement of one line."""
    try:
        [statement] = ast.parse(text).body
    except (SyntaxError, ValueError):
        return None
    if isinstance(statement, ast.Expr):
        return statement.value
    return None if "\n" in ast.unparse(statement) else statement


def undoing_edits(scope: Scope, undoings: Sequence[Undoing]) -> Iterator[Edit]:
    for node in ast.walk(scope.root):
        if not isinstance(node, ast.expr | ast.stmt) or isinstance(node, ast.JoinedStr):
            continue
        for undoing in undoings:
            bindings: dict[str, ast.expr] = {}
            if _matches(scope, undoing.wrong, node, bindings):
                text = ast.unparse(_Binder(bindings).visit(copy_of(undoing.right)))
                yield scope.snippet.replace(node, text, Change.EXPRESSION, undoing.cost)


def _matches(scope: Scope, pattern: object, node: object, bindings: dict[str, ast.expr]) -> bool:
    """A variable of the pattern stands for any expression, and each time for the same."""
    if isinstance(pattern, ast.Name) and isinstance(node, ast.expr):
        if pattern.id in scope.around.names or pattern.id == "self":
            return ast.unparse(node) == pattern.id
        return ast.unparse(bindings.setdefault(pattern.id, node)) == ast.unparse(node)
    if type(pattern) is not type(node):
        return False
    if isinstance(pattern, ast.AST):
        pairs = [(value, getattr(node, field)) for field, value in ast.iter_fields(pattern)]
    elif isinstance(pattern, list) and isinstance(node, list) and len(pattern) == len(node):
        pairs = list(zip(pattern, node, strict=True))
    else:
        return pattern == node
    return all(_matches(scope, part, own, bindings) for part, own in pairs)


class _Binder(ast.NodeTransformer):
    def __init__(self, bindings: dict[str, ast.expr]) -> None:
        self._bindings = bindings

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._bindings.get(node.id, node)
