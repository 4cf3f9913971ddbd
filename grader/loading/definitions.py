"""What the source says about a required name: where it is, and whether it can be called."""

import ast
import difflib
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from grader.core.phrase import Message
from grader.core.record import Location
from grader.core.wording.loading import Loading
from grader.course.manifest import Signature
from grader.loading.modules import Modules
from grader.loading.names import NameGraph
from grader.loading.signatures import compare_signature
from grader.loading.statement import Statement
from grader.source.parse import Unparsed, locate
from grader.source.stubs import is_stub, seems_to_define
from grader.source.syntax import Def, imported_as
from grader.worker.program import ANSWER, Definition, Problem, Span

_MAX_ALIASES = 32
SyntaxErrors = dict[Statement, tuple[Location, Message]]


class Binding(NamedTuple):
    """A place that gives a name its value."""

    statement: Statement
    node: ast.stmt  # the statement's own, or a definition inside its block

    @property
    def location(self) -> Location:
        return locate(self.statement.source, self.node.lineno)

    @property
    def is_function(self) -> bool:
        is_lambda = isinstance(getattr(self.node, "value", None), ast.Lambda)
        return is_lambda or isinstance(self.node, Def | Unparsed)


class Definitions:
    def __init__(
        self, modules: Modules, graph: NameGraph, signatures: dict[str, Signature]
    ) -> None:
        self._modules = modules
        self._graph = graph
        self._signatures = signatures
        self._bindings = {name: self._last_bindings(name) for name in signatures}

    def is_written(self, name: str) -> bool:
        """False only if the name is sure to be missing, or to be a stub."""
        bindings = self._bindings[name]
        if not bindings:
            return any(_may_bind_unseen(statement, name) for statement in self._graph.statements)
        if self._signatures[name].is_variable:
            return not _is_placeholder(bindings[0].node)
        if len(bindings) > 1 or not is_stub(bindings[0].node):
            return True
        # As in `Model.forward = ...`, or `@add_to(Model)`.
        return isinstance(bindings[0].node, ast.ClassDef) and any(
            use.path[0] == name and use.how in ("stored", "passed")
            for statement in self._graph.statements
            for use in statement.effects.now.uses
        )

    def has_own_code(self, name: str) -> bool:
        """Whether a required name has a function of the student's that is more than a stub."""
        bindings = self._bindings.get(name)
        return bool(bindings and bindings[-1].is_function and not is_stub(bindings[-1].node))

    def describe(self, name: str) -> Definition:
        bindings = self._bindings[name]
        _, reached = self._graph.reach([name], self._final_writers)
        problem = None if self.is_written(name) else self._unwritten_problem(name)
        if not bindings:
            return Definition(None, problem=problem)
        own = bindings[-1]
        others = {other: found[-1] for other, found in self._bindings.items() if found}
        calls = [other for other, found in others.items() if found.statement in reached]
        return Definition(
            location=own.location,
            span=span_of(own.statement, own.node),
            rests_on=tuple(sorted(span_of(statement, statement.node) for statement in reached)),
            problem=problem,
            signature_problem=compare_signature(own.node, self._signatures[name]),
            calls=frozenset(other for other in calls if others[other].statement != own.statement),
        )

    def _last_bindings(self, name: str) -> list[Binding]:
        """From the last binding of a name back to its last function, if it has one."""
        found = []
        for binding in self._bindings_backwards(ANSWER, name, set()):
            found.append(binding)
            if binding.is_function or self._signatures[name].is_variable:
                break
        return found

    def _bindings_backwards(
        self, module: str, name: str, seen: set[tuple[str, str]]
    ) -> Iterator[Binding]:
        """Through aliases and imports of helpers."""
        if (module, name) in seen or len(seen) > _MAX_ALIASES:
            return
        seen.add((module, name))
        writers = {*self._graph.writers.get(name, ()), *self._graph.writers.get("*", ())}
        for statement in reversed(self._modules.by_name[module].statements):
            if statement not in writers or statement.own_result == name:
                continue
            origin = self._origin(statement, name)
            followed = list(self._bindings_backwards(*origin, seen)) if origin else []
            if followed:
                yield from followed
            elif name in statement.binds and _really_binds(statement.node, name):
                yield Binding(statement, _definition_within(statement.node, name))

    def _origin(self, statement: Statement, name: str) -> tuple[str, str] | None:
        """The module and the name that `statement` takes over as `name`."""
        match statement.node:
            case ast.Assign([ast.Name()], ast.Name(other)):
                return statement.module, other
            case ast.ImportFrom(str(module), [alias]) as node if module in self._modules.by_name:
                taken = name if alias.name == "*" else imported_as(node, alias)[1][-1]
                return self._modules.by_name[module].name, taken
        return None

    def _final_writers(self, name: str) -> list[Statement]:
        """Without what a later definition replaces, or what only reuses the name."""
        writers = [s for s in self._graph.writers.get(name, []) if s.own_result != name]
        last = {s.module: i for i, s in enumerate(writers) if _defines(s.node, name)}
        return [s for i, s in enumerate(writers) if i >= last.get(s.module, 0)]

    def with_errors(self, name: str, definition: Definition, errors: SyntaxErrors) -> Definition:
        """Only a broken definition rules a name out. A value, say from `await`, may go unread."""
        names, _ = self._graph.reach([name], self._final_writers)
        for statement, (location, error) in errors.items():
            defined = _defined_by(statement.node) & names
            broken = {each for each in defined if statement in self._final_writers(each)}
            if broken:
                is_own = name in broken
                phrase = Loading.DOES_NOT_COMPILE if is_own else Loading.NEEDS_WHAT_DOES_NOT_COMPILE
                message = phrase(name=name, source=location.source, line=location.line, error=error)
                return replace(definition, problem=Problem("syntax", message, location))
        return definition

    def _unwritten_problem(self, name: str) -> Problem:
        if misplaced := self._in_text_cell(name):
            return misplaced
        for binding in self._bindings[name]:
            return Problem("todo", Loading.NOT_WRITTEN(name=name), binding.location)
        missing = Problem("todo", Loading.NOT_DEFINED(name=name))
        return self._misspelt(name) or self._nested(name) or missing

    def _in_text_cell(self, name: str) -> Problem | None:
        """A task may show the signature in a text cell, so a body has to follow it."""
        for source in self._modules.by_name[ANSWER].parsed.prose:
            if name not in source.text or name not in seems_to_define(source.text):
                continue
            code = [("" if line.startswith("```") else line) for line in source.text.split("\n")]
            try:
                nodes = ast.parse("\n".join(code)).body
            except (SyntaxError, ValueError, RecursionError, MemoryError):
                continue
            for node in nodes:
                if _defines(node, name) and not is_stub(node):
                    message = Loading.IN_TEXT_CELL(name=name, source=source.name)
                    return Problem("misplaced", message, locate(source, node.lineno))
        return None

    def _misspelt(self, name: str) -> Problem | None:
        candidates = {}
        for statement in self._modules.by_name[ANSWER].statements:
            if Binding(statement, statement.node).is_function:
                for found in sorted(statement.binds - self._signatures.keys()):
                    candidates[_plain(found)] = found, statement
        for close in difflib.get_close_matches(_plain(name), candidates, n=1, cutoff=0.78):
            found, statement = candidates[close]
            return Problem(
                "misplaced", Loading.MISSPELT(name=name, found=found), statement.location
            )
        return None

    def _nested(self, name: str) -> Problem | None:
        for statement in self._modules.by_name[ANSWER].statements:
            outer = statement.node
            inner = _definition_within(outer, name, at_any_depth=True)
            if isinstance(outer, Def) and inner is not outer:
                message = Loading.NESTED(name=name, outer=outer.name)
                return Problem("misplaced", message, locate(statement.source, inner.lineno))
        return None


