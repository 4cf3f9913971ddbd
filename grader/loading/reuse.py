"""Keeping a function whose name is later reused for a value, as in `best = best(curves)`."""

import ast
from collections.abc import Collection

from grader.loading.statements import Statement
from grader.source.parse import Unparsed
from grader.source.stubs import is_stub
from grader.source.syntax import Def, Function, assignments, dotted, imported_as

_WRAPPERS = ("partial", "vmap", "compile", "script")
_LIBRARY_VALUES = ("inf", "Inf", "infty", "nan", "pi", "e", "maxsize", "max", "min")


def keep_functions(
    statements: list[Statement], required: Collection[str], helpers: Collection[str]
) -> None:
    """Give such a value a name of its own, in the statements that store and read it."""
    late = [use for s in statements for use in s.names.uses if use.late and not use.imported]
    called = {use.path[0] for use in late if use.role == "call" and len(use.path) == 1}
    # After `config = config()`, a function that takes `config["lr"]` wants the value.
    values = {use.path[0] for use in late if use.role == "operand" or len(use.path) > 1}
    wanted = {*called, *required}
    values -= wanted
    known = _Known(required)
    aside: dict[str, str] = {}
    for statement in statements:
        node, names = statement.node, statement.names
        renamed = [use.node for use in names.uses if not use.late and use.path[0] in aside]
        for read in renamed:
            read.id = aside.get(read.id, read.id)
        assigned = {dotted(target): value for target, value in assignments(node)}
        moved = set()
        for name in names.binds:
            earlier = known.functions.get(name)
            # `EPS = config.EPS` only looks like a function, unless something calls it.
            if earlier and not (isinstance(earlier.node, Def) or name in wanted):
                earlier = None
            if isinstance(node, ast.Import | ast.ImportFrom):
                path = imported_as(node, node.names[0])[1]
                known.imports.add(name)
                is_own = ".".join(path[:-1]) in helpers
                # A library's Adam, imported for a comparison, does not replace the student's.
                written = earlier and isinstance(earlier.node, Def) and not is_stub(earlier.node)
                is_value = bool(name in required and written and not is_own)
                is_function = not is_value and (name in required or (is_own and name in called))
            else:
                is_function = isinstance(node, Def | Unparsed) or known.gives(assigned.get((name,)))
                is_value = not is_function and name not in values
            # Within one block the two are alternatives, as in `if ...: def f ... else: f = None`.
            if is_value and earlier and earlier.top is not statement.top:
                aside[name] = f"{name}__value"
                moved.add(name)
                if isinstance(node, ast.Import | ast.ImportFrom):
                    node.names[0].asname = aside[name]
                continue
            aside.pop(name, None)
            if is_function:
                known.functions[name] = statement
            elif not (earlier and earlier.top is statement.top and name in required):
                known.functions.pop(name, None)
        for store in names.stores:
            if store.id in moved:
                store.id = aside[store.id]
        if renamed or moved:
            statement.rescan()


class _Known:
    """What the names of a module hold, up to the statement at hand."""

    def __init__(self, required: Collection[str]) -> None:
        self.required = required
        self.functions: dict[str, Statement] = {}
        self.imports: set[str] = set()
        self._factories: dict[Statement, bool] = {}

    def gives(self, value: ast.expr | None) -> bool:
        """Whether an expression looks like a function, as opposed to a function's result."""
        match value:
            case ast.Lambda():
                return True
            case ast.IfExp(_, body, orelse):
                return self.gives(body) or self.gives(orelse)
            case ast.Call(callee, arguments):
                name = "".join(dotted(callee)[-1:])
                if name in self.required and len(dotted(callee)) == 1:
                    return False
                if name in _WRAPPERS or self._is_factory(name):
                    return True
                return len(arguments) == 1 and self._is_own(arguments[0])
            case ast.Name() | ast.Attribute() if path := dotted(value):
                from_library = path[0] in self.imports and path[-1] not in _LIBRARY_VALUES
                return from_library or path[0] in self.functions
        return False

    def _is_own(self, value: ast.expr) -> bool:
        if isinstance(value, ast.Name):
            return value.id in self.functions
        return isinstance(value, ast.Lambda | ast.Call) and self.gives(value)

    def _is_factory(self, name: str) -> bool:
        statement = self.functions.get(name)
        if statement is None or not isinstance(statement.node, Function):
            return False
        if statement not in self._factories:
            body = statement.node.body
            inner = {(node.name,) for node in body if isinstance(node, Def)}
            results = [node.value for node in body if isinstance(node, ast.Return) and node.value]
            self._factories[statement] = any(
                isinstance(result, ast.Lambda) or dotted(result) in inner for result in results
            )
        return self._factories[statement]
