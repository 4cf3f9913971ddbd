"""Runs the reference and the known mistakes through checks, for what the key does not hold yet."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

from grader.checking.answer_key.key import REFERENCE
from grader.checking.answer_key.solution import Solution
from grader.checking.attempt import Attempt
from grader.checking.check import Check
from grader.checking.failure import Symptom
from grader.checking.outcome import Outcome
from grader.checking.plugin import ChecksPlugin
from grader.core.errors import AuthorError, GraderFault
from grader.core.phrase import Message, verbatim
from grader.core.wording.checking import Author, Judging
from grader.course.mistakes import KnownVariant


class Survey:
    """How one variant of the reference, or the reference itself, fares. Use it in a `with`."""

    def __init__(
        self, plugin: ChecksPlugin, solution: Solution, known: KnownVariant | None = None
    ) -> None:
        self._plugin = plugin
        self._solution = solution
        self._known = known

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if "attempt" in vars(self):
            self._plugin.finish(self.attempt)

    @cached_property
    def attempt(self) -> Attempt:
        solution = self._solution
        source, place = solution.source, str(solution.exercise.reference)
        if self._known:
            source, place = self._known.variant.apply(source), self._known.variant.place
        return Attempt(solution, solution.program(source, place), gated=False, trusted=True)

    def symptom(self, check: Check) -> Symptom | None:
        """None if it passes. The reference has to: otherwise the check proves nothing."""
        label = self._known.label if self._known else REFERENCE
        symptoms = self._solution.key.symptoms.setdefault(label, {})
        if check.id not in symptoms:
            outcome = self._plugin.run(self.attempt, check)
            self.verify(outcome)
            symptoms[check.id] = outcome.failure.symptom if outcome.failure else None
            self._solution.changed()
        return symptoms[check.id]

    def data_methods(self, check: Check) -> list[str]:
        """For the reference. A practice key has them for each check in which there are any."""
        known = self._solution.key.data_methods
        if check.id not in known and not self._solution.exercise.is_handout:
            outcome = self._plugin.run(self.attempt, check)
            self.verify(outcome)
            known[check.id] = sorted(outcome.data_methods)
            self._solution.changed()
        return known.get(check.id, [])

    def verify(self, outcome: Outcome) -> None:
        """Raises if the machine is too busy to tell, or if the reference failed."""
        if outcome.failure and not outcome.failure.repeatable:
            raise GraderFault(Judging.BUSY(check=outcome.check.id))
        if outcome.failure and not self._known:
            raise AuthorError(outcome.tripped_over or _reference_fails(outcome))


def _reference_fails(outcome: Outcome) -> Message:
    check, failure = outcome.check, outcome.failure
    assert failure is not None
    message = verbatim(failure.message)
    if failure.location is None:
        return Author.REFERENCE_FAILS(place=check.place, check=check.id, failure=message)
    return Author.REFERENCE_FAILS_AT(
        place=check.place,
        path=str(check.exercise.reference),
        line=failure.location.line,
        check=check.id,
        failure=message,
    )


def functions_used(
    plugin: ChecksPlugin, solution: Solution, checks: Sequence[Check]
) -> dict[str, set[str]]:
    """The required names that each check runs, directly or not. The reference has to pass."""
    uses: dict[str, set[str]] = {}
    with Survey(plugin, solution) as reference:
        definitions = reference.attempt.program.definitions
        for check in checks:
            outcome = plugin.run(reference.attempt, check)
            uses[check.id] = set()
            if outcome.status != "skipped":
                reference.verify(outcome)
                if outcome.data_methods:
                    solution.key.data_methods[check.id] = sorted(outcome.data_methods)
                for name in outcome.touched:
                    uses[check.id] |= {name, *definitions[name].calls}
    return uses
