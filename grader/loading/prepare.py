"""From an answer to the program that a worker loads."""

import warnings
from collections.abc import Mapping
from functools import partial

from grader.core.submission import Answer
from grader.course.exercise import Exercise
from grader.loading import notes
from grader.loading.compiling import (
    BadStatement,
    asks_for_late_annotations,
    compile_leniently,
    compile_statement,
)
from grader.loading.definitions import Definitions, SyntaxErrors, span_of
from grader.loading.modules import Modules
from grader.loading.names import Imports
from grader.loading.other_work import find_other_work
from grader.loading.relevance import Relevance, find_relevance
from grader.loading.statement import Statement
from grader.loading.work_folder import work_folder
from grader.worker.call_marks import mark_calls
from grader.worker.program import ANSWER, Program, Step, StepKind


def prepare(answer: Answer, exercise: Exercise, edited: Mapping[str, str] | None = None) -> Program:
    """Work out what to run, without running any of it. Raises Unreadable.

    `edited` has texts that stand in for files or cells, by the name of their Source.
    """
    with warnings.catch_warnings(action="ignore"):
        return _prepare(answer, exercise, edited or {})


def _prepare(answer: Answer, exercise: Exercise, edited: Mapping[str, str]) -> Program:
    modules = Modules(answer, exercise.signatures, edited)
    imports = Imports(modules)
    for statement in modules.statements:
        imports.resolve(statement)
    relevance = find_relevance(modules.statements, imports, exercise.signatures)
    statements = relevance.graph.statements
    spare = [statement for statement in modules.statements if statement not in relevance.needed]
    left_out = set(modules.statements) - set(statements)

    # The source is read first, since compiling rewrites it.
    found = Definitions(modules, relevance.graph, exercise.signatures)
    definitions = {name: found.describe(name) for name in exercise.signatures}
    other_work = find_other_work(spare, definitions, exercise)
    functions = {name: found.has_own_code(name) for name in sorted(relevance.functions)}
    steps, errors = _compile(relevance, imports, bool(exercise.manifest.forbidden))
    definitions = {name: found.with_errors(name, definitions[name], errors) for name in definitions}

    files, homes = work_folder(modules)
    sources = {statement.source.name: statement.source for statement in modules.statements}
    for source in modules.by_name[ANSWER].parsed.prose:
        if other_work and other_work.source == source.name:
            sources[source.name] = source
    return Program(
        answer=answer.path,
        modules=homes,
        answer_aliases=tuple(sorted(modules.by_name.keys() - homes.keys())),
        steps=tuple(steps),
        assumptions=relevance.assumptions,
        functions=functions,
        definitions=definitions,
        sources=tuple(sources.values()),
        files=files,
        notes=(
            *notes.bounded([*answer.notes, *modules.notes]),
            *notes.magic_notes(modules),
            *notes.skip_notes(modules.statements, left_out),
        ),
        skip_notes=tuple(notes.skip_notes(statements, set(spare))),
        other_work=other_work,
    )


def _compile(
    relevance: Relevance, imports: Imports, has_rules: bool
) -> tuple[list[Step], SyntaxErrors]:
    statements = relevance.graph.statements
    late_annotations = {s.module for s in statements if asks_for_late_annotations(s)}
    steps = []
    errors: SyntaxErrors = {}
    for statement in statements:
        kind = _kind_of(statement, imports)
        if has_rules:
            mark_calls(statement.node, partial(imports.library_name, statement.module))
        location, code, lenient_code, error = statement.location, b"", b"", None
        try:
            code = compile_statement(statement, statement.module in late_annotations)
            lenient_code = compile_leniently(statement)
        except BadStatement as bad:
            location, error = errors[statement] = bad.location, bad.message
        step = Step(
            module=statement.module,
            code=code,
            lenient_code=lenient_code,
            location=location,
            span=span_of(statement, statement.node),
            binds=frozenset(statement.binds),
            libraries=frozenset(path[0] for _, path in statement.effects.imports),
            kind=kind,
            is_needed=statement in relevance.needed,
            may_matter=statement in relevance.may_matter,
            syntax_error=error,
        )
        steps.append(step)
    return steps, errors


def _kind_of(statement: Statement, imports: Imports) -> StepKind:
    imported = dict(statement.effects.imports)
    if statement.is_definition:
        return "definition"
    if statement.is_import and any(map(imports.is_own, imported.values())):
        return "helper import"
    # Also within `try`.
    if statement.binds and statement.binds <= imported.keys() and not statement.effects.now.loops:
        return "assignment" if any(map(imports.is_own, imported.values())) else "library import"
    if statement.own_result:
        return "own result"
    return "work" if statement.does_work else "assignment"
