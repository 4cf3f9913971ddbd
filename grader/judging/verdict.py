"""Turns a finished attempt into its record."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from grader.checking.answer_key.practice import has_hidden_checks
from grader.checking.attempt import Attempt
from grader.checking.check import Check
from grader.checking.explain import skipped_step_notes
from grader.checking.outcome import WRONG
from grader.checking.plugin import ChecksPlugin
from grader.core.record import NamedMistake, Record
from grader.course.exercise import Exercise
from grader.diagnosis.naming import Diagnosis
from grader.diagnosis.survey import surveying
from grader.sandbox.worker import WorkerSettings

_MAX_STEP_NOTES = 20


def record_for(
    exercise: Exercise, checks: Sequence[Check], workers: WorkerSettings, /, **fields: Any
) -> Record:
    return Record(
        exercise=exercise.id,
        title=exercise.manifest.title,
        max_score=sum(check.hundredths for check in checks) / 100,
        hidden_remain=not any(c.hidden for c in checks) and has_hidden_checks(exercise),
        device=workers.device,
        isolation="sandbox" if workers.confinement else "limits",
        **fields,
    )


def diagnose(plugin: ChecksPlugin, attempt: Attempt) -> list[NamedMistake]:
    """Raises AuthorError if the reference fails a check that the submission failed."""
    outcomes = attempt.outcomes.values()
    if not any(outcome.failure for outcome in outcomes):
        return []
    surveyor = partial(surveying, plugin, attempt.solution)
    with surveyor(None) as reference:
        for outcome in outcomes:
            if outcome.status in WRONG:
                reference.symptom(outcome.check)
    return Diagnosis(attempt, attempt.solution.catalogue(), surveyor).run()


def graded(attempt: Attempt, checks: Sequence[Check], mistakes: list[NamedMistake]) -> Record:
    outcomes = attempt.outcomes.values()
    endings = [getattr(cause, "ending", None) for cause in attempt.running.failed_steps.values()]
    return record_for(
        attempt.solution.exercise,
        checks,
        attempt.solution.workers,
        status="graded",
        score=sum(outcome.hundredths for outcome in outcomes) / 100,
        mistakes=mistakes,
        notes=[*attempt.program.notes, *skipped_step_notes(attempt.running)[:_MAX_STEP_NOTES]],
        checks=[attempt.result(outcome) for outcome in outcomes],
        submission=attempt.program.answer,
        sources=list(attempt.program.sources),
        repeatable="wall" not in endings
        and all(o.failure.repeatable for o in outcomes if o.failure),
    )
