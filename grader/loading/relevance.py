"""Which top-level statements the required names need, and whether the rest may be skipped.

A statement is needed if it writes a name that the definitions reach, or if it sets something in a
library that they use. The rest may be skipped if it cannot change any of that in another way.
What the syntax cannot show of this is left to the worker, as assumptions about values.
"""

import ast
import builtins
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from grader.course.manifest import Signature
from grader.loading.effects import Actions
from grader.loading.names import Imports, NameGraph, mentioned_names, stored_names
from grader.loading.statement import Statement
from grader.source.syntax import Def, Function
from grader.worker.program import ANSWER, Assumptions, Mention

_ALWAYS_IN_USE = {"torch", "numpy"}  # the checks pass their objects in
_KERNEL_FLAGS = ("torch", "backends")  # they choose how a result is computed, and not what it is


@dataclass(frozen=True)
class Relevance:
    graph: NameGraph  # of the statements that belong to the program
    needed: set[Statement]
    may_matter: set[Statement]  # they write a needed name, or mention one
    functions: set[str]  # names that keep their function when they are reused for a value
    assumptions: Assumptions | None  # None if nothing may be skipped


def find_relevance(
    statements: list[Statement], imports: Imports, required: Mapping[str, Signature]
) -> Relevance:
    graph = NameGraph(_without_main_blocks(statements, required))
    functions = _names_of_functions(graph, required)
    names, needed = _reach(graph, required, functions)
    libraries = _ALWAYS_IN_USE | _libraries_used(needed)
    settings = _library_settings(graph, imports, libraries)
    for statement in settings:
        names |= mentioned_names(statement.uses) | statement.binds
    names, writers = _reach(graph, names, functions)
    needed = writers | settings
    rest = [statement for statement in graph.statements if statement not in needed]
    variables = {name for name in names if not _is_imported_only(graph, name)}
    touching = graph.with_callers(s for s in rest if mentioned_names(s.uses) & variables)
    assumptions = None
    if not any(s.effects.now.is_reflective or s.effects.later.is_reflective for s in needed):
        actions = _all_that_could_run(graph, rest, settings)
        assumptions = _assumptions(actions, names, variables, libraries)
    return Relevance(graph, needed, writers | touching, functions, assumptions)


def _without_main_blocks(statements: list[Statement], required: Collection[str]) -> list[Statement]:
    """Leave out `if __name__ == "__main__":`, unless only that block binds a needed name.

    Even then it may not replace or store into what is bound outside it.
    """
    outside = [statement for statement in statements if not statement.in_main]
    block = [s for s in statements if s.in_main and s.module == ANSWER]
    if not block:
        return outside
    reached, _ = NameGraph(outside).reach(required)
    settled = reached & {name for statement in outside for name in statement.binds}
    wanted = reached - settled - set(dir(builtins))
    graph = NameGraph(outside + block)
    setters = graph.with_callers(s for s in graph.statements if s.effects.later.binds & wanted)
    if not any(statement.binds & wanted or statement in setters for statement in block):
        return outside
    kept = set(outside)
    for statement in block:
        written = statement.binds | stored_names(statement.effects.now)
        if statement.is_import or written & wanted or not written & settled:
            kept.add(statement)
    return [statement for statement in statements if statement in kept]


def _names_of_functions(graph: NameGraph, required: Mapping[str, Signature]) -> set[str]:
    """The required functions and classes, and the helpers that functions only ever call."""
    defined = {s.node.name for s in graph.statements if isinstance(s.node, Def)}
    later = [use for statement in graph.statements for use in statement.effects.later.uses]
    called = {use.path[0] for use in later if use.how == "called" and len(use.path) == 1}
    otherwise = {use.path[0] for use in later if use.how != "called" or len(use.path) > 1}
    variables = {name for name, signature in required.items() if signature.is_variable}
    helpers = (defined & called) - otherwise
    return (helpers | set(required)) - variables


