"""What the source says about a required name: where it is, and whether it can be called."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from grader.core.phrase import Message
from grader.core.record import Location
from grader.core.source.parse import Unparsed, locate
from grader.core.source.stubs import is_stub, seems_to_define
from grader.core.source.syntax import Def, definitions_in, imported_as, makes_function
from grader.core.wording.loading import Loading
from grader.course.manifest import Signature
from grader.loading import misplaced
from grader.loading.modules import Modules
from grader.loading.names import NameGraph
from grader.loading.signatures import compare_signature
from grader.loading.statement import Statement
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
        return makes_function(self.node) or isinstance(self.node, Unparsed)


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
            return self._may_be_bound_unseen(name)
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
        last = {s.module: i for i, s in enumerate(writers) if name in _defined_by(s.node)}
        return [s for i, s in enumerate(writers) if i >= last.get(s.module, 0)]

    def with_errors(self, name: str, definition: Definition, errors: SyntaxErrors) -> Definition:
        """Only a broken definition rules a name out. A value, say from `await`, may go unread."""
        if not errors:
            return definition

        def plain_writers(each: str) -> list[Statement]:
            """Whether a statement that does work needs the broken one shows only when it runs."""
            return [writer for writer in self._final_writers(each) if not writer.does_work]

        names, _ = self._graph.reach([name], plain_writers)
        final_writers = {each: set(self._final_writers(each)) for each in names}
        for statement, (location, error) in errors.items():
            defined = _defined_by(statement.node) & names
            broken = {each for each in defined if statement in final_writers[each]}
            if broken:
                is_own = name in broken
                phrase = Loading.DOES_NOT_COMPILE if is_own else Loading.NEEDS_WHAT_DOES_NOT_COMPILE
                message = phrase(name=name, source=location.source, line=location.line, error=error)
                return replace(definition, problem=Problem("syntax", message, location))
        return definition

    def _unwritten_problem(self, name: str) -> Problem:
        answer = self._modules.by_name[ANSWER]
        if problem := misplaced.in_text_cell(name, answer):
            return problem
        if bindings := self._bindings[name]:
            return Problem("todo", Loading.NOT_WRITTEN(name=name), bindings[0].location)
        return (
            misplaced.misspelt(name, answer, self._signatures)
            or misplaced.nested(name, answer)
            or Problem("todo", Loading.NOT_DEFINED(name=name))
        )

    def _may_be_bound_unseen(self, name: str) -> bool:
        """As by `global f` in a function, by `module.f = ...` or by `globals()["f"] = ...`."""
        statements = self._graph.statements
        for statement in statements:
            stores = (use for use in statement.effects.now.uses if use.how == "stored")
            if name in statement.effects.later.binds or any(use.path[-1] == name for use in stores):
                return True
        reflective_texts = {s.source.text for s in statements if s.is_reflective}
        return any(name in text for text in reflective_texts)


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


def _definition_within(node: ast.stmt, name: str) -> ast.stmt:
    """The only definition of `name` in a block such as `if` or `try`, or else the block."""
    found = [] if isinstance(node, Def) else definitions_in(node, name)
    return found[0] if len(found) == 1 else node


def span_of(statement: Statement, node: ast.stmt) -> Span:
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    return Span(statement.source.name, first, node.end_lineno or first)
