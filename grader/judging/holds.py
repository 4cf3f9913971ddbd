"""Finds what keeps a score from being a grade: a guess in it, or the grading machine."""

import re
import shutil
import tempfile
from collections.abc import Iterator

from grader.checking.attempt import Attempt
from grader.checking.explain import innermost_line, summary
from grader.checking.outcome import WRONG
from grader.core.phrase import Message
from grader.core.record import Hold, Location
from grader.core.source.libraries import is_library
from grader.core.wording.loading import Holding
from grader.sandbox.watchdog import Stopped
from grader.worker.messages import Raised
from grader.worker.program import Program, Step

_FULL_DISK_BYTES = 16 << 20  # with less to spare, any failure may be a write that did not fit


def holds_of(attempt: Attempt) -> list[Hold]:
    """The first hold of each cause and subject."""
    holds: dict[tuple[str, str], Hold] = {}
    for hold in _holds(attempt):
        holds.setdefault((hold.cause, hold.subject), hold)
    return list(holds.values())


def machine_fault(attempt: Attempt) -> Message | None:
    """Why the score says more about the machine than about the answer, if it does."""
    failures = [o.failure for o in attempt.outcomes.values() if o.failure and o.status in WRONG]
    if not failures:
        return None
    limits = attempt.solution.exercise.manifest.limits
    at_top_level = [cause for _, cause in _failed_steps_that_matter(attempt)]
    causes = [*at_top_level, *(failure.raised for failure in failures)]
    folder = tempfile.gettempdir()
    free = shutil.disk_usage(folder).free
    says_so = any(isinstance(cause, Raised) and cause.cause == "disk full" for cause in causes)
    if free < _FULL_DISK_BYTES or (says_so and free < limits.disk_mb << 20):
        return Holding.DISK_FULL(folder=folder)
    has_waited = any(isinstance(cause, Stopped) and cause.ending == "wall" for cause in causes)
    if has_waited or not all(failure.repeatable for failure in failures):
        return Holding.WAITED(seconds=limits.wall_seconds)
    return None


def _holds(attempt: Attempt) -> Iterator[Hold]:
    outcomes = attempt.outcomes.values()
    program = attempt.program
    if any(outcome.status in WRONG for outcome in outcomes):
        for step, cause in _failed_steps_that_matter(attempt):
            if "*" not in step.binds or _misses_a_name(attempt):
                yield from _holds_on_step(step, cause)
    for outcome in outcomes:
        raised = outcome.failure and outcome.failure.raised
        if raised:
            location = innermost_line(reversed(raised.frames), program)
            yield from _holds_on_exception(raised, location, outcome.check.hidden)
        if outcome.failure and outcome.status == "error" and not outcome.check.hidden:
            yield from _holds_on_caught_imports(outcome.failure.location, program)
    place = program.other_work
    if place and any(outcome.failure for outcome in outcomes):
        name = next(name for name, each in program.definitions.items() if each.problem)
        message = Holding.OTHER_NAMES(name=name, source=place.source, line=place.line)
        yield Hold("other-names", "", message, place)


def _failed_steps_that_matter(attempt: Attempt) -> Iterator[tuple[Step, Raised | Stopped]]:
    top_level = attempt.running.top_level
    for index, cause in top_level.failures.items():
        step = attempt.program.steps[index]
        is_stopped = isinstance(cause, Stopped)
        if step.may_matter or (is_stopped and top_level.every_step_may_matter):
            yield step, cause


def _misses_a_name(attempt: Attempt) -> bool:
    """Only then can a star import that failed have cost anything."""
    causes = [cause for _, cause in _failed_steps_that_matter(attempt)]
    if any(isinstance(cause, Raised) and cause.kind == "NameError" for cause in causes):
        return True
    return any(outcome.status == "error" for outcome in attempt.outcomes.values())


def _holds_on_step(step: Step, cause: Raised | Stopped) -> Iterator[Hold]:
    place = step.location
    if isinstance(cause, Raised):
        yield from _holds_on_exception(cause, place, is_hidden=False)
    else:
        message = Holding.STOPPED(source=place.source, line=place.line, reason=cause.message)
        yield Hold("stopped", "", message, place)


def _holds_on_caught_imports(error: Location | None, program: Program) -> Iterator[Hold]:
    """`try: import einops` hides that a library is missing, until a line uses it and raises."""
    if error is None:
        return
    names = set(re.findall(r"\w+", error.text))
    for step in program.steps:
        if step.kind == "definition" or not step.is_needed:
            continue
        if step.binds & names or step.span.holds(error.source, error.line):
            for library in sorted(step.libraries - program.modules.keys()):
                if library and not is_library(library):
                    yield Hold("library", library, Holding.LIBRARY(library=library), step.location)


def _holds_on_exception(raised: Raised, place: Location | None, is_hidden: bool) -> Iterator[Hold]:
    """Students see a hold, so none repeats what code said or did after it saw a hidden input."""
    if raised.cause not in ("library", "refused"):
        return
    library = raised.missing_name.partition(".")[0][:80]
    if raised.cause == "library" and is_library(library):
        return  # a slip such as `import torch.nn.Functional`, which no installation mends
    if is_hidden:
        yield Hold("sandbox", "", Holding.IN_HIDDEN_CHECK())
    elif raised.cause == "library":
        yield Hold("library", library, Holding.LIBRARY(library=library), place)
    else:
        yield Hold("sandbox", "", Holding.SANDBOX(error=summary(raised)), place)