def _reach(
    graph: NameGraph, names: Iterable[str], functions: set[str]
) -> tuple[set[str], set[Statement]]:
    """Like `graph.reach`, but `best = best(curves)` counts only if its value is read."""

    def writers_of(name: str) -> list[Statement]:
        writers = graph.writers.get(name, [])
        if name in kept:
            return [writer for writer in writers if writer.own_result != name]
        return writers

    kept = set(functions)
    while True:
        reached, statements = graph.reach(names, writers_of)
        read = {
            use.path[0] for s in statements for use in s.effects.now.uses if use.how != "called"
        }
        if not kept & read:
            # What a needed statement binds beside the name may be the same object.
            return reached.union(*(statement.binds for statement in statements)), statements
        kept -= read


def _libraries_used(statements: Iterable[Statement]) -> set[str]:
    return {use.path[0] for statement in statements for use in statement.uses if use.is_library}


def _library_settings(graph: NameGraph, imports: Imports, libraries: set[str]) -> set[Statement]:
    """The statements that are there to change one of `libraries`, or that import with a star.

    A call with fixed arguments whose result is dropped can have no other purpose. One inside a
    training loop is taken for a part of the demo.
    """
    constants = {name for name, writers in graph.writers.items() if all(map(_is_literal, writers))}

    def has_setting(statement: Statement, actions: Actions) -> bool:
        for callee, *others in actions.bare_calls:
            names = {path[0] for path in others} - constants
            is_fixed = all(
                name not in graph.writers or _is_imported_only(graph, name) for name in names
            )
            if is_fixed and libraries.intersection(
                imports.library_name(statement.module, callee)[:1]
            ):
                return True
        return _stores_into(actions, libraries)

    holders = []
    for statement in graph.statements:
        effects = statement.effects
        if has_setting(statement, effects.now) or has_setting(statement, effects.later):
            holders.append(statement)
    loops = (s for s in graph.statements if s.effects.now.loops or s.effects.later.loops)
    found = graph.with_callers(holders) - graph.with_callers(loops)
    settings = {statement for statement in found if not isinstance(statement.node, Def)}
    return settings | {statement for statement in graph.statements if "*" in statement.binds}


def _is_literal(statement: Statement) -> bool:
    is_assignment = isinstance(statement.node, ast.Assign | ast.AnnAssign)
    return is_assignment and not statement.does_work


def _is_imported_only(graph: NameGraph, name: str) -> bool:
    writers = graph.writers.get(name, [])
    binders = [writer for writer in writers if name in writer.binds]
    return bool(binders) and all(binder.is_import for binder in binders)


def _stores_into(actions: Actions, libraries: set[str]) -> bool:
    stores = (use for use in actions.uses if use.how == "stored" and use.is_library)
    return any(use.path[0] in libraries and use.path[:2] != _KERNEL_FLAGS for use in stores)


def _all_that_could_run(
    graph: NameGraph, rest: list[Statement], settings: set[Statement]
) -> list[tuple[Actions, bool]]:
    """The actions of the statements in `rest` and of every function that they could call.

    Each comes with whether it lies in a function.
    """
    # A plain `def` calls nothing. Any other statement may call the functions that it holds.
    callers = {s for s in rest if not isinstance(s.node, Function) or s.effects.now.calls}
    if any(statement.does_work for statement in rest):
        # These may have put a function into a library.
        callers |= {setting for setting in settings if setting.effects.now.stored_attributes}
    names = mentioned_names(use for statement in callers for use in statement.uses)
    _, called = graph.reach(names)
    return [
        *((statement.effects.now, False) for statement in rest),
        *((statement.effects.later, True) for statement in callers | called),
    ]


def _assumptions(
    could_run: list[tuple[Actions, bool]], names: set[str], variables: set[str], libraries: set[str]
) -> Assumptions | None:
    """What must hold of the needed values for `could_run` not to matter. None if it may."""
    mentions = set()
    for actions, in_function in could_run:
        if actions.is_reflective or stored_names(actions) & variables:
            return None
        if _stores_into(actions, libraries) or (in_function and actions.binds & names):
            return None
        for use in actions.uses:
            if use.path[0] in (libraries if use.is_library else variables):
                mentions.add(Mention(use.path, use.how, use.is_library))
    return Assumptions(
        mentions=sorted(mentions),
        stored_attributes=sorted({name for a, _ in could_run for name in a.stored_attributes}),
        words=sorted({word for actions, _ in could_run for word in actions.words}),
    )
