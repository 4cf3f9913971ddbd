"""Telling the student what was not run, and why."""

import ast
from collections import defaultdict
from collections.abc import Container, Iterable

from grader.loading.modules import Modules
from grader.loading.statements import Statement, blocks
from grader.source.libraries import is_installed
from grader.source.parse import Unparsed
from grader.source.syntax import Def

_MAX_NOTES = 8  # of one kind
_MAX_RANGES = 8  # in one note

Ranges = dict[str, list[list[int]]]  # first and last lines, by the name of a Source


def bounded(notes: Iterable[str], rest: str = "notes like these are not shown") -> list[str]:
    unique = list(dict.fromkeys(notes))
    if len(unique) <= _MAX_NOTES + 1:
        return unique
    return [*unique[:_MAX_NOTES], f"{len(unique) - _MAX_NOTES} more {rest}."]


def skip_notes(
    modules: Modules, needed: Container[Statement], errors: dict[Statement, tuple[int, str]]
) -> list[str]:
    broken, missing = [], []
    skipped: Ranges = defaultdict(list)
    is_open = False  # nothing was run since the last range
    for statement in modules.statements:
        node, name = statement.node, statement.source.name
        if isinstance(node, Unparsed):
            broken.append(f"{name} was skipped: {node.message} (line {node.lineno}).")
        elif statement in errors:
            line, message = errors[statement]
            broken.append(f"{name}, line {line} was skipped: {message}.")
        elif statement in needed:
            is_open = False
        elif statement.is_import:
            library = imported_library(node, modules)
            if library and not is_installed(library):
                missing.append(
                    f"{name}, line {node.lineno} was skipped: `{library}` is not installed."
                )
        elif _does_work(statement):
            start = next((s for s in statement.ancestors if s not in needed), statement).node
            if is_open and skipped[name]:
                skipped[name][-1][1] = node.end_lineno or node.lineno
            else:
                skipped[name].append([start.lineno, node.end_lineno or node.lineno])
            is_open = True
        elif isinstance(node, Def):
            is_open = False
    magics: Ranges = defaultdict(list)
    for source, line in modules.magics:
        if (ranges := magics[source.name]) and ranges[-1][1] == line - 1:
            ranges[-1][1] = line
        else:
            ranges.append([line, line])
    return [
        *bounded(broken, "syntax errors were skipped"),
        *bounded(missing, "imports that are not installed were skipped"),
        *_range_notes(magics, "magics and shell commands are never run"),
        *_range_notes(skipped, "not needed by the graded code"),
    ]


def imported_library(node: ast.stmt, modules: Modules) -> str | None:
    """The library that a single import takes from, or None for a helper module."""
    match node:
        case ast.Import([ast.alias(name)]) | ast.ImportFrom(str(name), level=0):
            return None if name in modules.by_name else name
    return None


def _does_work(statement: Statement) -> bool:
    """Leaving out a definition, a constant or a docstring is not worth a note."""
    node = statement.node
    if isinstance(node, Def) or (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    ):
        return False
    if isinstance(node, ast.Assign | ast.AnnAssign):
        return statement.names.has_call or not statement.names.binds
    if blocks(node):
        return isinstance(node, ast.For | ast.While)
    return not isinstance(node, ast.Pass)


def _range_notes(ranges: Ranges, reason: str) -> list[str]:
    notes = []
    for name, found in ranges.items():
        spans = [str(first) if first >= last else f"{first}-{last}" for first, last in found]
        shown = ", ".join(spans[:_MAX_RANGES])
        if len(spans) > _MAX_RANGES:
            shown += f" and others up to {found[-1][1]}"
        lines = f"line {shown} was" if shown.isdigit() else f"lines {shown} were"
        notes.append(f"{name}, {lines} skipped: {reason}.")
    return bounded(notes, f"cells or files had lines skipped: {reason}")
