"""Finds the top-level statements that are there to change a library which the graded code uses."""

import ast

from grader.core.source.syntax import Def, Path
from grader.loading.effects import Actions, BareCall, bare_call
from grader.loading.names import Imports, NameGraph
from grader.loading.statement import Statement

ALWAYS_IN_USE = {"torch", "numpy"}  # the checks pass their objects in
_KERNEL_FLAGS = ("torch", "backends")  # they choose how a result is computed, and not what it is
# The worker sets the seeds and the device before each call, whatever a demo did to them.
_SET_BY_THE_WORKER = (
    ("torch", "manual_seed"),
    ("torch", "random"),
    ("torch", "cuda"),
    ("numpy", "random"),
)


def stores_into(actions: Actions, libraries: set[str]) -> bool:
    stores = (use for use in actions.uses if use.how == "stored" and use.is_library)
    return any(use.path[0] in libraries and use.path[:2] != _KERNEL_FLAGS for use in stores)


class LibrarySettings:
    """A call with fixed arguments whose result is dropped can have no other purpose."""

    def __init__(self, graph: NameGraph, imports: Imports, libraries: set[str]) -> None:
        self._graph = graph
        self._imports = imports
        self._libraries = libraries
        self._varying = {
            name
            for name, writers in graph.writers.items()
            if not (graph.is_imported_only(name) or all(map(_is_literal, writers)))
        }

    def find(self) -> set[Statement]:
        """Within a loop, only what sets torch or NumPy counts. The rest is a part of the demo."""
        statements, with_callers = self._graph.statements, self._graph.with_callers
        looping = with_callers(
            s for s in statements if s.effects.now.loops or s.effects.later.loops
        )
        outside_loops = with_callers(filter(self._has_setting, statements))
        set_ups = with_callers(filter(self._may_pass_on_a_setting, statements))
        outside_loops.update(filter(self._has_fixed_arguments, set_ups))
        anywhere = with_callers(filter(self._has_lasting_setting, statements))
        found = (outside_loops - looping) | anywhere
        return {statement for statement in found if not isinstance(statement.node, Def)}

    def _has_setting(self, statement: Statement) -> bool:
        effects = statement.effects
        return (
            bool(self._fixed_calls(statement))
            or stores_into(effects.now, self._libraries)
            or stores_into(effects.later, self._libraries)
            or self._keeps_result_of_setting(statement)
        )

    def _has_lasting_setting(self, statement: Statement) -> bool:
        return any(
            callee[0] in ALWAYS_IN_USE and callee[:2] not in _SET_BY_THE_WORKER
            for callee in self._fixed_calls(statement)
        )

    def _may_pass_on_a_setting(self, statement: Statement) -> bool:
        """As `def set_up(dtype): torch.set_default_dtype(dtype)` does."""
        return any(self._callee(statement, call) for call in statement.effects.later.bare_calls)

    def _has_fixed_arguments(self, statement: Statement) -> bool:
        """As `set_up(torch.float64)` has."""
        calls = statement.effects.now.bare_calls
        return any(call.global_names & self._varying <= set(call.callee[:1]) for call in calls)

    def _keeps_result_of_setting(self, statement: Statement) -> bool:
        """True of an `old = np.seterr(...)` that nothing reads, and of `log = getLogger()`.

        What torch and NumPy return is a new object. Another library may hand out its own.
        """
        match statement.node:
            case ast.Assign([ast.Name(name)], ast.Call() as node):
                call = bare_call(node)
                callee = self._callee(statement, call) if self._is_fixed(call) else ()
                if callee and callee[0] in ALWAYS_IN_USE:
                    return not self._graph.is_mentioned(name)
                return bool(callee)
        return False

    def _fixed_calls(self, statement: Statement) -> list[Path]:
        calls = [*statement.effects.now.bare_calls, *statement.effects.later.bare_calls]
        callees = [self._callee(statement, call) for call in calls if self._is_fixed(call)]
        return [callee for callee in callees if callee]

    def _is_fixed(self, call: BareCall) -> bool:
        return not call.has_local_names and call.global_names.isdisjoint(self._varying)

    def _callee(self, statement: Statement, call: BareCall) -> Path:
        """Its full name if it is in one of the libraries, or else ()."""
        name = self._imports.library_name(statement.module, call.callee)
        return name if name and name[0] in self._libraries else ()


def _is_literal(statement: Statement) -> bool:
    is_assignment = isinstance(statement.node, ast.Assign | ast.AnnAssign)
    return is_assignment and not statement.does_work
