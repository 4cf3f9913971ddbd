"""Turns a finished attempt into its record."""

import dataclasses
from collections.abc import Sequence
from functools import partial
from typing import Any

from msgspec.structs import replace

from grader.checking.answer_key.practice import has_hidden_checks
from grader.checking.answer_key.survey import Survey
from grader.checking.attempt import Attempt
from grader.checking.check import Check
from grader.checking.failure import CheckFailed
from grader.checking.outcome import WRONG, Outcome
from grader.checking.plugin import ChecksPlugin
from grader.core.errors import BadSyntax
from grader.core.phrase import verbatim
from grader.core.record import CheckResult, Record
from grader.core.submission import Answer
from grader.core.wording.checking import Checking
from grader.course.exercise import Exercise
from grader.diagnosis.naming import Diagnosis, Names
from grader.diagnosis.typing_slips import syntax_findings
from grader.judging.holds import holds_of, machine_fault
from grader.judging.top_level_notes import notes_on, shown_sources
from grader.sandbox.worker import WorkerSettings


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


def diagnose(plugin: ChecksPlugin, attempt: Attempt) -> Names:
    """Raises AuthorError if the reference fails a check that the submission failed."""
    outcomes = attempt.outcomes.values()
    if not any(outcome.failure for outcome in outcomes):
        return Names()
    surveyor = partial(Survey, plugin, attempt.solution)
    with surveyor() as reference:
        for outcome in outcomes:
            if outcome.status in WRONG:
                reference.symptom(outcome.check)
    return Diagnosis(attempt, attempt.solution.catalogue(), surveyor).run()


def graded(attempt: Attempt, checks: Sequence[Check], names: Names) -> Record:
    outcomes = attempt.outcomes.values()
    record = record_for(
        attempt.solution.exercise,
        checks,
        attempt.solution.workers,
        status="graded",
        score=sum(outcome.hundredths for outcome in outcomes) / 100,
        mistakes=names.mistakes,
        holds=holds_of(attempt),
        notes=notes_on(attempt.running),
        checks=[_result(attempt, outcome, names) for outcome in outcomes],
        submission=attempt.program.answer,
        sources=shown_sources(attempt.running),
    )
    if fault := machine_fault(attempt):
        return replace(record, status="ungraded", score=None, message=fault, repeatable=False)
    return record


def with_syntax_error(record: Record, answer: Answer, error: BadSyntax) -> Record:
    """Add the code and the place to the record of a script that does not parse."""
    words = verbatim(str(error.message.parameters["error"]))
    findings = syntax_findings(error.source, error.location, words)
    return replace(record, submission=answer.path, sources=[error.source], findings=findings)


def _result(attempt: Attempt, outcome: Outcome, names: Names) -> CheckResult:
    id, failure = outcome.check.id, outcome.failure
    if failure and id in names.rests_on:
        message = Checking.RESTS_ON(name=names.rests_on[id])
        blocked = CheckFailed(message, "blocked", credit=failure.credit)
        outcome = dataclasses.replace(outcome, failure=blocked)
    return replace(attempt.result(outcome), mistake=names.explained.get(id))
