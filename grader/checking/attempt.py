"""One program's way through the checks of an exercise."""

import contextlib
import dataclasses
import traceback
import unittest
from collections.abc import Iterator

import pytest
from msgspec.structs import replace

from grader.checking import call_log
from grader.checking.answer_key.solution import Solution
from grader.checking.assertions import failure_of
from grader.checking.call_log import CallLog
from grader.checking.check import Check
from grader.checking.exceptions import CodeRaised
from grader.checking.failure import CheckFailed, Symptom
from grader.checking.inputs import Inputs, derive_seed
from grader.checking.outcome import Outcome
from grader.checking.random_state import RandomStates, reset_generators
from grader.checking.sides import ReferenceSide, StudentSide
from grader.core.errors import AuthorError, GraderFault, UsageError
from grader.core.phrase import NO_MESSAGE, Message
from grader.core.record import CheckResult, Location
from grader.core.wording.checking import Author, Checking
from grader.sandbox.running_program import RunningProgram
from grader.worker.program import Extent, Program


class Attempt:
    """Turns each check that the plugin runs into a finished outcome.

    Without `gated`, a check runs whatever became of its prerequisites. With `running`, the program
    is the one in that worker.
    """

    def __init__(
        self,
        solution: Solution,
        program: Program,
        *,
        gated: bool = True,
        trusted: bool = False,
        running: RunningProgram | None = None,
    ) -> None:
        self.solution = solution
        self.program = program
        self.running = running or solution.start(program, trusted=trusted)
        self.outcomes: dict[str, Outcome] = {}
        self.fault: GraderFault | UsageError | None = None
        self.log = CallLog("")  # of the check or fixture that is running
        self.shares_state = False  # the running check does, with the code
        self.random_states = RandomStates()
        self.student = StudentSide(self)
        self.reference = ReferenceSide(self)
        self._fixture_logs: dict[str, CallLog] = {}
        self._gated = gated
        self._has_seen_hidden = False

    def again(self, extent: Extent, keeps_settings: bool) -> "Attempt":
        """A fresh attempt by the same program, loaded in another way."""
        attempt = Attempt(self.solution, self.program, gated=self._gated)
        attempt.running.top_level.change(extent, keeps_settings)
        return attempt

    def prepare_for(self, check: Check) -> None:
        # Code that has seen hidden inputs could repeat them in the feedback of a public check.
        if self._has_seen_hidden and not check.hidden:
            self.running.unload()
        self._has_seen_hidden = check.hidden

    @property
    def has_stale_fixtures(self) -> bool:
        """Whether a fixture of wider scope holds objects of a worker that has ended since."""
        working = [log for log in self._fixture_logs.values() if not log.fatal]
        return self.student.has_lost_its_worker and any(log.has_objects for log in working)

    def begin(self, check: Check) -> None:
        self._use(CallLog(check.id))
        self._reset_generators()
        self.shares_state = check.shares_state
        if check.shares_state:
            self.log.at_end.append(self.random_states.watch())
        for name in check.item.fixturenames:
            if name in self._fixture_logs:
                self.log.add(self._fixture_logs[name])

    @contextlib.contextmanager
    def in_fixture(self, name: str, id: str) -> Iterator[None]:
        """Gives a fixture of wider scope the same inputs, whichever check first asks for it."""
        of_check, own = self.log, CallLog(id)
        self._fixture_logs[name] = own
        self._use(own)
        self._reset_generators()
        try:
            yield
        finally:
            of_check.add(own)
            self._use(of_check)
            self._reset_generators()

    def end_fixture(self, name: str) -> None:
        if log := self._fixture_logs.pop(name, None):
            log.end()

    def _reset_generators(self) -> None:
        reset_generators(derive_seed(self.solution.seed, "judge", self.log.id))

    def _use(self, log: CallLog) -> None:
        self.log = log
        call_log.running.set(log)

    @property
    def rng(self) -> Inputs:
        if self.log.rng is None:
            solution = self.solution
            self.log.rng = Inputs(derive_seed(solution.seed, solution.exercise.id, self.log.id))
        return self.log.rng

    def require_prerequisites(self, check: Check) -> None:
        if not (self._gated and check.needs):
            return
        for earlier in self.outcomes.values():
            failure = earlier.failure
            if earlier.check.name in check.needs and failure and failure.status != "skipped":
                self.log.touched = set(earlier.touched)
                if failure.status in ("todo", "blocked"):
                    raise CheckFailed(failure.message, failure.status)
                raise CheckFailed(Checking.NEEDS_EARLIER(title=earlier.check.title), "blocked")

    def end(self, check: Check, error: BaseException | None) -> Outcome:
        """Note how a check ended. Whatever is not the student's doing goes to `fault`."""
        log = self.log
        # A check can end more than once: with each subtest, and with its fixtures' teardown.
        error = log.fatal = log.fatal or error
        most_output = check.exercise.manifest.limits.output_kb << 10
        outcome = Outcome(
            check,
            touched=frozenset(log.touched),
            tried=log.tried,
            inputs=log.inputs,
            output="".join(log.outputs[-1:]) if error else "".join(log.outputs)[:most_output],
            calls=log.request.calls() if log.request else (),
            data_methods=frozenset(log.data_methods),
            figures=tuple(log.figures),
            close_calls=tuple(log.close_calls),
        )
        if error:
            outcome = self._failed(outcome, error)
        elif not log.has_called:
            self.fault = AuthorError(Author.NEVER_CALLS(place=check.place, check=check.id))
        self.outcomes[check.id] = outcome
        return outcome

    def _failed(self, outcome: Outcome, error: BaseException) -> Outcome:
        check = outcome.check
        lines = _lines_of_checks(check, error)
        place = f"{check.item.path}, line {lines[0]}" if lines else check.place
        if isinstance(error, CodeRaised):
            error = error.failure
        failure, tripped_over = self._as_failure(error), NO_MESSAGE
        if failure is None:
            # The check may have tripped over an odd reply. It is the author's fault only if the
            # same happens with the reference, which is tried for every check that fails.
            failure = CheckFailed(Checking.UNEXPECTED_FORM())
            tripped_over = _describe(place, error)
        if isinstance(error, UsageError):
            self.fault = error
        elif isinstance(error, GraderFault):
            fault = AuthorError if isinstance(error, AuthorError) else GraderFault
            self.fault = fault(Author.AT(place=place, problem=error.message))
        elif not self.log.has_called and failure.status in ("failed", "error"):
            self.fault = AuthorError(_describe(place, error))
        symptom = replace(failure.symptom, place=lines, reused_graph=self.log.reused_graph)
        failure = dataclasses.replace(failure, symptom=symptom)
        return dataclasses.replace(outcome, failure=failure, tripped_over=tripped_over)

    def _as_failure(self, error: BaseException) -> CheckFailed | None:
        """None unless the check meant to end this way."""
        if isinstance(error, CheckFailed):
            return error
        if isinstance(error, pytest.skip.Exception | unittest.SkipTest):
            return CheckFailed(Checking.SKIPPED(reason=str(error)), "skipped")
        if not isinstance(error, AssertionError | pytest.fail.Exception):
            return None
        failure = failure_of(error)
        if self.solution.key.format == 1:  # which knows only the place of an assertion
            failure.symptom = Symptom()
        return failure

    def location_of(self, name: str | None) -> Location | None:
        return self.program.definitions[name].location if name else None

    def result(self, outcome: Outcome) -> CheckResult:
        return outcome.result(self.location_of(outcome.subject))


def _lines_of_checks(check: Check, error: BaseException) -> tuple[int, ...]:
    files = (check.exercise.public_checks.name, check.exercise.hidden_checks.name)
    frames = traceback.walk_tb(error.__traceback__)
    return tuple(line for frame, line in frames if frame.f_code.co_filename.endswith(files))


def _describe(place: str, error: BaseException) -> Message:
    if isinstance(error, pytest.FixtureLookupError):
        return Author.NO_FIXTURE(place=place, name=str(error.argname))
    return Author.RAISED(place=place, kind=type(error).__name__, text=str(error))
