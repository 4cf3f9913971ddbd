"""For each global variable, the statements that bind it or change it."""

import ast
import builtins
import re
from collections import defaultdict
from collections.abc import Collection, Container
from dataclasses import dataclass, field

from grader.loading.modules import ANSWER, Modules
from grader.loading.names import MAX_ALIASES, Use
from grader.loading.statements import Statement, seems_to_define
from grader.source.parse import Unparsed
from grader.source.syntax import Def, Function, Path, dotted, split_chain

Variable = tuple[str, str]  # a module and a name in it
ANY_NAME = "*"  # bound by `from library import *`, `exec` and `globals()[...] = ...`

# Any other method, called as a statement of its own, is taken to change its object.
_REPORTING = re.compile(
    r"debug|info|warn(ing)?|error|log\w*|write\w*|flush|close|print\w*|show\w*|plot\w*|save\w*"
    r"|scatter|legend|add_scalars?|backward|head|describe|summary"
)


@dataclass
class Trail:
    """Where a dotted name leads, through imports and aliases."""

    variables: list[Variable] = field(default_factory=list)  # the first is the one spelt out
    libraries: list[str] = field(default_factory=list)  # full dotted names
    starred: list[str] = field(default_factory=list)  # the same, if it came from a star import
    modules: list[str] = field(default_factory=list)  # helper modules used as a whole
    is_own: bool = False  # it reaches an object that the submission made


