"""Turns what went wrong in a worker into a failure that the student can act on."""

from collections.abc import Iterable

from grader.checking.failure import CheckFailed, Symptom
from grader.core.phrase import Message, Phrase, verbatim
from grader.core.record import CheckStatus, Location
from grader.core.source.parse import locate
from grader.core.wording.loading import Explaining, Loading
from grader.sandbox.running_program import RunningProgram
from grader.sandbox.watchdog import Stopped
from grader.worker.messages import Frame, Raised
from grader.worker.program import Problem, Program, Step

_ENDINGS: dict[str, tuple[CheckStatus, Phrase]] = {
    "cpu": ("timeout", Explaining.ENDLESS),
    "wall": ("timeout", Explaining.WAITING),
    "memory": ("memory", Explaining.GROWING),
}
_STATUSES: dict[str, CheckStatus] = {"todo": "todo", "forbidden": "failed"}


def from_problem(problem: Problem) -> CheckFailed:
    symptom = Symptom()
    if problem.kind == "syntax":
        symptom = Symptom(raised=str(problem.message.parameters["error"]))
    return CheckFailed(
        problem.message,
        _STATUSES.get(problem.kind, "error"),
        location=problem.location,
        symptom=symptom,
        is_forbidden=problem.kind == "forbidden",
    )


def from_stop(stop: Stopped) -> CheckFailed:
    if stop.ending not in _ENDINGS:
        return CheckFailed(stop.message, "error")
    status, advice = _ENDINGS[stop.ending]
    return CheckFailed(advice(what=stop.message), status, repeatable=stop.ending != "wall")


def from_exception(raised: Raised, running: RunningProgram, names: Iterable[str]) -> CheckFailed:
    location = innermost_line(reversed(raised.frames), running.program)
    if raised.cause == "todo" and location:
        return CheckFailed(Explaining.TO_DO(source=location.source, line=location.line), "todo")
    if raised.cause == "simulation" and running.device == "sim":
        return CheckFailed(Explaining.NOT_SIMULATED(), "skipped")
    if raised.cause == "memory":
        message = Explaining.GROWING(what=Explaining.OUT_OF_MEMORY())
        return CheckFailed(message, "memory", location=location)
    if failure := _from_failed_step(raised, running):
        return failure
    error = summary(raised)
    symptom = Symptom(raised=error, backward_passes=raised.backward_passes)
    message = Explaining.RAISED(error=error)
    if raised.kind == "SystemExit":
        message = Explaining.CALLED_EXIT()
    elif location is None:
        message = Explaining.RESULT_RAISED(error=error)
        if plainer := _without_a_line(raised, running.program, names):
            message, symptom = plainer, Symptom(backward_passes=raised.backward_passes)
    return CheckFailed(message, "error", location=location, symptom=symptom, raised=raised)


def _without_a_line(raised: Raised, program: Program, names: Iterable[str]) -> Message | None:
    """The likely cause of an exception that came from none of the student's lines."""
    if raised.kind == "TooLarge":
        return Explaining.TOO_LARGE(reason=raised.text)
    if raised.kind == "TypeError":
        problems = (program.definitions[name].signature_problem for name in sorted(names))
        return next(filter(None, problems), None)
    return None


def _from_failed_step(raised: Raised, running: RunningProgram) -> CheckFailed | None:
    """If a name is missing because its top-level statement failed, that failure is the cause."""
    steps = running.program.steps
    unexplored: dict[int, Raised | Stopped | None] = {**running.top_level.failures}
    unexplored |= {index: None for index, step in enumerate(steps) if step.syntax_error}
    cause: Raised | Stopped | None = raised
    index = None
    while isinstance(cause, Raised) and cause.missing_name and cause.cause != "library":
        binders = [other for other in unexplored if cause.missing_name in steps[other].binds]
        if not binders:
            break
        index = max(binders)
        cause = unexplored.pop(index)
    if index is None:
        return None
    message = Explaining.NEEDS_FAILED_LINE(note=note_on(steps[index], cause))
    symptom = Symptom(raised=summary(cause) if isinstance(cause, Raised) else "")
    return CheckFailed(message, "error", location=steps[index].location, symptom=symptom)


def note_on(step: Step, cause: Raised | Stopped | None) -> Message:
    """Say why a top-level statement did not run to its end."""
    source, line = step.location.source, step.location.line
    if isinstance(cause, Raised):
        return Loading.STEP_RAISED(source=source, line=line, error=summary(cause))
    if cause:
        return Loading.STEP_STOPPED(source=source, line=line, reason=cause.message)
    return Loading.STEP_SYNTAX_ERROR(
        source=source, line=line, error=verbatim(step.syntax_error or "")
    )


def summary(raised: Raised) -> str:
    # torch appends C++ frames to some messages.
    text = raised.text.partition("\nException raised from")[0].strip()
    text = text if len(text) <= 600 else text[:600] + " ..."
    return f"{raised.kind}: {text}" if text else raised.kind


def innermost_line(frames: Iterable[Frame], program: Program) -> Location | None:
    """The first of `frames` that is really a line of the student's."""
    sources = {source.name: source for source in program.sources}
    for name, number in frames:
        if name in sources and 1 <= number <= sources[name].text.count("\n") + 1:
            return locate(sources[name], number)
    return None
