"""Runs the reference and the known mistakes through checks, for what the key does not hold yet."""

from collections.abc import Iterator
from contextlib import contextmanager

from grader.checking.answer_key.solution import Solution
from grader.checking.attempt import Attempt
from grader.checking.check import Check
from grader.checking.failure import CheckFailed, Symptom
from grader.checking.plugin import ChecksPlugin
from grader.core.errors import AuthorError, GraderFault
from grader.course.mistakes import KnownVariant


class Survey:
    """How one variant of the reference, or the reference itself, fares in each check."""

    def __init__(self, plugin: ChecksPlugin, solution: Solution, known: KnownVariant | None):
        self._plugin = plugin
        self._solution = solution
        self._known = known
        self._attempt: Attempt | None = None

    def symptom(self, check: Check) -> Symptom | None:
        """None if it passes. The reference has to: otherwise the check proves nothing."""
        key = self._solution.key
        symptoms = key.entries.symptoms.setdefault(self._known.label if self._known else "", {})
        if check.id not in symptoms:
            failure = self._run(check)
            if failure and not failure.repeatable:
                raise GraderFault(f"{check.id} ran into the wall-clock limit; is the machine busy?")
            if failure and not self._known:
                who = "the reference solution"
                if failure.location:
                    path = self._solution.exercise.reference
                    who += f", at {path}, line {failure.location.line},"
                raise AuthorError(
                    getattr(failure, "__notes__", [""])[0]
                    or f"{check.place}: {who} fails `{check.id}`. {failure}"
                )
            symptoms[check.id] = failure.symptom if failure else None
            key.changed = True
        return symptoms[check.id]

    def _run(self, check: Check) -> CheckFailed | None:
        solution = self._solution
        if self._attempt is None:
            source, place = solution.source, str(solution.exercise.reference)
            if self._known:
                source, place = self._known.variant.apply(source), self._known.variant.place
            program = solution.program(source, place)
            self._attempt = Attempt(solution, program, gated=False, trusted=True)
        return self._plugin.run(self._attempt, check).failure

    def close(self) -> None:
        if self._attempt:
            self._attempt.running.unload()


@contextmanager
def surveying(
    plugin: ChecksPlugin, solution: Solution, known: KnownVariant | None
) -> Iterator[Survey]:
    survey = Survey(plugin, solution, known)
    try:
        yield survey
    finally:
        survey.close()
