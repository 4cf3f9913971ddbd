"""Grades any number of jobs inside one pytest session, collecting each exercise once."""

import contextlib
import importlib.util
import re
import traceback
from functools import lru_cache
from pathlib import Path

import pytest

from grader.checking.answer_key.practice import read_practice_key
from grader.checking.answer_key.shipped import open_solution
from grader.checking.answer_key.solution import Solution
from grader.checking.attempt import Attempt
from grader.checking.check import Check, verify_prerequisites
from grader.checking.plugin import ChecksPlugin
from grader.checking.selection import named, with_prerequisites
from grader.core.errors import AuthorError, GraderFault, Unreadable, UsageError
from grader.core.record import Record
from grader.course.exercise import MANIFEST, Exercise
from grader.judging.jobs import Job, Settings
from grader.judging.key_making import functions_used, make_practice_key
from grader.judging.replay import write_replay
from grader.judging.verdict import diagnose, graded, record_for
from grader.loading.prepare import prepare
from grader.sandbox.forking import ServerGone
from grader.sandbox.running_program import RunningProgram
from grader.sandbox.worker import WorkerSettings

_KEYS_IN_MEMORY = 32


class Judge:
    def __init__(
        self, session: pytest.Session, settings: Settings, workers: WorkerSettings
    ) -> None:
        self._session = session
        self._settings = settings
        self._workers = workers
        self._plugin = ChecksPlugin()
        self._collection_errors: list[str] = []
        self._exercises: dict[str, Exercise] = {}
        self._uses: dict[Exercise, dict[str, set[str]]] = {}
        self._last_running: RunningProgram | None = None
        self._solution = lru_cache(_KEYS_IN_MEMORY)(self._new_solution)
        session.config.pluginmanager.register(self._plugin)
        session.config.pluginmanager.register(self)

    def grade(self, job: Job) -> Record:
        """Raises UsageError only. Any other fault makes the record "ungraded"."""
        folder = Path(self._settings.course_root, "exercises", job.exercise)
        exercise = self._exercises.setdefault(job.exercise, Exercise(folder))
        checks: list[Check] = []
        try:
            checks = [check for check in self._checks(exercise) if job.hidden or not check.hidden]
            if job.key_file:
                key = make_practice_key(self._plugin, exercise, checks, job.seed, self._workers)
                Path(job.key_file).write_bytes(key.encode())
                return record_for(exercise, checks, self._workers, status="missing", score=0.0)
            wanted = named(checks, job.only) if job.only else checks
            checks = with_prerequisites(wanted, checks) if job.only else checks
            return self._grade(job, exercise, checks, wanted)
        except (UsageError, ServerGone):
            raise
        except AuthorError as error:
            message = f"The exercise is broken, which is for its author to fix. {error}"
        except GraderFault as error:
            message = str(error)
        except Exception:
            message = f"The grader failed.\n{traceback.format_exc()}"
        return record_for(
            exercise, checks, self._workers, status="ungraded", score=None, message=message
        )

    def get_ready(self) -> None:
        """Use the time between two jobs."""
        last, self._last_running = self._last_running, None
        if last:
            with contextlib.suppress(GraderFault):  # the next job will meet it, and say so
                last.start_worker_for_next()

    def _grade(
        self, job: Job, exercise: Exercise, checks: list[Check], wanted: list[Check]
    ) -> Record:
        def no_marks(status: str, message: str) -> Record:
            return record_for(
                exercise, checks, self._workers, status=status, score=0.0, message=message
            )

        if job.unreadable:
            return no_marks("unreadable", job.unreadable)
        if job.submission is None:
            return no_marks("missing", "Nothing was handed in.")
        try:
            program = prepare(job.submission, exercise)
        except Unreadable as error:
            return no_marks("unreadable", str(error))
        solution = self._solution(exercise, job.seed)
        if job.varies:
            checks = self._checks_that_run(job.varies, solution, checks)
        attempt = Attempt(solution, program, trusted=bool(job.varies))
        self._last_running = attempt.running
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(solution.rest)
            cleanup.callback(attempt.running.unload)
            for check in checks:
                if self._plugin.run(attempt, check).failure and job.stop_at_failure:
                    return graded(attempt, checks, [])
            attempt.running.unload()
            if job.replay_file:
                write_replay(attempt, wanted, Path(job.replay_file))
            return graded(attempt, checks, diagnose(self._plugin, attempt))

    def _checks_that_run(self, name: str, solution: Solution, checks: list[Check]) -> list[Check]:
        uses = self._uses.setdefault(solution.exercise, {})
        if any(check.id not in uses for check in checks):
            uses |= functions_used(self._plugin, solution, checks)
        return with_prerequisites([check for check in checks if name in uses[check.id]], checks)

    def _new_solution(self, exercise: Exercise, seed: int) -> Solution:
        cache = self._settings.cache_folder
        return open_solution(exercise, seed, self._workers, Path(cache) if cache else None)

    def _checks(self, exercise: Exercise) -> list[Check]:
        if exercise not in self._plugin.checks and exercise not in self._plugin.broken:
            _require_packages(exercise)
            if exercise.is_handout:  # before an edited file of checks is imported
                read_practice_key(exercise)
            try:
                self._collect(exercise)
            except AuthorError as error:
                self._plugin.broken[exercise] = error
        if exercise in self._plugin.broken:
            raise AuthorError(str(self._plugin.broken[exercise]))
        return self._plugin.checks[exercise]

    def _collect(self, exercise: Exercise) -> None:
        if not exercise.public_checks.is_file():
            raise AuthorError(f"{exercise.public_checks} is missing.")
        files = (exercise.public_checks, exercise.hidden_checks)
        self._collection_errors.clear()
        self._session.perform_collect([str(path) for path in files if path.is_file()])
        if self._collection_errors:
            raise AuthorError(self._collection_errors[0])
        if exercise not in self._plugin.broken:
            if not self._plugin.checks.get(exercise):
                raise AuthorError(f"{exercise.public_checks} holds no checks.")
            verify_prerequisites(self._plugin.checks[exercise])

    def pytest_exception_interact(
        self, node: pytest.Item | pytest.Collector, call: pytest.CallInfo[object]
    ) -> None:
        """Called when a file of checks cannot be imported."""
        assert call.excinfo is not None
        error = call.excinfo.value
        if isinstance(error, pytest.Collector.CollectError):
            error = error.__cause__ or error
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(node.path)]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        place = f"{node.path}, line {line}" if line else node.path
        text = re.sub(r"\s+", " ", str(error))
        self._collection_errors.append(f"{place}: {type(error).__name__}: {text}")


def _require_packages(exercise: Exercise) -> None:
    for package in exercise.manifest.packages:
        if importlib.util.find_spec(top := package.partition(".")[0]) is None:
            raise UsageError(
                f"{exercise.folder / MANIFEST}: key `packages`: `{top}` is not installed."
            )
