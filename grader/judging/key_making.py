"""Makes an exercise's practice key, by asking in advance all that grading could ask."""

import contextlib
import dataclasses
from collections.abc import Sequence

from grader.checking.answer_key.practice import (
    FORMAT,
    Answers,
    PracticeKey,
    key_inputs,
    without_sources,
)
from grader.checking.answer_key.shipped import SIMULATED, RecordingSolution
from grader.checking.answer_key.solution import Solution
from grader.checking.attempt import Attempt
from grader.checking.check import Check
from grader.checking.failure import Symptom
from grader.checking.plugin import ChecksPlugin
from grader.core.errors import AuthorError, UsageError
from grader.course.exercise import Exercise
from grader.course.mistakes import KnownVariant
from grader.diagnosis.survey import surveying
from grader.sandbox.worker import WorkerSettings


def make_practice_key(
    plugin: ChecksPlugin,
    exercise: Exercise,
    checks: Sequence[Check],
    seed: int,
    workers: WorkerSettings,
) -> PracticeKey:
    """`workers` must use the CPU."""
    checks = [check for check in checks if not check.hidden]
    solution = RecordingSolution(exercise, seed, workers)
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(solution.rest)
        uses = functions_used(plugin, solution, checks)
        symptoms: dict[str, dict[str, Symptom | None]] = {"": {c.id: None for c in checks}}
        for known in solution.catalogue().variants:
            symptoms[known.label] = _survey(plugin, solution, known, checks, uses)
    return PracticeKey(
        format=FORMAT,
        seed=seed,
        made_for=key_inputs(exercise),
        has_hidden=exercise.hidden_checks.is_file(),
        answers=solution.recorded,
        device_answers=_device_answers(plugin, solution, checks),
        symptoms=symptoms,
        mistakes=without_sources(solution.catalogue()),
    )


def _reference_attempt(solution: Solution) -> Attempt:
    program = solution.program(solution.source, str(solution.exercise.reference))
    return Attempt(solution, program, gated=False, trusted=True)


def functions_used(
    plugin: ChecksPlugin, solution: Solution, checks: Sequence[Check]
) -> dict[str, set[str]]:
    """The required names that each check runs, directly or not. The reference has to pass."""
    attempt = _reference_attempt(solution)
    definitions = attempt.program.definitions
    uses: dict[str, set[str]] = {}
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(attempt.running.unload)
        for check in checks:
            outcome = plugin.run(attempt, check)
            if outcome.status == "skipped":
                uses[check.id] = set()
                continue
            if outcome.failure:
                with surveying(plugin, solution, None) as reference:
                    reference.symptom(check)  # raises, with the file and line
            uses[check.id] = outcome.touched.union(*(definitions[n].calls for n in outcome.touched))
    return uses


def _survey(
    plugin: ChecksPlugin,
    solution: Solution,
    known: KnownVariant,
    checks: Sequence[Check],
    uses: dict[str, set[str]],
) -> dict[str, Symptom | None]:
    symptoms: dict[str, Symptom | None] = {}
    failed: set[str] = set()
    with surveying(plugin, solution, known) as survey:
        for check in checks:
            if known.variant.function not in uses[check.id]:
                symptom = None  # as far as this check can tell, it is the reference
            elif failed.intersection(check.needs):
                symptom = Symptom()  # never compared: whoever gets here has not made this mistake
            else:
                symptom = survey.symptom(check)
            symptoms[check.id] = symptom
            if symptom:
                failed.add(check.name)
    return symptoms


def _device_answers(
    plugin: ChecksPlugin, on_cpu: RecordingSolution, checks: Sequence[Check]
) -> Answers:
    """They tell which tensors follow the device. Empty where torch cannot simulate one."""
    workers = dataclasses.replace(on_cpu.workers, device=SIMULATED)
    solution = RecordingSolution(on_cpu.exercise, on_cpu.seed, workers)
    attempt = _reference_attempt(solution)
    with contextlib.ExitStack() as cleanup, contextlib.suppress(UsageError):
        cleanup.callback(solution.rest)
        cleanup.callback(attempt.running.unload)
        for call in on_cpu.placed:
            with contextlib.suppress(AuthorError):  # a course need not work on other devices
                solution.answer(*call)
        for check in checks:
            if "device" in check.item.fixturenames:  # it may ask other things there
                attempt.fault = None
                with contextlib.suppress(AuthorError):
                    plugin.run(attempt, check)
    return solution.recorded
