"""Which top-level statements the required names need, and whether the rest may be skipped.

A statement is needed if it writes a name that the definitions reach, or if it sets something in a
library that they use. The rest may be skipped if it cannot change any of that in another way.
What the syntax cannot show of this is left to the worker, as assumptions about values.
"""

import builtins
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from grader.core.source.syntax import Def, Function
from grader.course.manifest import Signature
from grader.loading.effects import Actions
from grader.loading.library_settings import ALWAYS_IN_USE, LibrarySettings, stores_into
from grader.loading.names import Imports, NameGraph, mentioned_names, stored_names
from grader.loading.statement import Statement
from grader.worker.program import ANSWER, Assumptions, Mention


@dataclass(frozen=True)
class Relevance:
    graph: NameGraph  # of the statements that belong to the program
    needed: set[Statement]
    may_matter: set[Statement]  # they write a needed name, or mention one
    functions: set[str]  # names that keep their function when they are reused for a value
    assumptions: Assumptions | None  # None if nothing may be skipped


class _Skipped(NamedTuple):
    actions: Actions
    in_function: bool


def find_relevance(
    statements: list[Statement], imports: Imports, required: Mapping[str, Signature]
) -> Relevance:
    graph = NameGraph(_without_main_blocks(statements, required))
    functions = _names_of_functions(graph, required)
    names, needed = _reach(graph, required, functions)
    libraries = ALWAYS_IN_USE | _libraries_used(needed)
    settings = LibrarySettings(graph, imports, libraries).find()
    settings.update(filter(_binds_unspelt_name, graph.statements))
    for statement in settings:
        names |= mentioned_names(statement.uses)
        names.update(name for name in statement.binds if name == "*" or graph.is_mentioned(name))
    names, writers = _reach(graph, names, functions)
    needed = writers | settings
    rest = [statement for statement in graph.statements if statement not in needed]
    variables = {name for name in names if not graph.is_imported_only(name)}
    touching = graph.with_callers(s for s in rest if mentioned_names(s.uses) & variables)
    assumptions = None
    if not any(statement.is_reflective for statement in needed):
        could_run = _all_that_could_run(graph, rest, settings)
        if not any(_may_change(each, names, variables, libraries) for each in could_run):
            assumptions = _assumptions(graph, could_run, variables, libraries)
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
        uses = [use for statement in statements for use in statement.effects.now.uses]
        read = {use.path[0] for use in uses if use.how != "called"}
        if not kept & read:
            # What a needed statement binds beside the name may be the same object.
            return reached.union(*(statement.binds for statement in statements)), statements
        kept -= read


def _libraries_used(statements: Iterable[Statement]) -> set[str]:
    return {use.path[0] for statement in statements for use in statement.uses if use.is_library}


def _binds_unspelt_name(statement: Statement) -> bool:
    """A star import may bind any name, and Python itself reads such names as `__all__`."""
    return any(name == "*" or name.startswith("__") for name in statement.binds)


def _all_that_could_run(
    graph: NameGraph, rest: list[Statement], settings: set[Statement]
) -> list[_Skipped]:
    """The actions of the statements in `rest` and of every function that they could call."""
    # A plain `def` calls nothing. Any other statement may call the functions that it holds.
    callers = {s for s in rest if not isinstance(s.node, Function) or s.effects.now.calls}
    if any(statement.does_work for statement in rest):
        # These may have put a function into a library.
        callers |= {setting for setting in settings if setting.effects.now.stored_attributes}
    names = mentioned_names(use for statement in callers for use in statement.uses)
    _, called = graph.reach(names)
    at_once = [_Skipped(statement.effects.now, in_function=False) for statement in rest]
    return at_once + [_Skipped(s.effects.later, in_function=True) for s in callers | called]


def _may_change(
    skipped: _Skipped, names: set[str], variables: set[str], libraries: set[str]
) -> bool:
    """Whether the syntax alone shows that it could change something that is needed."""
    actions = skipped.actions
    return (
        actions.is_reflective
        or bool(stored_names(actions) & variables)
        or stores_into(actions, libraries)
        or (skipped.in_function and bool(actions.binds & names))
    )


def _assumptions(
    graph: NameGraph, could_run: list[_Skipped], variables: set[str], libraries: set[str]
) -> Assumptions:
    """What must hold of the needed values for `could_run` not to matter."""
    mentions, stored_attributes, words = set(), set(), set()
    for actions, _ in could_run:
        stored_attributes |= actions.stored_attributes
        for use in actions.uses:
            if use.path[0] in (libraries if use.is_library else variables):
                mentions.add(Mention(use.path, use.how, use.is_library))
    if any(actions.calls for actions, _ in could_run):
        for statement in graph.statements:
            words |= statement.effects.now.words | statement.effects.later.words
    return Assumptions(sorted(mentions), sorted(stored_attributes), sorted(words))