def _may_bind_unseen(statement: Statement, name: str) -> bool:
    effects = statement.effects
    is_stored = any(use.how == "stored" and use.path[-1] == name for use in effects.now.uses)
    by_name = effects.now.is_reflective or effects.later.is_reflective
    return is_stored or name in effects.later.binds or (by_name and name in statement.source.text)


def _is_placeholder(node: ast.stmt) -> bool:
    value = getattr(node, "value", None)
    return isinstance(value, ast.Constant) and value.value is Ellipsis


def _really_binds(node: ast.stmt, name: str) -> bool:
    """A cell that does not parse replaces only the functions and classes that it seems to hold."""
    if isinstance(node, Unparsed):
        return name in _defined_by(node)
    return not isinstance(node, ast.Delete)


def _defined_by(node: ast.stmt) -> set[str]:
    if isinstance(node, Unparsed):
        return seems_to_define(node.text)
    return {node.name} if isinstance(node, Def) else set()


def _defines(node: ast.stmt, name: str) -> bool:
    return name in _defined_by(node)


def _definition_within(node: ast.stmt, name: str, at_any_depth: bool = False) -> ast.stmt:
    """The only definition of `name` in a block such as `if` or `try`, or else the block."""
    if isinstance(node, Def) and not at_any_depth:
        return node
    found = [inner for inner in ast.walk(node) if isinstance(inner, Def) and inner.name == name]
    return found[0] if len(found) == 1 else node


def span_of(statement: Statement, node: ast.stmt) -> Span:
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    return Span(statement.source.name, first, node.end_lineno or first)


def _plain(name: str) -> str:
    return name.casefold().replace("_", "")[:100]
