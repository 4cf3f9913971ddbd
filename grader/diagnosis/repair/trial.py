"""Runs checks on a program that is not the hand-in, within a budget."""

import math
from collections.abc import Iterable
from typing import Any, Self

from msgspec.structs import replace

from grader.checking.answer_key.solution import Solution
from grader.checking.attempt import Attempt
from grader.checking.check import Check
from grader.checking.failure import CheckFailed
from grader.checking.handle_guard import revoke_self_judged
from grader.checking.outcome import Outcome
from grader.checking.plugin import ChecksPlugin
from grader.core.errors import GraderFault
from grader.diagnosis.repair.budget import CALL_SECONDS, PER_STOPPED_WORKER, Budget, OutOfBudget
from grader.diagnosis.standing import Standing
from grader.sandbox.running_program import RunningProgram
from grader.sandbox.top_level_run import TopLevelRun
from grader.sandbox.watchdog import Stopped
from grader.worker.messages import Reply
from grader.worker.program import Program


class Trial(RunningProgram):
    """Its worker may be given text from right answers, so nothing that it says may be shown.

    The worker is never `trusted`, and so is thrown away when it is unloaded.
    """

    def __init__(
        self,
        plugin: ChecksPlugin,
        solution: Solution,
        program: Program,
        like: RunningProgram | None,
        budget: Budget | None,
    ) -> None:
        """It loads its top level as `like` did. Without `budget`, the exercise's limits hold."""
        program = solution.with_course_files(program)
        super().__init__(solution.workers, program, solution.exercise, trusted=False)
        if budget:
            seconds = min(CALL_SECONDS, self._limits.cpu_seconds)
            self._limits = replace(self._limits, cpu_seconds=seconds)
            self.top_level = _BriefTopLevel(program, solution.exercise)
        if like:
            self.top_level.change(like.top_level.extent, like.top_level.keeps_settings)
            self.top_level.stopped.update(like.top_level.stopped)
        else:
            self.top_level.change("whole", keeps_settings=False)
        self.solution = solution
        self.budget = budget or Budget(is_bounded=False)
        self._plugin = plugin
        self._attempt: Attempt | None = None
        self._seconds_charged = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        if self._attempt:
            self._plugin.finish(self._attempt)

    def run(self, checks: Iterable[Check], before: Standing) -> Standing:
        """`before`, with these checks run again. Raises OutOfBudget."""
        attempt = self._attempt = Attempt(self.solution, self.program, running=self)
        attempt.outcomes.update(before)
        for check in checks:
            self.run_one(attempt, check)
            self._charge_time(is_exact=True)
            self.budget.require_time()
        revoke_self_judged(self._plugin, attempt)
        return attempt.outcomes

    def run_one(self, attempt: Attempt, check: Check) -> None:
        try:
            self._plugin.run(attempt, check)
        except GraderFault as fault:  # what a candidate returns may be beyond the check, or its key
            attempt.fault = None
            attempt.outcomes[check.id] = Outcome(check, CheckFailed(fault.message))

    def call(self, *request: Any) -> tuple[Reply, Any]:
        self.budget.require_time()
        try:
            if not (self.worker and self.worker.alive):
                # Where workers are not forked, to start one takes longer than the whole search.
                self._seconds_charged = self.load().measure_cpu()
            reply = super().call(*request)
        except Stopped as stop:
            self.budget.worker_seconds += self._limits.cpu_seconds * (stop.ending != "crash")
            self.budget.left -= PER_STOPPED_WORKER
            raise
        except OutOfBudget:
            self.budget.worker_seconds = math.inf
            raise
        self._charge_time(is_exact=False)
        return reply

    def _charge_time(self, *, is_exact: bool) -> None:
        """The watchdog's last look is free, but it looks at slow calls only."""
        if not (self.worker and self.worker.alive):
            return
        seconds = self.worker.measure_cpu() if is_exact else self.worker.cpu_seconds_used
        self.budget.worker_seconds += max(seconds - self._seconds_charged, 0)
        self._seconds_charged = max(seconds, self._seconds_charged)


class _BriefTopLevel(TopLevelRun):
    """Each fresh worker would run a slow top level again, so that ends the search."""

    def _is_glanced_at(self, index: int) -> bool:
        return self._program.steps[index].is_work

    def _note_stop(self, index: int, stop: Stopped, waiting: set[int]) -> None:
        raise OutOfBudget
