"""What is known about the names and values around the code that is being edited."""

import ast
import builtins
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from grader.diagnosis.edits.gaps import Gap, gaps_in
from grader.diagnosis.edits.outline import Row, rows_of
from grader.diagnosis.edits.snippet import Function, Snippet, last_line

Span = tuple[int, int, int, int]


@dataclass(frozen=True)
class Surroundings:
    """What the rest of the program, and a run of it, tell about a snippet."""

    names: frozenset[str] = frozenset()  # those of the top level
    imports: Mapping[str, str] = field(default_factory=dict)  # dotted names by their aliases
    kinds: Mapping[Span, str] = field(default_factory=dict)  # of the expressions that ran
    traits: Mapping[Span, Sequence[str]] = field(default_factory=dict)  # of tensors and arrays
    words: frozenset[str] = frozenset()  # every name in the program's text
    missing_attribute: str = ""  # the one that an AttributeError named
    signatures: Mapping[str, Sequence[str]] = field(default_factory=dict)  # as the task has them
    uses_tensors: bool = False

    def spelling_of(self, dotted: str) -> str | None:
        """How this program writes a name from a library, if its imports reach it."""
        spellings = [
            alias + dotted.removeprefix(target)
            for alias, target in self.imports.items()
            if f"{dotted}.".startswith(f"{target}.")
        ]
        return min(spellings, key=len, default=None)


def span_of(node: ast.expr) -> Span:
    return node.lineno, node.col_offset, last_line(node), node.end_col_offset or 0


def parameters_of(function: Function | ast.Lambda) -> list[str]:
    arguments = function.args
    return [each.arg for each in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)]


def variable_name(node: ast.AST) -> str | None:
    """The name of a variable, or of an attribute of `self`."""
    match node:
        case ast.Name(id=name):
            return name
        case ast.Attribute(value=ast.Name(id="self"), attr=name):
            return f"self.{name}"
    return None


def variables_of(snippet: Snippet, root: ast.AST) -> dict[str, int]:
    """The variables of a function, each with the first line on which it has a value."""
    found: dict[str, int] = {}
    for node in ast.walk(snippet.tree):
        is_stored = isinstance(getattr(node, "ctx", None), ast.Store)
        if is_stored and isinstance(node, ast.Attribute) and (name := variable_name(node)):
            found[name] = 0
    for node in ast.walk(root):
        if isinstance(node, ast.arg) and node.arg != "self":
            found[node.arg] = 0
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            found[node.id] = min(node.lineno, found.get(node.id, node.lineno))
        elif isinstance(node, Function) and node is not root:
            found[node.name] = node.lineno
    return found


def imports_of(tree: ast.AST) -> dict[str, str]:
    """Dotted names by the aliases under which they are imported."""
    found = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                found[alias.asname or top] = alias.name if alias.asname else top
        elif isinstance(node, ast.ImportFrom) and node.module:
            found |= {a.asname or a.name: f"{node.module}.{a.name}" for a in node.names}
    return found


class Scope:
    """One function of a snippet with those inside it, or a statement outside any function."""

    def __init__(self, snippet: Snippet, root: ast.AST, around: Surroundings) -> None:
        self.snippet = snippet
        self.root = root
        self.around = around
        self.variables = variables_of(snippet, root)
        self.parameters = [name for name, line in self.variables.items() if line == 0]
        self._kinds: dict[str, str] = {}
        self._first_assigned: dict[str, int] = {}
        reads: Counter[str] = Counter()
        tested: Counter[str] = Counter()  # against None, which is no use of the value
        for node in ast.walk(root):
            if isinstance(node, ast.Assign) and (name := variable_name(node.targets[0])):
                self._learn(name, node.value)
                if self.variables.get(name) == node.lineno:
                    self._first_assigned[name] = node.lineno
            elif isinstance(node, ast.Name | ast.Attribute) and (name := variable_name(node)):
                reads[name] += isinstance(node.ctx, ast.Load)
                self._learn(name, node)
            elif isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Is | ast.IsNot):
                tested[variable_name(node.left) or ""] += 1
            elif isinstance(node, ast.For | ast.comprehension):  # a counter need not be read
                reads.update(filter(None, map(variable_name, ast.walk(node.target))))
        self.reads = reads
        self.unused = [
            name for name in self.variables if reads[name] <= tested[name] and name != "_"
        ]

    @cached_property
    def gaps(self) -> list[Gap]:
        return list(gaps_in(self.snippet, self.root))

    @cached_property
    def rows(self) -> list[Row]:
        return rows_of(self.snippet, self.root)

    def _learn(self, name: str, value: ast.expr) -> None:
        if kind := self.kind_of(value):
            self._kinds.setdefault(name, kind)

    def kind_of(self, node: ast.expr) -> str | None:
        """None if it was not seen in a run."""
        if isinstance(node, ast.Constant):
            return {int: "int", float: "float"}.get(type(node.value), "other")
        return self.around.kinds.get(span_of(node))

    def kind_of_variable(self, name: str) -> str | None:
        return self._kinds.get(name)

    def variables_at(self, node: ast.expr | ast.stmt, *kinds: str | None) -> list[str]:
        """The variables that have a value by then. With `kinds`, only those of these kinds."""
        names = [name for name, line in self.variables.items() if line <= last_line(node)]
        names = [name for name in names if self._first_assigned.get(name) != node.lineno]
        return [name for name in names if not kinds or self._kinds.get(name) in kinds]

    def is_defined(self, name: str) -> bool:
        is_local = name in self.variables or name == "self"
        return is_local or name in self.around.names or hasattr(builtins, name)

    def is_library(self, node: ast.AST) -> bool:
        """Whether `node` is an imported name, or an attribute of one."""
        while isinstance(node, ast.Attribute):
            node = node.value
        return isinstance(node, ast.Name) and node.id in self.around.imports
