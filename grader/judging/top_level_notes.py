"""What a record says about the top level of an answer, and which of its code it shows."""

from collections.abc import Iterator

from grader.checking.explain import note_on, summary
from grader.core.phrase import Message
from grader.core.record import Source
from grader.core.wording.loading import Loading
from grader.loading.notes import bounded
from grader.sandbox.running_program import RunningProgram
from grader.worker.messages import Raised


def notes_on(running: RunningProgram) -> list[Message]:
    program = running.program
    skips = program.skip_notes if running.top_level.skipped else ()
    return [*program.notes, *_interventions(running), *bounded(_failures(running)), *skips]


def shown_sources(running: RunningProgram) -> list[Source]:
    """The files and cells that hold the graded code, or what may have been meant as that."""
    program = running.program
    names = {step.location.source for step in program.steps if step.is_needed}
    names.update(program.steps[index].location.source for index in running.top_level.stopped)
    places = [each.problem and each.problem.location for each in program.definitions.values()]
    names.update(place.source for place in (*places, program.other_work) if place)
    return [source for source in program.sources if source.name in names]


def _interventions(running: RunningProgram) -> Iterator[Message]:
    """Where the program is not quite what Python left."""
    loaded = running.top_level.loaded
    if loaded is None:
        return
    for name in loaded.kept_functions:
        if name in running.program.functions:
            yield Loading.FUNCTION_KEPT(name=name)
    if loaded.changed_settings and not running.top_level.keeps_settings:
        settings = ", ".join(loaded.changed_settings)[:200].replace("_", " ")
        yield Loading.SETTINGS_UNDONE(settings=settings)


def _failures(running: RunningProgram) -> Iterator[Message]:
    top_level, steps = running.top_level, running.program.steps
    lenient = top_level.loaded.lenient if top_level.loaded else []
    for index, cause in top_level.failures.items():
        step = steps[index]
        if isinstance(cause, Raised) and index in lenient:
            source, line = step.location.source, step.location.line
            yield Loading.DEFINED_LENIENTLY(source=source, line=line, error=summary(cause))
        elif step.is_needed or top_level.extent == "whole":
            yield note_on(step, cause)
    yield from (note_on(step, None) for step in steps if step.syntax_error)
