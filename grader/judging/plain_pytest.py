"""Supplies the submission when checks are run with `pytest` itself, and prints the verdict."""

import contextlib
from collections.abc import Generator
from pathlib import Path

import pytest

from grader.checking.answer_key.shipped import open_solution
from grader.checking.attempt import Attempt
from grader.checking.handle_guard import revoke_self_judged
from grader.checking.plugin import ChecksPlugin
from grader.checking.second_look import run_checks
from grader.core.cache import user_cache_folder
from grader.core.errors import GraderFault, UsageError
from grader.core.record import Record
from grader.core.wording.checking import Pytest
from grader.course.exercise import Exercise
from grader.course.receipt import copy_in_use
from grader.course.supplied import without_provided
from grader.intake.choose import choose_answer
from grader.intake.read import read_submission
from grader.judging.jobs import Settings
from grader.judging.sandbox_trial import SandboxTrial
from grader.judging.verdict import diagnose, graded
from grader.loading.prepare import prepare
from grader.sandbox.process import Launcher
from grader.sandbox.worker import WorkerSettings


class PlainPytest:
    def __init__(self, config: pytest.Config, launcher: Launcher) -> None:
        self._config = config
        self._attempts: dict[Exercise, Attempt] = {}
        self._workers: dict[Path, WorkerSettings] = {}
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
        answer = choose_answer(read_submission(path), exercise)
        program = prepare(without_provided(answer, exercise), exercise)
        root, cache = exercise.course_root, user_cache_folder()
        if root not in self._workers:
            settings = Settings(
                course_root=str(root),
                device=option("grader_device"),
                cache_folder=cache,
                private=(str(path),),
            )
            self._workers[root] = SandboxTrial(self._launcher, settings).workers()
            self._config.add_cleanup(self._workers[root].spares.clear)
        solution = open_solution(exercise, option("grader_seed"), self._workers[root], Path(cache))
        return Attempt(solution, program)

    def pytest_collection_finish(self) -> None:
        for error in self._plugin.broken.values():
            raise pytest.UsageError(str(error))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        if not self._config.option.collectonly:
            self._settle_loading(session)
        try:
            result = yield
        except pytest.Session.Failed:  # -x
            self._conclude()
            raise
        self._conclude()
        return result

    def _settle_loading(self, session: pytest.Session) -> None:
        """pytest reports each check once, so a quiet run finds out first how to load the answer."""
        selected = set(session.items)
        for exercise, checks in self._plugin.checks.items():
            checks = [check for check in checks if check.item in selected]
            if not checks:
                continue
            attempt = self._attempt_for(exercise)
            if any(step.is_work for step in attempt.program.steps):
                with contextlib.suppress(GraderFault, UsageError):  # the real run meets it again
                    attempt = run_checks(self._plugin, attempt, checks)
                top_level = attempt.running.top_level
                self._attempts[exercise] = attempt.again(top_level.extent, top_level.keeps_settings)

    def _conclude(self) -> None:
        for exercise, attempt in self._attempts.items():
            self._plugin.finish(attempt)
            try:
                if attempt.fault:
                    raise attempt.fault
                revoke_self_judged(self._plugin, attempt)
                checks = [outcome.check for outcome in attempt.outcomes.values()]
                record = graded(attempt, checks, diagnose(self._plugin, attempt))
                if record.score is None:
                    raise GraderFault(record.message)
                all_ran = len(checks) == len(self._plugin.checks[exercise])
                self._summary += _summarise(record, all_ran, exercise.is_handout)
            except (GraderFault, UsageError) as error:
                self._summary.append(
                    Pytest.EXERCISE_NOT_GRADED(exercise=exercise.id, reason=error.message)
                )
            attempt.solution.rest()

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        if self._summary:
            terminalreporter.section("grade")
        for line in self._summary:
            terminalreporter.line(line)


def _summarise(record: Record, all_ran: bool, is_handout: bool) -> list[str]:
    phrase = Pytest.SCORE if all_ran else Pytest.SCORE_SO_FAR
    score = phrase(exercise=record.exercise, score=record.score or 0, maximum=record.max_score)
    if all_ran and record.hidden_remain:
        phrase = Pytest.PUBLIC_PASSED if record.all_passed else Pytest.PUBLIC_ONLY
        runner = Pytest.INSTRUCTOR() if is_handout else f"`grade {record.exercise}`"
        score = phrase(score=score, runner=runner)
    notes = [Pytest.NOTE(note=note) for note in record.notes]
    mistakes = [Pytest.MISTAKE(id=mistake.id, text=mistake.message) for mistake in record.mistakes]
    return [*notes, *mistakes, score]
