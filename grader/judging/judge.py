"""Grades any number of jobs inside one pytest session, collecting each exercise once."""

import contextlib
import traceback
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from pathlib import Path

import pytest
from msgspec.structs import replace

from grader.checking.answer_key.key import encode_key
from grader.checking.answer_key.making import RecordingSolution, make_practice_key
from grader.checking.answer_key.shipped import open_solution
from grader.checking.answer_key.solution import Solution
from grader.checking.answer_key.survey import functions_used
from grader.checking.attempt import Attempt
from grader.checking.check import Check
from grader.checking.handle_guard import revoke_self_judged
from grader.checking.plugin import ChecksPlugin
from grader.checking.second_look import run_checks
from grader.checking.selection import named, with_prerequisites
from grader.core.errors import AuthorError, BadSyntax, GraderFault, Unreadable, UsageError
from grader.core.phrase import Message
from grader.core.record import Record
from grader.core.submission import Answer
from grader.core.wording.checking import Author, Checking, Judging, Key
from grader.course.exercise import Exercise
from grader.course.supplied import without_provided
from grader.diagnosis.findings import with_findings
from grader.diagnosis.naming import Names
from grader.diagnosis.repair.repairer import Case
from grader.diagnosis.right_runs import record_right_runs
from grader.intake.choose import choose_answer
from grader.judging.answers import with_rivals
from grader.judging.collecting import Collector
from grader.judging.jobs import PRACTICE_SEED, Job, KeyJob, Settings
from grader.judging.replay import write_replay
from grader.judging.verdict import diagnose, graded, record_for, with_syntax_error
from grader.loading.prepare import prepare
from grader.sandbox.forking import ServerGone
from grader.sandbox.running_program import RunningProgram
from grader.sandbox.worker import WorkerSettings
from grader.worker.program import Program

_KEYS_IN_MEMORY = 32

OnVerdict = Callable[[Record], None] | None


