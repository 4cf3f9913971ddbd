"""One program's way through the checks of an exercise."""

import traceback

import pytest
from msgspec.structs import replace

from grader.checking.answer_key.solution import Solution
from grader.checking.check import Check
from grader.checking.failure import CheckFailed
from grader.checking.outcome import Outcome, running
from grader.core.errors import AuthorError, GraderFault, UsageError
from grader.core.record import CheckResult, Location
from grader.worker.program import Program

_UNEXPECTED_FORM = (
    "What your code returned does not have the form that the task describes. "
    "Compare its type, length and shape with the task."
)


class Attempt:
    def __init__(
        self, solution: Solution, program: Program, *, gated: bool = True, trusted: bool = False
    ) -> None:
        """Without `gated`, a check runs whatever became of its prerequisites."""
        self.solution = solution
        self.program = program
        self.running = solution.start(program, trusted=trusted)
        self.outcomes: dict[str, Outcome] = {}
        self.fault: GraderFault | UsageError | None = None
        self._gated = gated
        self._has_seen_hidden = False

    def begin(self, check: Check) -> None:
        self.outcomes[check.id] = Outcome(check)
        running.set(self.outcomes[check.id])
        # Code that has seen hidden inputs could repeat them in the feedback of a public check.
        if self._has_seen_hidden and not check.hidden:
            self.running.unload()
        self._has_seen_hidden = check.hidden

    def require_prerequisites(self, check: Check) -> None:
        for earlier in self.outcomes.values() if self._gated and check.needs else ():
            failure = earlier.failure
            if earlier.check.name in check.needs and failure and failure.status != "skipped":
                self.outcomes[check.id].touched = set(earlier.touched)
                if failure.status in ("todo", "blocked"):
                    raise CheckFailed(failure.message, failure.status)
                raise CheckFailed(f'Runs once "{earlier.check.title}" passes.', "blocked")

    def end(self, check: Check, error: BaseException | None) -> Outcome:
        """Note how a check ended. Whatever is not the student's doing goes to `fault`."""
        outcome = self.outcomes.setdefault(check.id, Outcome(check))
        if error is None:
            if not outcome.touched:
                self.fault = AuthorError(f"{check.place}: `{check.id}` never calls the student.")
            return outcome
        files = (check.exercise.public_checks.name, check.exercise.hidden_checks.name)
        lines = tuple(
            line
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_code.co_filename.endswith(files)
        )
        place = f"{check.item.path}, line {lines[0]}" if lines else check.place
        failure = _as_failure(error)
        failure.symptom = replace(failure.symptom, place=lines, reused_graph=outcome.reused_graph)
        outcome.failure = failure.with_traceback(None)
        if isinstance(error, UsageError):
            self.fault = error
        elif isinstance(error, GraderFault):
            self.fault = type(error)(f"{place}: {error}")
        elif not outcome.touched and failure.status in ("failed", "error"):
            self.fault = AuthorError(f"{place}: {_describe(error)}")
        if failure.message is _UNEXPECTED_FORM:
            failure.add_note(f"{place}: {_describe(error)}")
        return outcome

    def location_of(self, name: str | None) -> Location | None:
        return self.program.definitions[name].location if name else None

    def result(self, outcome: Outcome) -> CheckResult:
        return outcome.result(self.location_of(outcome.subject))


def _as_failure(error: BaseException) -> CheckFailed:
    if isinstance(error, CheckFailed):
        return error
    if isinstance(error, pytest.skip.Exception):
        return CheckFailed(f"Skipped: {error.msg}", "skipped")
    if isinstance(error, AssertionError | pytest.fail.Exception):
        return CheckFailed(str(error).partition("\nassert ")[0][:1000] or "An assertion failed.")
    # The check may have tripped over an odd reply. It is the author's fault only if the same
    # happens with the reference, which is tried for every check that fails.
    return CheckFailed(_UNEXPECTED_FORM)


def _describe(error: BaseException) -> str:
    if isinstance(error, pytest.FixtureLookupError):
        return f"there is no fixture `{error.argname}`"
    return f"{type(error).__name__}: {error}"
