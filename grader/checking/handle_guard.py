"""Keeps an answer from judging itself by returning an object where data is due.

In `student.f(x).allclose(expected)` or `student.f(x) - expected`, such an object would be given the
expected value, and could say anything. So a check may give values to a method that data has too,
only if it does the same with an object of the reference.
"""

import dataclasses

from grader.checking.answer_key.survey import Survey
from grader.checking.attempt import Attempt
from grader.checking.failure import CheckFailed
from grader.checking.plugin import ChecksPlugin
from grader.core.wording.checking import Checking


def revoke_self_judged(plugin: ChecksPlugin, attempt: Attempt) -> None:
    with Survey(plugin, attempt.solution) as reference:
        for id, outcome in attempt.outcomes.items():
            if not outcome.data_methods or outcome.status == "skipped":
                continue
            if outcome.failure and not outcome.failure.credit:
                continue
            if not outcome.data_methods.issubset(reference.data_methods(outcome.check)):
                failure = CheckFailed(Checking.UNEXPECTED_FORM())
                attempt.outcomes[id] = dataclasses.replace(outcome, failure=failure)
