"""Decides which required name answers for a forbidden call that the worker saw."""

from collections.abc import Collection, Iterable

from grader.checking.explain import innermost_line
from grader.core.record import Location
from grader.core.wording.loading import Loading
from grader.course.exercise import Exercise
from grader.sandbox.running_program import RunningProgram
from grader.worker.messages import ForbiddenCall
from grader.worker.program import Problem, Program


def find_forbidden(
    seen: Iterable[ForbiddenCall],
    names: Collection[str],
    running: RunningProgram,
    exercise: Exercise,
) -> Problem | None:
    """The first breach of a rule by one of `names`, which a check has just called."""
    program = running.program
    rules = dict(enumerate(exercise.manifest.forbidden))
    as_defined = running.top_level.loaded.forbidden if running.top_level.loaded else {}
    calls = [(call, names) for call in seen]
    calls += [(call, [name]) for name in names for call in as_defined.get(name, ())]
    for call, suspects in calls:
        if call.rule not in rules:
            continue
        rule = rules[call.rule]
        name = _who_answers(call, suspects, rule.functions or program.definitions.keys(), program)
        if name is None or name not in names:
            continue
        location = innermost_line(call.frames, program) or _last_binding(name, program)
        if location:
            message = Loading.FORBIDDEN(name=name, used=call.used, reason=rule.reason)
            return Problem("forbidden", message, location)
    return None


def _who_answers(
    call: ForbiddenCall, suspects: Collection[str], bound: Collection[str], program: Program
) -> str | None:
    """The innermost running definition that the rule binds.

    If none of them is running, the call came from something that one of `suspects` returned.
    """
    running = [
        name
        for source, line in call.frames
        for name, definition in program.definitions.items()
        if definition.span and definition.span.holds(source, line)
    ]
    if not running:
        running = [name for name in reversed(program.definitions) if name in suspects][:1]
    return next((name for name in running if name in bound), None)


def _last_binding(name: str, program: Program) -> Location | None:
    binders = [step for step in program.steps if name in step.binds and step.kind != "own result"]
    return binders[-1].location if binders else program.definitions[name].location
