"""Which top-level statements a required name needs."""

import ast
import math
import re
from bisect import bisect_left
from collections.abc import Collection
from operator import attrgetter

from grader.course.manifest import Signature
from grader.loading.analysis.graph import ANY_NAME, Graph, Variable
from grader.loading.modules import ANSWER
from grader.loading.statements import Statement
from grader.source.syntax import Def, Function

END = math.inf  # where function bodies look names up: after the whole top level
_BY_NAME = {("globals",), ("eval",), ("exec",), ("vars",), ("locals",), ("sys", "modules")}

SpareDefaults = dict[Statement, list[ast.expr]]


def spare_defaults(graph: Graph, signatures: dict[str, Signature]) -> SpareDefaults:
    """Defaults bound to global data, for parameters that every graded call supplies anyway."""
    spare: SpareDefaults = {}
    for variable in list(graph.binders):
        statement = graph.binders[variable][-1]
        node = statement.node
        if not isinstance(node, Function) or not node.args.defaults:
            continue
        calls = [use for _, use in graph.users.get(variable, ()) if use.late]
        if any(use.call is None or use.path[-1] != node.name for use in calls):
            continue
        supplied = [_supplied(use.call) for use in calls if use.call]
        for name, signature in signatures.items():
            if statement in graph.graded[name]:
                supplied.append((len(signature.parameters) - signature.defaults, set()))
        parameters = list(enumerate([*node.args.posonlyargs, *node.args.args]))
        for (index, parameter), default in zip(parameters[::-1], node.args.defaults[::-1]):  # noqa: B905
            if isinstance(default, ast.Constant) or not supplied:
                continue
            if all(index < count or parameter.arg in named for count, named in supplied):
                spare.setdefault(statement, []).append(default)
    return spare


def _supplied(call: ast.Call) -> tuple[int, set[str | None]]:
    plain = not any(isinstance(argument, ast.Starred) for argument in call.args)
    return len(call.args) if plain else 0, {keyword.arg for keyword in call.keywords}


