"""The code that runs before a test, and the part of it that the test needs."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from grader.authoring.importing.python.editing import called
from grader.authoring.importing.python.names import needs
from grader.course.solution_marks import bound_names

RANDOM = re.compile(r"rand|normal|uniform|choice|shuffle|permut|sample|bernoulli|\bnn\.[A-Z]")
READS_FILES = re.compile(r"\b(open|load\w*|read\w*|genfromtxt|fetch\w*)\(")
ALWAYS = "*"  # the name that `import *` and torch's settings are taken to bind
SEED = "<seed>"


@dataclass(frozen=True, eq=False)
class Statement:
    """One top-level statement of the tests' own code."""

    text: str
    is_shared: bool = True  # may run once for all checks, at the top of their file
    is_hidden: bool = False
    modules: frozenset[str] = frozenset()  # imported names, which no call changes

    @cached_property
    def node(self) -> ast.stmt:
        return ast.parse(self.text).body[0]

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, ast.FunctionDef | ast.ClassDef)

    @property
    def is_fixture(self) -> bool:
        return "fixture" in map(called, getattr(self.node, "decorator_list", []))

    @cached_property
    def binds(self) -> set[str]:
        """The names that it sets, or whose values it changes."""
        names = set(bound_names(self.node))
        if not self.is_definition:
            names |= set(_changed(self.node)) - self.modules
        return names

    @cached_property
    def reads(self) -> set[str]:
        names = needs([self.node])
        if isinstance(self.node, ast.FunctionDef) and self.is_fixture:
            names |= {parameter.arg for parameter in self.node.args.args}
        elif not isinstance(self.node, ast.Assign | ast.FunctionDef | ast.ClassDef):
            # It may leave an earlier value in place, as a branch or `import torch.nn` does.
            names |= self.binds
        if RANDOM.search(self.text) and not (self.is_import or self.is_definition):
            names.add(SEED)
        return names


def _changed(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        match node:
            case ast.Expr(ast.Call()) if called(node).endswith("seed"):
                yield SEED
            case ast.Expr(ast.Call()) if called(node).startswith(("set_default", "set_grad")):
                yield ALWAYS
            case ast.Expr(ast.Call(_, [first, *_])) if called(node).endswith("_"):
                yield from _root(first)
        match node:
            case ast.Expr(ast.Call(ast.Attribute(owner))):
                yield from _root(owner)
            case ast.Subscript(owner, _, ast.Store()) | ast.Attribute(owner, _, ast.Store()):
                yield from _root(owner)


def _root(node: ast.expr) -> Iterator[str]:
    """The `model` of `model.layers[0].weight`."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    if isinstance(node, ast.Name):
        yield node.id


def needed(
    context: Sequence[Statement], names: Iterable[str], always: bool = True
) -> list[Statement]:
    """The statements that give these names their values, and those that they need in turn.

    With `always`, also those that could matter to any code, such as `import *`.
    """
    chosen: set[int] = set()
    pending = [(name, len(context)) for name in names]
    pending += [(ALWAYS, len(context))] if always else []
    while pending:
        name, end = pending.pop()
        index = next((i for i in reversed(range(end)) if name in context[i].binds), None)
        if index is None or index in chosen:
            continue
        chosen.add(index)
        statement = context[index]
        # A function looks its names up when it is called.
        end = len(context) if statement.is_definition else index
        pending += [(read, end) for read in statement.reads]
    return [context[index] for index in sorted(chosen)]