class Graph:
    def __init__(self, modules: Modules, required: Collection[str]) -> None:
        self.modules = modules.by_name
        self.statements = modules.statements
        self.required = [(ANSWER, name) for name in required]
        self.binders: dict[Variable, list[Statement]] = defaultdict(list)
        self.writers: dict[Variable, list[Statement]] = defaultdict(list)  # binders and changers
        self.changed_by: dict[Variable, list[Statement]] = defaultdict(list)  # when called
        self.users: dict[Variable, list[tuple[Statement, Use]]] = defaultdict(list)
        self._settled: set[Variable] = set()
        self._trails: dict[tuple[str, Path, bool], Trail] = {}
        self._add_binders()
        self._add_writers()
        self.graded = {name: self.definitions((ANSWER, name)) for name in required}

    def is_settled(self, variable: Variable) -> bool:
        """Whether it is bound for sure: outside the main block, and in code that parses."""
        return variable in self._settled

    def replaces(self, statement: Statement, variable: Variable) -> bool:
        """Whether nothing that the variable held before survives this statement."""
        node = statement.node
        if (statement.module, statement.ancestors) != (variable[0], ()):
            return False
        if isinstance(node, ast.Import):  # `import a.b` adds to `a`
            return bool(node.names[0].asname) or "." not in node.names[0].name
        replacing = isinstance(node, Def | ast.Assign | ast.AnnAssign | ast.ImportFrom | Unparsed)
        return replacing and variable[1] != ANY_NAME and variable[1] in statement.names.binds

    def last_binders(self, variable: Variable) -> list[Statement]:
        """The statements that may have the last word on a variable, the latest first."""
        found = []
        for statement in reversed(self.binders.get(variable, [])[-MAX_ALIASES:]):
            found.append(statement)
            if self.replaces(statement, variable):
                break
        return found

    def definitions(self, variable: Variable) -> list[Statement]:
        """Like `last_binders`, but following aliases and imports of helpers to their end."""
        found: list[Statement] = []
        pending = [(variable, s) for s in reversed(self.last_binders(variable))]
        seen = {variable}
        while pending:
            (module, name), statement = pending.pop()
            path, imported = statement.alias(name) or ((), False)
            home = ".".join(path[:-1]) if imported else module
            target = (home, path[-1]) if imported or len(path) == 1 else variable
            if target in seen or target not in self.binders or len(seen) > MAX_ALIASES:
                found.append(statement)
            else:
                seen.add(target)
                pending += [(target, s) for s in reversed(self.last_binders(target))]
        return found

    def trail(self, module: str, use: Use) -> Trail:
        key = (module, use.path, use.imported)
        if key not in self._trails:
            self._trails[key] = self.follow(*key)
        return self._trails[key]

    def follow(
        self, module: str, path: Path, imported: bool, within: Container[Statement] | None = None
    ) -> Trail:
        trail = Trail()
        pending = [(module, path, imported)]
        for step, (module, path, imported) in enumerate(pending):
            if step > MAX_ALIASES:
                break
            if imported:
                pending += self._enter(path, trail)
                continue
            variable = (module, path[0])
            if variable in trail.variables:
                continue
            trail.variables.append(variable)
            for binder in self.binders.get(variable, [])[-MAX_ALIASES:]:
                if within is None or binder in within:
                    alias = binder.alias(path[0])
                    trail.is_own |= alias is None
                    pending += [(module, alias[0] + path[1:], alias[1])] if alias else []
            if variable not in self.binders and not hasattr(builtins, path[0]):
                for binder in self.binders.get((module, ANY_NAME), [])[-MAX_ALIASES:]:
                    if isinstance(binder.node, ast.ImportFrom):
                        trail.starred.append(".".join([binder.node.module or "", *path]))
        return trail

    def _enter(self, path: Path, trail: Trail) -> list[tuple[str, Path, bool]]:
        if path[0] not in self.modules:
            trail.libraries.append(".".join(path))
        inside = []
        for length in range(1, len(path) + 1):
            module = ".".join(path[:length])
            if module not in self.modules:
                break
            if length == len(path):
                trail.modules.append(module)
            else:
                inside.append((module, path[length:], False))
        return inside

    def _add_binders(self) -> None:
        tentative: dict[Variable, list[Statement]] = defaultdict(list)
        for statement in self.statements:
            node, names = statement.node, list(statement.names.binds)
            sure = seems_to_define(node.text) if isinstance(node, Unparsed) else None
            if not isinstance(node, Def) and _binds_by_name(statement):
                names.append(ANY_NAME)
            for name in names:
                unsure = statement.in_main or (sure is not None and name not in sure)
                (tentative if unsure else self.binders)[statement.module, name].append(statement)
        self._settled = set(self.binders)
        for variable, binders in tentative.items():
            self.binders.setdefault(variable, binders)

    def _add_writers(self) -> None:
        changers: dict[Variable, list[Statement]] = defaultdict(list)
        views: dict[Variable, list[Variable]] = {}
        for statement in self.statements:
            module, names = statement.module, statement.names
            for name in names.sets:
                if not any(
                    isinstance(s.node, Def) for s in self.binders.get((module, name), [])[:1]
                ):
                    self.changed_by[module, name].append(statement)
            for use in names.uses:
                for variable in self.trail(module, use).variables:
                    self.users[variable].append((statement, use))
            for use in self._changing_uses(statement):
                trail = self.trail(module, use)
                if (trail.libraries or trail.starred) and not trail.is_own:
                    continue  # a library's state is not the submission's to change
                for variable in trail.variables:
                    for changed in (variable, *views.get(variable, ())):
                        if use.late:
                            self.changed_by[changed].append(statement)
                        elif not (statement.in_main and self.is_settled(changed)):
                            changers[changed].append(statement)
            whole = _viewed(statement.node)
            for name in names.binds:
                views[module, name] = [(module, whole)] if whole else []
        for variable in {**self.binders, **changers}:
            writers = dict.fromkeys([*self.binders.get(variable, ()), *changers.get(variable, ())])
            self.writers[variable] = sorted(writers, key=lambda statement: statement.index)

    def _changing_uses(self, statement: Statement) -> list[Use]:
        uses = statement.names.uses
        changing = [use for use in uses if use.role == "change"]
        by_node = {use.node: use for use in uses}
        for use in uses:
            if use.call is None:
                continue
            is_statement = isinstance(statement.node, ast.Expr) and statement.node.value is use.call
            if is_statement and self._may_change_its_object(statement.module, use):
                changing.append(use)
            for argument in self._changed_arguments(statement.module, use, use.call):
                root = split_chain(argument)[0]
                if isinstance(root, ast.Name) and root in by_node:
                    changing.append(by_node[root])
        return changing

    def _may_change_its_object(self, module: str, use: Use) -> bool:
        if len(use.path) == 1 or _REPORTING.fullmatch(use.path[-1]):
            return False
        # `helper.demo()` calls a function of a module, which is no method.
        return all(name != use.path[-1] for _, name in self.trail(module, use).variables[-1:])

    def _changed_arguments(self, module: str, use: Use, call: ast.Call) -> list[ast.expr]:
        """What a call hands to a helper function that changes it, as in `fill(TABLE)`."""
        variables = self.trail(module, use).variables
        if not variables or any(variable in self.required for variable in variables):
            return []
        for callee in self.binders.get(variables[-1], [])[-1:]:
            if isinstance(callee.node, Function) and callee.names.changed_parameters:
                parameters = [*callee.node.args.posonlyargs, *callee.node.args.args]
                given = {p.arg: a for p, a in zip(parameters, call.args, strict=False)}
                given |= {keyword.arg or "": keyword.value for keyword in call.keywords}
                return [a for name, a in given.items() if name in callee.names.changed_parameters]
        return []


def _binds_by_name(statement: Statement) -> bool:
    paths = {use.path for use in statement.names.uses if not use.late}
    return ("exec",) in paths or (("globals",) in paths and not statement.names.binds)


def _viewed(node: ast.stmt) -> str:
    """The variable of which `part = whole[key]` or `for part in whole.values()` takes a part."""
    match node:
        case ast.Assign(value=ast.Subscript(value)) | ast.For(iter=ast.Call(value) | value):
            return "".join(dotted(value)[:1])
    return ""
