"""Puts what went wrong in a worker into words for the student."""

import re
from collections.abc import Iterable

from grader.checking.failure import CheckFailed, Symptom
from grader.core.record import CheckStatus, Location
from grader.sandbox.running_program import RunningProgram
from grader.sandbox.watchdog import Stopped
from grader.worker.messages import Raised
from grader.worker.program import Problem, Program

_ENDLESS = "Look for a loop that never ends."
_ENDINGS: dict[str, tuple[CheckStatus, str]] = {
    "cpu": ("timeout", _ENDLESS),
    "wall": ("timeout", "Look for a call that sleeps or waits."),
    "memory": ("memory", "Look for a very large tensor, or a list that keeps growing."),
}
_MISSING_NAME = re.compile(r"(?:^name|^module '[\w.]+' has no attribute) '(\w+)'")


def from_problem(problem: Problem) -> CheckFailed:
    statuses: dict[str, CheckStatus] = {"todo": "todo", "forbidden": "failed"}
    raised = f"SyntaxError: {problem.message}" if problem.kind == "syntax" else ""
    status = statuses.get(problem.kind, "error")
    return CheckFailed(
        problem.message, status, location=problem.location, symptom=Symptom(raised=raised)
    )


def from_stop(stop: Stopped) -> CheckFailed:
    status, advice = _ENDINGS.get(stop.ending, ("error", ""))
    message = f"Your code {stop}. {advice}".strip()
    return CheckFailed(message, status, repeatable=stop.ending != "wall")


def from_exception(raised: Raised, running: RunningProgram, names: Iterable[str]) -> CheckFailed:
    program = running.program
    location = _locate(raised, program)
    if raised.cause == "todo":
        where = f" ({location})" if location else ""
        return CheckFailed(f"Still to do{where}.", "todo")
    if raised.cause == "simulation" and running.device == "sim":
        return CheckFailed(
            "Skipped: the simulated device cannot run this. That is no fault of your code.",
            "skipped",
        )
    if raised.cause == "memory":
        advice = _ENDINGS["memory"][1]
        return CheckFailed(f"Your code ran out of memory. {advice}", "memory", location=location)
    if failure := _from_skipped_step(raised, running):
        return failure
    error = _summary(raised)
    message = f"Your code raised {error}"
    if raised.kind == "SystemExit":
        message = "Your code called `exit` instead of returning."
    elif location is None:
        wrong_signatures = [program.definitions[name].signature_problem for name in sorted(names)]
        message = f"Using what your code returned raised {error}"
        if raised.kind == "TypeError" and any(wrong_signatures):
            message, error = " ".join(filter(None, wrong_signatures)), ""
        elif raised.kind == "TooLarge":
            message, error = f"What your code returned is too large: {raised.text}.", ""
    symptom = Symptom(raised=error, backward_passes=raised.backward_passes)
    return CheckFailed(message, "error", location=location, symptom=symptom)


def _from_skipped_step(raised: Raised, running: RunningProgram) -> CheckFailed | None:
    """If a name is missing because its top-level statement failed, that failure is the cause."""
    steps = running.program.steps
    cause: Raised | Stopped = raised
    index = len(steps)
    while isinstance(cause, Raised) and (missing := _MISSING_NAME.search(cause.text)):
        binders = [i for i in running.failed_steps if i < index and missing[1] in steps[i].binds]
        if not binders:
            break
        index = max(binders)
        cause = running.failed_steps[index]
    if index == len(steps):
        return None
    return CheckFailed(
        f"Your code needs {steps[index].location}, which {_what_it_did(cause)}",
        "error",
        location=steps[index].location,
        symptom=Symptom(raised=_summary(cause) if isinstance(cause, Raised) else ""),
    )


def skipped_step_notes(running: RunningProgram) -> list[str]:
    return [
        f"{running.program.steps[index].location} was skipped: it {_what_it_did(cause)}"
        for index, cause in sorted(running.failed_steps.items())
    ]


def _what_it_did(cause: Raised | Stopped) -> str:
    return f"raised {_summary(cause)}" if isinstance(cause, Raised) else f"{cause}."


def _summary(raised: Raised) -> str:
    # torch appends C++ frames to some messages.
    text = raised.text.partition("\nException raised from")[0].strip()
    text = text if len(text) <= 600 else text[:600] + " ..."
    return f"{raised.kind}: {text}" if text else raised.kind


def _locate(raised: Raised, program: Program) -> Location | None:
    texts = {source.name: source.text for source in program.sources}
    for name, number in reversed(raised.frames):
        lines = texts.get(name, "").split("\n")
        if name in texts and 1 <= number <= len(lines):
            return Location(name, number, lines[number - 1].strip()[:300])
    return None
