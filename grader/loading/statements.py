"""A module's top level as a flat list, so that a block can be run in part."""

import ast
import copy
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from grader.core.record import Source
from grader.loading.names import Names, scan
from grader.source.parse import Unparsed
from grader.source.syntax import Def, Path, imported_as

_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_SEEMS_DEFINED = re.compile(r"^([ \t]*+)(?:async +)?(?:def|class) +(\w+)", re.MULTILINE)
_SEEMS_BOUND = re.compile(r"^(?:from \S++ )?import (.*)|^([\w, ]++)(?::[^=\n]*+)?=", re.MULTILINE)


@dataclass(slots=True, eq=False)
class Statement:
    """A simple statement, a definition, or the header of a block such as `if` or `for`."""

    module: str
    source: Source
    node: ast.stmt
    ancestors: "tuple[Statement, ...]"  # the blocks around it, from the outermost
    in_main: bool = False  # under `if __name__ == "__main__":`
    names: Names = field(default_factory=Names)
    index: int = 0  # in the order of running, across modules
    size: int = 1  # itself and the statements inside it
    exits: "list[Statement]" = field(default_factory=list)  # a loop's `break` and `continue`
    attempt: "list[Statement]" = field(default_factory=list)  # the `try` body that leads here

    @property
    def top(self) -> "Statement":
        return self.ancestors[0] if self.ancestors else self

    @property
    def loop(self) -> "Statement | None":
        """The outermost loop that repeats it."""
        return next((s for s in (*self.ancestors, self) if isinstance(s.node, _LOOPS)), None)

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def is_self_contained(self) -> bool:
        """An import or a literal, which can run at any time."""
        return not (
            self.ancestors
            or blocks(self.node)
            or self.names.uses
            or isinstance(self.node, Def | Unparsed)
        )

    def alias(self, name: str) -> tuple[Path, bool] | None:
        """What it makes `name` another name for, and whether by an import."""
        if isinstance(self.node, ast.Import | ast.ImportFrom):
            return imported_as(self.node, self.node.names[0])[1], True
        return (path, False) if (path := self.names.aliases.get(name)) else None

    def rescan(self) -> None:
        if isinstance(self.node, Unparsed):
            self.names = Names(dict.fromkeys(seems_to_bind(self.node.text)))
        else:
            self.names = scan(_header(self.node) if blocks(self.node) else [self.node])


def seems_to_define(text: str) -> set[str]:
    """The top-level functions and classes of text that does not parse."""
    found = _SEEMS_DEFINED.findall(text)
    margin = min((len(indent) for indent, _ in found), default=0)
    return {name for indent, name in found if len(indent) == margin}


def seems_to_bind(text: str) -> list[str]:
    words = " ".join(" ".join(groups) for groups in _SEEMS_BOUND.findall(text))
    return [name for _, name in _SEEMS_DEFINED.findall(text)] + re.findall(r"\w+", words)


def blocks(node: ast.AST) -> list[list[ast.stmt]]:
    """The bodies that run as part of the top level."""
    if isinstance(node, Def) or not (hasattr(node, "body") or isinstance(node, ast.Match)):
        return []
    clauses = [*getattr(node, "handlers", ()), *getattr(node, "cases", ())]
    later = [getattr(node, name, []) for name in ("orelse", "finalbody")]
    return [getattr(node, "body", []), *(clause.body for clause in clauses), *later]


def _header(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ExceptHandler | ast.match_case):
            bare = copy.copy(child)
            bare.body = []
            yield bare
        elif not isinstance(child, ast.stmt):
            yield child


def flatten(module: str, source: Source, body: list[ast.stmt]) -> list[Statement]:
    found: list[Statement] = []
    _add(found, body, Statement(module, source, ast.Pass(), ()))
    return found


def _add(found: list[Statement], body: list[ast.stmt], place: Statement) -> None:
    """`place` is a pattern for the statements of this body."""
    body[:] = [part for node in body for part in _split(node)]
    for node in body:
        if isinstance(node, ast.If) and not place.ancestors and _is_main_test(node.test):
            _add(found, node.body, replace(place, in_main=True))
            _add(found, node.orelse, place)
            continue
        statement = Statement(place.module, place.source, node, place.ancestors, place.in_main)
        statement.attempt = place.attempt
        found.append(statement)
        if isinstance(node, ast.Break | ast.Continue):
            for loop in [s for s in place.ancestors if isinstance(s.node, _LOOPS)][-1:]:
                loop.exits.append(statement)
        start, attempt = len(found), list[Statement]()
        for number, block in enumerate(blocks(node)):
            depends = isinstance(node, ast.Try | ast.TryStar) and block is not node.finalbody
            inner = replace(place, ancestors=(*place.ancestors, statement))
            inner.attempt = attempt if depends else []
            _add(found, block, inner)
            if not number:
                attempt = found[start:]
        statement.size += len(found) - start


def _split(node: ast.stmt) -> list[ast.stmt]:
    """One import a name, so that a missing library costs no other."""
    if not isinstance(node, ast.Import | ast.ImportFrom):
        return [node]
    if isinstance(node, ast.ImportFrom) and node.module == "__future__":
        return [ast.copy_location(ast.Pass(), node)]
    parts = [copy.copy(node) for _ in node.names]
    for part, alias in zip(parts, node.names, strict=True):
        part.names = [alias]
    return list(parts)


def _is_main_test(test: ast.expr) -> bool:
    match test:
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return True
        case ast.Compare(ast.Constant("__main__"), [ast.Eq()], [ast.Name("__name__")]):
            return True
    return False
