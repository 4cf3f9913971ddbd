"""Supplies the submission when checks are run with `pytest` itself, and prints the verdict."""

from collections.abc import Generator
from pathlib import Path

import pytest

from grader.checking.answer_key.shipped import open_solution
from grader.checking.attempt import Attempt
from grader.checking.plugin import ChecksPlugin
from grader.core.errors import GraderFault, UsageError
from grader.core.record import Record
from grader.course.exercise import Exercise
from grader.course.receipt import copy_in_use
from grader.intake.read import read_submission
from grader.judging.jobs import Settings, user_cache_folder
from grader.judging.sandbox_trial import SandboxTrial
from grader.judging.verdict import diagnose, graded
from grader.loading.prepare import prepare
from grader.sandbox.process import Launcher
from grader.sandbox.worker import WorkerSettings


class PlainPytest:
    def __init__(self, config: pytest.Config, launcher: Launcher) -> None:
        self._config = config
        self._attempts: dict[Exercise, Attempt] = {}
        self._hosts: dict[Path, WorkerSettings] = {}
        self._summary: list[str] = []
        self._launcher = launcher
        self._plugin = ChecksPlugin(self._attempt_for)
        config.add_cleanup(self._launcher.close)
        config.pluginmanager.register(self._plugin)

    def _attempt_for(self, exercise: Exercise) -> Attempt:
        if exercise not in self._attempts:
            try:
                self._attempts[exercise] = self._new_attempt(exercise)
            except UsageError as error:
                pytest.exit(str(error), pytest.ExitCode.USAGE_ERROR)
            except GraderFault as error:
                pytest.exit(str(error), pytest.ExitCode.INTERNAL_ERROR)
        return self._attempts[exercise]

    def _new_attempt(self, exercise: Exercise) -> Attempt:
        option = self._config.getoption
        given = option("grader_submission")
        own = copy_in_use(exercise.stub, exercise.course_root) or exercise.stub
        path = self._config.invocation_params.dir / given if given else own
        program = prepare(read_submission(path), exercise)
        root, cache = exercise.course_root, user_cache_folder()
        if root not in self._hosts:
            settings = Settings(
                course_root=str(root),
                device=option("grader_device"),
                cache_folder=cache,
                private=(str(path),),
            )
            self._hosts[root] = SandboxTrial(self._launcher, settings).workers()
            self._config.add_cleanup(self._hosts[root].spares.clear)
        solution = open_solution(exercise, option("grader_seed"), self._hosts[root], Path(cache))
        return Attempt(solution, program)

    def pytest_collection_finish(self) -> None:
        for error in self._plugin.broken.values():
            raise pytest.UsageError(str(error))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        try:
            result = yield
        except pytest.Session.Failed:  # -x
            self._conclude()
            raise
        self._conclude()
        return result

    def _conclude(self) -> None:
        for exercise, attempt in self._attempts.items():
            attempt.running.unload()
            try:
                if attempt.fault:
                    raise attempt.fault
                checks = [outcome.check for outcome in attempt.outcomes.values()]
                record = graded(attempt, checks, diagnose(self._plugin, attempt))
                all_ran = len(checks) == len(self._plugin.checks[exercise])
                self._summary += _summarise(record, all_ran, exercise.is_handout)
            except (GraderFault, UsageError) as error:
                self._summary.append(f"{exercise.id} was not graded. {error}")
            attempt.solution.rest()

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._summary:
            terminalreporter.section("grade")
        for line in self._summary:
            terminalreporter.line(line)


def _summarise(record: Record, all_ran: bool, is_handout: bool) -> list[str]:
    score = f"{record.exercise}: {record.score:g} of {record.max_score:g} points"
    if not all_ran:
        score += " in the checks that ran."
    elif record.hidden_remain:
        passed = "The public checks passed" if record.all_passed else "These are the public checks"
        runner = "your instructor" if is_handout else f"`grade {record.exercise}`"
        score += f". {passed}; more remain, which {runner} runs."
    mistakes = [f"Mistake {mistake.id}: {mistake.message}" for mistake in record.mistakes]
    return [*(f"Note: {note}" for note in record.notes), *mistakes, score]
