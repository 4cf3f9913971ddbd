"""Finds the known mistakes that explain a submission's failures. When unsure, it names none.

Only public checks count as evidence, so a name says nothing about hidden inputs.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from grader.checking.answer_key.survey import Survey
from grader.checking.attempt import Attempt
from grader.checking.check import Check
from grader.checking.failure import Symptom
from grader.checking.outcome import WRONG, Outcome
from grader.core.errors import AuthorError
from grader.core.record import NamedMistake
from grader.course.mistakes import Catalogue, KnownVariant
from grader.diagnosis.standing import helpers_first, names_used
from grader.diagnosis.symptoms import Likeness, distance, is_clearly_closer, likeness

Surveyor = Callable[[KnownVariant], Survey]


@dataclass(frozen=True)
class Names:
    """What naming found. Both dicts are by the id of a failed check."""

    mistakes: list[NamedMistake] = field(default_factory=list)
    explained: dict[str, str] = field(default_factory=dict)  # the id of its mistake
    rests_on: dict[str, str] = field(default_factory=dict)  # a broken function that it ran


@dataclass(frozen=True)
class _Match:
    id: str
    function: str
    explained: frozenset[str]  # check ids
    best: Likeness
    complete: bool = False  # the mistake fares as the student does in every check
    distance: float = 0.0  # of its numbers from the student's

    def outdoes(self, rival: "_Match") -> bool:
        """On some inputs two mistakes give nearly the same numbers."""
        explains_as_much = self.explained >= rival.explained and self.complete >= rival.complete
        return explains_as_much and is_clearly_closer(self.distance, rival.distance)


class Diagnosis:
    def __init__(self, attempt: Attempt, catalogue: Catalogue, surveyor: Surveyor) -> None:
        self._attempt = attempt
        self._catalogue = catalogue
        self._surveyor = surveyor
        self._definitions = attempt.program.definitions
        self._broken: dict[str, set[str]] = {}  # with the names of its mistakes, if any
        self._named: dict[str, NamedMistake] = {}
        self._explained: dict[str, str] = {}
        self._rests_on: dict[str, str] = {}

    def run(self) -> Names:
        for name in helpers_first(self._definitions, self._attempt.program):
            self._examine(name)
        return Names(list(self._named.values()), self._explained, self._rests_on)

    def _examine(self, function: str) -> None:
        outcomes = [o for o in self._attempt.outcomes.values() if o.subject == function]
        problem = self._definitions[function].problem
        if any(o.failure and o.failure.is_forbidden for o in outcomes):
            return  # it works, so it breaks no caller
        failing = [o for o in outcomes if o.status in (*WRONG, "todo")]
        evidence = [o for o in outcomes if not o.check.hidden and o.status in ("passed", *WRONG)]
        causes = {o.check.id: [] if problem else self._causes(o) for o in failing}
        matches = [
            match
            for match in self._matches(function, evidence)
            if self._is_own_doing(match, {c for id in match.explained for c in causes[id]})
        ]
        for match in matches:
            self._name(match)
        for id, blockers in causes.items():
            if blockers and id not in self._explained:
                self._rests_on[id] = blockers[0]
        # A hidden failure blocks nothing: the student would be sent to a function that looks fine.
        if any(not outcome.check.hidden for outcome in failing):
            self._broken[function] = {match.id for match in matches}

    def _causes(self, outcome: Outcome) -> list[str]:
        """The broken functions that a check ran besides its subject."""
        used = names_used(outcome, self._attempt.program)
        return [name for name in self._broken if name in used]

    def _matches(self, function: str, evidence: Sequence[Outcome]) -> list[_Match]:
        symptoms = {o.check.id: o.failure.symptom for o in evidence if o.failure}
        # A timeout, a crash or a bare assertion could have any cause.
        if not any(s.form or s.values or s.raised or s.named for s in symptoms.values()):
            return []
        involved = {name for o in evidence if o.failure for name in o.touched} - self._broken.keys()
        variants = [v for v in self._catalogue.variants if v.variant.function in involved]
        matches = [match for v in variants if (match := self._compare(v, evidence))]
        matches = [match for match in matches if not any(m.outdoes(match) for m in matches)]
        complete = [match for match in matches if match.complete]
        if len({match.id for match in complete}) == 1:
            return complete[:1]
        declared = self._declared(function, symptoms)
        if complete:  # two mistakes behave alike here
            return declared
        taken = {id for match in declared for id in match.explained}
        return declared + [
            match
            for match in matches
            if not match.explained & taken
            and all(
                match.explained > rival.explained
                for rival in matches
                if rival.id != match.id and rival.explained & match.explained
            )
        ]

    def _compare(self, known: KnownVariant, evidence: Sequence[Outcome]) -> _Match | None:
        found: dict[str, Likeness] = {}
        unexplained, farthest = False, 0.0
        with self._surveyor(known) as survey:
            for outcome in evidence:
                if not outcome.failure:
                    continue
                # First, because a mistake that fails a short check can make a long one slow.
                if any(map(survey.symptom, self._passed_prerequisites(outcome.check))):
                    return None
                if symptom := survey.symptom(outcome.check):
                    seen = outcome.failure.symptom
                    found[outcome.check.id] = likeness(seen, symptom, known.variant.raises)
                    if found[outcome.check.id] in (Likeness.ROUND_NUMBERS, Likeness.SAME_NUMBERS):
                        farthest = max(farthest, distance(seen, symptom))
                else:
                    unexplained = True
            best = max(found.values(), default=Likeness.DIFFERENT)
            differs = Likeness.DIFFERENT in found.values()
            needed = Likeness.SAME_CAUSE if unexplained else Likeness.ROUND_NUMBERS
            if best < (Likeness.SAME_NUMBERS if differs else needed):
                return None
            # Whoever passes a check that the mistake fails has not made it.
            if any(survey.symptom(o.check) for o in evidence if not o.failure):
                return None
        explained = frozenset(id for id, alike in found.items() if alike)
        complete = not (differs or unexplained)
        return _Match(known.mistake.id, known.variant.function, explained, best, complete, farthest)

    def _passed_prerequisites(self, check: Check) -> Iterator[Check]:
        """Direct or not, each after its own."""
        for earlier in self._attempt.outcomes.values():
            if earlier.check.name in check.needs and not earlier.failure:
                yield from self._passed_prerequisites(earlier.check)
                yield earlier.check

    def _declared(self, function: str, symptoms: dict[str, Symptom]) -> list[_Match]:
        """The mistakes that a check named itself, or that an exception gives away."""
        explained: dict[str, set[str]] = {}
        for check_id, symptom in symptoms.items():
            by_exception = (
                mistake.id
                for mistake in self._catalogue.mistakes
                if mistake.raises and symptom.raised and re.search(mistake.raises, symptom.raised)
            )
            if id := symptom.named or next(by_exception, ""):
                explained.setdefault(id, set()).add(check_id)
        return [
            _Match(id, function, frozenset(checks), Likeness.SAME_CAUSE)
            for id, checks in explained.items()
        ]

    def _is_own_doing(self, match: _Match, causes: set[str]) -> bool:
        """False if a broken function that this one uses could have caused what was seen."""
        if not causes:
            return True
        outcomes = [self._attempt.outcomes[id] for id in sorted(match.explained)]
        if any(self._raised_in(outcome, name) for outcome in outcomes for name in causes):
            return False
        if not all(self._broken[name] for name in causes):  # a fault with no name can mimic any
            return False
        for known in self._catalogue.variants:
            function = known.variant.function
            if function in causes and known.mistake.id in self._broken[function]:
                with self._surveyor(known) as survey:
                    if all(self._reproduces(survey, known, outcome) for outcome in outcomes):
                        return False
        return True

    def _raised_in(self, outcome: Outcome, name: str) -> bool:
        span = self._definitions[name].span
        frames = outcome.failure.frames if outcome.failure else ()
        return bool(span and any(span.holds(*frame) for frame in frames))

    def _reproduces(self, survey: Survey, known: KnownVariant, outcome: Outcome) -> bool:
        if any(map(survey.symptom, self._passed_prerequisites(outcome.check))):
            return False
        symptom, failure = survey.symptom(outcome.check), outcome.failure
        return bool(
            symptom and failure and likeness(failure.symptom, symptom, known.variant.raises)
        )

    def _name(self, match: _Match) -> None:
        outcomes = [o for id, o in self._attempt.outcomes.items() if id in match.explained]
        says = self._catalogue.explanation(match.id, match.function)
        if says is None:
            raise AuthorError(f"{outcomes[0].check.place}: no mistake is named {match.id!r}.")
        for outcome in outcomes:
            self._explained[outcome.check.id] = match.id
        raised_at = outcomes[0].failure and outcomes[0].failure.location
        location = raised_at or self._attempt.location_of(match.function)
        self._named.setdefault(match.id, NamedMistake(match.id, says, location))
