"""All the edits that need neither a right answer nor a catalogue."""

import ast
import re
from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import pairwise

from grader.core.wording.findings import Change
from grader.diagnosis.edits.insertions import insertion_edits
from grader.diagnosis.edits.names import name_edits
from grader.diagnosis.edits.operations import operation_edits
from grader.diagnosis.edits.operators import operator_edits
from grader.diagnosis.edits.scope import Scope, Surroundings
from grader.diagnosis.edits.snippet import (
    Edit,
    Function,
    Snippet,
    is_docstring,
    own_expressions,
)
from grader.diagnosis.edits.statements import statement_edits

_LARGEST_SCOPE = 1500  # nodes, or about 80 lines; the number of edits grows with its square
_NEIGHBOURHOOD = 3  # lines


def scopes_of(snippet: Snippet, around: Surroundings) -> Iterator[Scope]:
    """One for each function or method, and for each assignment outside them."""
    for node in snippet.statements:
        function = snippet.function_of(node)
        is_root = function is node or (function is None and isinstance(node, ast.Assign))
        if is_root and len(list(ast.walk(node))) <= _LARGEST_SCOPE:
            yield Scope(snippet, node, around)


def generic_edits(scope: Scope, reached: Container[ast.stmt] | None = None) -> Iterator[Edit]:
    """With `reached`, only those statements are changed."""
    edits = list(insertion_edits(scope))
    for statement in ast.walk(scope.root):
        if not isinstance(statement, ast.stmt) or is_docstring(statement):
            continue
        if reached is None or statement in reached or isinstance(statement, Function):
            edits += statement_edits(scope, statement)
            for node in (statement, *own_expressions(statement)):
                edits += operator_edits(scope, node)
                edits += name_edits(scope, node)
                edits += operation_edits(scope, node)
    yield from edits
    yield from _repeated(scope.snippet, edits)
    yield from _with_fellows(edits)


def _repeated(snippet: Snippet, edits: list[Edit]) -> Iterator[Edit]:
    """The same edit twice in a line or in neighbouring ones, since slips get copied."""
    alike: dict[object, list[Edit]] = defaultdict(list)
    for edit in edits:
        if edit.swap and edit.start == edit.end:
            old, new = edit.swap
            alike[new.replace(old, "{}") if len(new) > len(old) + 2 else edit.swap].append(edit)
    for group in alike.values():
        for first, second in pairwise(group):
            old, new = first.swap or ("", "")
            if first.start == second.start and len(old) > 1:
                text = snippet.lines[first.start - 1].replace(old, new)
                yield replace(first, text=text, cost=first.cost + 0.7)
        for first in group if len(group) <= 6 else ():
            for second in group:
                if 0 < second.start - first.start <= _NEIGHBOURHOOD:
                    between = "".join(snippet.lines[first.end : second.start - 1])
                    text = first.text + between + second.text
                    yield replace(first, end=second.end, text=text, cost=first.cost + 1.5)


def _with_fellows(edits: list[Edit]) -> Iterator[Edit]:
    """Where `val_x` takes the place of `train_x`, `val_y` may have to follow for `train_y`."""
    for edit in edits:
        if (
            edit.change is not Change.VARIABLE
            or not edit.swap
            or not "".join(edit.swap).isidentifier()
        ):
            continue
        old, new = (set(name.split("_")) for name in edit.swap)
        if len(old - new) == len(new - old) == 1 and old & new:
            [gone], [come] = old - new, new - old
            text = re.sub(rf"(?<=_){gone}\b|\b{gone}(?=_)", come, edit.text)
            if text != edit.text:
                yield replace(edit, text=text, cost=edit.cost - 0.5)