class Judge:
    def __init__(
        self, session: pytest.Session, settings: Settings, workers: WorkerSettings
    ) -> None:
        self._settings = settings
        self._workers = workers
        self._plugin = ChecksPlugin()
        self._collector = Collector(session, self._plugin)
        self._exercises: dict[str, Exercise] = {}
        self._uses: dict[Exercise, dict[str, set[str]]] = {}
        self._last_running: RunningProgram | None = None
        self._solution = lru_cache(_KEYS_IN_MEMORY)(self._new_solution)
        session.config.pluginmanager.register(self._plugin)

    def grade(self, job: Job, on_verdict: OnVerdict = None) -> Record:
        """Raises UsageError only. Any other fault makes the record "ungraded"."""
        exercise = self._exercise(job.exercise)
        checks: list[Check] = []
        try:
            checks = [c for c in self._collector.checks(exercise) if job.hidden or not c.hidden]
            wanted = checks
            if job.only:
                wanted = named(checks, job.only)
                checks = with_prerequisites(wanted, checks)
            return self._grade(job, exercise, checks, wanted, on_verdict)
        except (UsageError, ServerGone):
            raise
        except Exception as error:
            message = _describe_fault(error)
        return record_for(
            exercise, checks, self._workers, status="ungraded", score=None, message=message
        )

    def make_key(self, job: KeyJob) -> bytes:
        """The exercise's practice key, as it is stored. Raises UsageError or GraderFault."""
        exercise = self._exercise(job.exercise)
        try:
            checks = self._collector.checks(exercise)
            solution = RecordingSolution(exercise, PRACTICE_SEED, self._workers)
            add_traces = None if job.sample else record_right_runs
            key = make_practice_key(
                self._plugin, solution, checks, sample=job.sample, add_traces=add_traces
            )
            return encode_key(key)
        except (UsageError, ServerGone):
            raise
        except Exception as error:
            reason = _describe_fault(error)
            raise GraderFault(Key.NOT_MADE(exercise=exercise.id, reason=reason)) from error

    def get_ready(self) -> None:
        """Use the time between two jobs."""
        last, self._last_running = self._last_running, None
        if last:
            with contextlib.suppress(GraderFault):  # the next job will meet it, and say so
                last.start_worker_for_next()

    def _grade(
        self,
        job: Job,
        exercise: Exercise,
        checks: list[Check],
        wanted: list[Check],
        on_verdict: OnVerdict,
    ) -> Record:
        def no_marks(status: str, message: Message) -> Record:
            return record_for(
                exercise, checks, self._workers, status=status, score=0.0, message=message
            )

        def grade(answer: Answer, job: Job) -> Record:
            prepare_edited = partial(prepare, without_provided(answer, exercise), exercise)
            try:
                program = prepare_edited()
            except BadSyntax as error:
                return with_syntax_error(no_marks("unreadable", error.message), answer, error)
            except Unreadable as error:
                return no_marks("unreadable", error.message)
            return self._grade_program(program, prepare_edited, job, checks, wanted, on_verdict)

        if job.unreadable:
            return no_marks("unreadable", job.unreadable)
        if job.submission is None:
            return no_marks("missing", Checking.NOTHING_HANDED_IN())
        try:
            answer = choose_answer(job.submission, exercise)
        except Unreadable as error:
            return no_marks("unreadable", error.message)
        record = grade(answer, job)
        grade_rival = partial(grade, job=replace(job, search=False, replay_file=""))
        return with_rivals(record, answer, job.submission, exercise, grade_rival)

    def _grade_program(
        self,
        program: Program,
        prepare_edited: Callable[[Mapping[str, str]], Program],
        job: Job,
        checks: list[Check],
        wanted: list[Check],
        on_verdict: OnVerdict,
    ) -> Record:
        exercise = self._exercise(job.exercise)
        solution = self._solution(exercise, job.seed)
        if job.varies:
            checks = self._checks_that_run(job.varies, solution, checks)
        if job.varies or job.is_reference:
            program = solution.with_reference_files(program)
        attempt = Attempt(solution, program, trusted=bool(job.varies))
        self._last_running = attempt.running
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(solution.rest)
            attempt = run_checks(self._plugin, attempt, checks, job.stop_at_failure)
            revoke_self_judged(self._plugin, attempt)
            if job.stop_at_failure:
                return graded(attempt, checks, Names())
            if job.replay_file:
                write_replay(attempt, wanted, Path(job.replay_file))
            record = graded(attempt, checks, diagnose(self._plugin, attempt))
            if job.close_calls:
                close_calls = [m for o in attempt.outcomes.values() for m in o.close_calls]
                record = replace(record, notes=[*record.notes, *close_calls])
            if on_verdict and job.search and not record.all_passed:
                on_verdict(record)
            second_solution = partial(self._solution, exercise, job.seed ^ 1)
            case = Case(self._plugin, attempt, prepare_edited, second_solution)
            return with_findings(record, case, search=job.search)

    def _checks_that_run(self, name: str, solution: Solution, checks: list[Check]) -> list[Check]:
        uses = self._uses.setdefault(solution.exercise, {})
        if any(check.id not in uses for check in checks):
            uses |= functions_used(self._plugin, solution, checks)
        return with_prerequisites([check for check in checks if name in uses[check.id]], checks)

    def _new_solution(self, exercise: Exercise, seed: int) -> Solution:
        cache = self._settings.cache_folder
        return open_solution(exercise, seed, self._workers, Path(cache) if cache else None)

    def _exercise(self, folder_name: str) -> Exercise:
        folder = Path(self._settings.course_root, "exercises", folder_name)
        return self._exercises.setdefault(folder_name, Exercise(folder))


def _describe_fault(error: Exception) -> Message:
    if isinstance(error, AuthorError):
        return Author.BROKEN(problem=error.message)
    if isinstance(error, GraderFault):
        return error.message
    return Judging.GRADER_FAILED(traceback="".join(traceback.format_exception(error)))