class Slice:
    """What one required name rests on, short of the statements in `stop`.

    At first it holds what the definition uses. `widen` adds what only running it takes.
    """

    def __init__(
        self, graph: Graph, name: str, spare: SpareDefaults, stop: Collection[Statement] = ()
    ) -> None:
        self.graph, self.spare, self.stop = graph, spare, stop
        self.statements: dict[Statement, None] = {}  # in the order in which they were reached
        self.hoisted: set[Statement] = set()  # written below their first use, so run first
        self.with_defaults: set[Statement] = set()  # whose spare defaults are needed after all
        self._pending: list[Statement] = []
        self._seen: set[object] = set()
        self._graded = {statement for found in graph.graded.values() for statement in found}
        self._late: dict[Variable, None] = {}
        self._replaced: list[tuple[Variable, int]] = []
        self._by_name: list[str] = []  # modules whose names are looked up at run time
        self._last_call = -1  # the index of the last statement that may call a user's function
        self._need((ANSWER, name), END)
        self._drain()

    def widen(self) -> None:
        while True:
            size = len(self.statements)
            for module in self._by_name:
                self._need_all_definitions(module)
            # A function that is called on the way sees the globals as they are at that point.
            for variable in list(self._late):
                for writer in self.graph.writers.get(variable, ()):
                    if writer.index < self._last_call:
                        self._add(writer)
            # `LR = float(input())` may fail, and then an earlier `LR = 0.1` holds.
            while self._replaced:
                variable, index = self._replaced.pop()
                earlier = self.graph.writers[variable][max(0, index - 8) : index]
                for writer in [w for w in earlier if w.is_self_contained][-1:]:
                    self._add(writer)
            last_call = self._last_call
            self._drain()
            if len(self.statements) == size:
                return
            if self._last_call > last_call:  # rather than creep forward, round after round
                self._last_call = len(self.graph.statements)

    def _first_time(self, *key: object) -> bool:
        fresh = key not in self._seen
        self._seen.add(key)
        return fresh

    def _add(self, statement: Statement) -> None:
        if statement not in self.statements and statement not in self.stop:
            self.statements[statement] = None
            self._pending.append(statement)

    def _drain(self) -> None:
        while self._pending:
            statement = self._pending.pop()
            attempt = statement.attempt if self._first_time(id(statement.attempt)) else []
            for companion in (*statement.ancestors, *statement.exits, *attempt):
                self._add(companion)
            self._follow_uses(statement)

    def _follow_uses(self, statement: Statement) -> None:
        graph, module = self.graph, statement.module
        unused = () if statement in self.with_defaults else self.spare.get(statement, ())
        skipped = {node for default in unused for node in ast.walk(default)}
        loop = statement.loop
        position = loop.index + loop.size if loop else statement.index
        if isinstance(statement.node, ast.ImportFrom) and statement.node.module in graph.modules:
            self._need((statement.node.module, statement.node.names[0].name), END)
        for use in statement.names.uses:
            if use.node in skipped:
                continue
            trail = graph.trail(module, use)
            if use.role == "annotation":
                for binder in graph.last_binders((module, use.path[0])):
                    if binder.is_import:
                        self._add(binder)
                continue
            for variable in trail.variables:
                if variable[0] != module or use.imported:
                    self._need(variable, END)
                elif variable[1] == use.path[0]:
                    self._need(variable, END if use.late else position)
            self._by_name += [m for m in trail.modules if self._first_time("all", m)]
            if use.path[:2] in _BY_NAME:
                self._need_names_in_strings(statement)
            if use.late:
                self._late |= dict.fromkeys(trail.variables)
            # A late use outside a definition is in a lambda, which may be called at once.
            if trail.is_own and not (use.late and isinstance(statement.node, Def)):
                self._note_early_use(statement, trail.variables, position)

    def _note_early_use(self, user: Statement, variables: list[Variable], position: int) -> None:
        if user.names.has_call:
            self._last_call = max(self._last_call, position)
        for variable in variables:
            for binder in self.graph.binders.get(variable, [])[-1:]:
                if binder in self.spare and binder not in self.with_defaults:
                    self.with_defaults.add(binder)
                    self._pending += [binder] if binder in self.statements else []

    def _need(self, variable: Variable, position: float) -> None:
        """Add whatever decides on the variable's value, as seen from `position`."""
        graph = self.graph
        if variable not in graph.binders and variable[1] != ANY_NAME:
            self._need((variable[0], ANY_NAME), END)
        if variable in graph.changed_by and self._first_time("changed", variable):
            self._need_callers(graph.changed_by[variable], not graph.is_settled(variable))
        writers = graph.writers.get(variable, [])
        before = bisect_left(writers, position, key=attrgetter("index"))
        if writers and not before and writers[0].is_self_contained:
            self.hoisted.add(writers[0])  # the cells of a notebook may have run in any order
            self._add(writers[0])
        for index in range(before - 1, -1, -1):
            if not self._first_time(variable, index):
                return
            self._add(writers[index])
            if graph.replaces(writers[index], variable):
                if not isinstance(writers[index].node, Def):
                    self._replaced.append((variable, index))
                return

    def _need_callers(self, functions: list[Statement], at_any_cost: bool) -> None:
        """Add the top-level calls that lead to a function which changes a needed variable.

        Calls of the graded functions and the main block are demos, unless nothing else binds it.
        """
        pending = list(functions)
        while pending:
            function = pending.pop()
            if not self._first_time("callers", function, at_any_cost):
                continue
            if function in self._graded and not at_any_cost:
                continue
            for name in function.names.binds:
                if not self._first_time("users", function.module, name, at_any_cost):
                    continue
                for user, use in self.graph.users.get((function.module, name), ()):
                    if use.late:
                        pending.append(user)
                    elif use.role in ("call", "change") and (at_any_cost or not user.in_main):
                        self._add(user)

    def _need_names_in_strings(self, statement: Statement) -> None:
        if not self._first_time("strings", statement):
            return
        self._by_name += [statement.module] if self._first_time("all", statement.module) else []
        bare = {id(n.value) for n in ast.walk(statement.node) if isinstance(n, ast.Expr)}
        for node in ast.walk(statement.node):
            if isinstance(node, ast.Constant) and id(node) not in bare:
                for word in re.findall(r"\w+", node.value) if isinstance(node.value, str) else ():
                    if (statement.module, word) in self.graph.binders:
                        self._need((statement.module, word), END)

    def _need_all_definitions(self, module: str) -> None:
        for statement in self.graph.modules[module].statements:
            if (
                isinstance(statement.node, Def)
                or statement.is_import
                or statement.is_self_contained
            ):
                for name in statement.names.binds:
                    self._need((module, name), END)
