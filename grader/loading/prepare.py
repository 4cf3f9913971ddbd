"""From a submission to the program that a worker loads."""

import ast
import warnings

from grader.core.submission import Submission
from grader.course.exercise import Exercise
from grader.loading.analysis.choose import choose_answer
from grader.loading.analysis.definitions import compare_signature, find_unwritten
from grader.loading.analysis.forbidden import find_forbidden
from grader.loading.analysis.graph import Graph
from grader.loading.analysis.locations import Locator
from grader.loading.analysis.notes import bounded, skip_notes
from grader.loading.analysis.slicing import Slice, spare_defaults
from grader.loading.analysis.steps import Compiled, compile_steps
from grader.loading.analysis.workspace import workspace
from grader.loading.modules import ANSWER, Modules
from grader.loading.statements import Statement
from grader.source.parse import Unparsed
from grader.source.syntax import Def
from grader.worker.program import Definition, Problem, Program


def prepare(submission: Submission, exercise: Exercise) -> Program:
    """Work out what to run, without running any of it. Raises Unreadable."""
    with warnings.catch_warnings(action="ignore"):
        modules, graph, choice_notes = choose_answer(submission, exercise)
        locate = Locator()
        spare = spare_defaults(graph, exercise.signatures)
        slices = {name: Slice(graph, name, spare) for name in exercise.signatures}
        used = {name: list(found.statements) for name, found in slices.items()}
        # Before compiling, which rewrites the trees.
        problems = {
            name: find_unwritten(graph, name, locate)
            or find_forbidden(graph, name, exercise.manifest.forbidden, spare, locate)
            for name in slices
        }
        mismatches = {
            name: compare_signature(found[0].node, exercise.signatures[name]) if found else ""
            for name, found in graph.graded.items()
        }
        for found in slices.values():
            found.widen()
        needed = {statement: None for found in slices.values() for statement in found.statements}
        kept = {statement for found in slices.values() for statement in found.with_defaults}
        compiled = compile_steps(
            needed,
            {statement for found in slices.values() for statement in found.hoisted},
            {default for statement in spare.keys() - kept for default in spare[statement]},
            exercise.signatures,
            locate,
        )

    definitions = {}
    for name, found in slices.items():
        own = graph.graded[name]
        calls = [other for other, theirs in graph.graded.items() if _overlap(theirs, used[name])]
        definitions[name] = Definition(
            locate(own[0].source, own[0].node.lineno) if own else None,
            _find_syntax_error(name, used[name], compiled, locate) or problems[name],
            mismatches[name],
            frozenset(other for other in calls if graph.graded[other] != own),
            frozenset(compiled.step_of[s] for s in found.statements if s in compiled.step_of),
        )
    shown = [*needed, *(s for name in slices for s in _mentioned(graph, problems[name]))]
    sources = {s.source.name: s.source for s in sorted(shown, key=lambda s: s.index)}
    files, homes = workspace(modules)
    return Program(
        answer=modules.answer,
        module=ANSWER,
        modules=homes,
        steps=tuple(compiled.steps),
        definitions=definitions,
        sources=tuple(sources.values()),
        files=files,
        imports=_libraries(list(compiled.step_of), modules),
        notes=(
            *bounded([*submission.notes, *modules.notes]),
            *choice_notes,
            *skip_notes(modules, needed, compiled.errors),
        ),
    )


def _overlap(definitions: list[Statement], used: list[Statement]) -> bool:
    return not set(definitions).isdisjoint(used)


def _mentioned(graph: Graph, problem: Problem | None) -> list[Statement]:
    """A misspelt definition is not run, but the report shows its source."""
    name = problem.location.source if problem and problem.location else None
    return [statement for statement in graph.statements if statement.source.name == name][:1]


def _find_syntax_error(
    name: str, used: list[Statement], compiled: Compiled, locate: Locator
) -> Problem | None:
    """Only a broken definition rules a name out. A value, say from `await`, may go unread."""
    for statement in used:
        if statement in compiled.errors and isinstance(statement.node, Def | Unparsed):
            line, message = compiled.errors[statement]
            location = locate(statement.source, line)
            where = "is defined in" if name in statement.names.binds else "needs"
            text = f"`{name}` {where} code that Python cannot compile. {location}: {message}"
            return Problem("syntax", text, location)
    return None


def _libraries(statements: list[Statement], modules: Modules) -> frozenset[str]:
    found = set()
    for node in (node for statement in statements for node in statement.names.imports):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif node.module and not node.level:
            found.add(node.module)
    return frozenset(found - modules.by_name.keys())
