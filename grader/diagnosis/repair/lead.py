"""A draft that may be a step on the way to a repair, with the candidates to try on it next."""

import heapq
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from grader.checking.outcome import Outcome
from grader.diagnosis.repair.draft import Draft, growth, shifted
from grader.diagnosis.repair.ranking import Candidate
from grader.diagnosis.standing import Standing

_PER_TRY_WITHOUT_EFFECT = 0.3
_MOST_FOR_NO_EFFECT = 1.5
_HANDED_DOWN = 200  # candidates


@dataclass
class Lead:
    draft: Draft
    standing: Standing
    target: Outcome  # the failure that its candidates have to mend first
    depth: int = 0
    cost: float = 0.0
    candidates: list[Candidate] | None = None  # likeliest first, once they have been listed
    # The parts and lines on which the wrong result depends: an edit there has changed it.
    effective: set[tuple[int, int]] = field(default_factory=set)
    _no_effect: Counter[object] = field(default_factory=Counter)
    _heap: list[tuple[float, int, Candidate]] = field(default_factory=list)

    def take_up(self, candidates: Iterable[Candidate]) -> None:
        self.candidates = sorted(candidates, key=lambda each: each.cost)
        self._heap = [(each.cost, index, each) for index, each in enumerate(self.candidates)]

    def next_cost(self) -> float | None:
        """Edits move back in the queue when others like them have made no difference."""
        while self._heap:
            cost, index, candidate = self._heap[0]
            tries = (
                0 if _place_of(candidate) in self.effective else self._no_effect[_aim_of(candidate)]
            )
            now = candidate.cost + min(tries * _PER_TRY_WITHOUT_EFFECT, _MOST_FOR_NO_EFFECT)
            if now <= cost:
                return cost
            heapq.heapreplace(self._heap, (now, index, candidate))
        return None

    def pop(self) -> Candidate:
        return heapq.heappop(self._heap)[2]

    def untried(self) -> list[Candidate]:
        return [candidate for _, _, candidate in sorted(self._heap)]

    def note(self, candidate: Candidate, outcome: Outcome) -> bool:
        """Learn from a candidate that failed. Returns whether it changed the failure at all."""
        old, new = self.target.failure, outcome.failure
        assert old is not None and new is not None
        if (old.symptom, old.actual, old.message) == (new.symptom, new.actual, new.message):
            self._no_effect[_aim_of(candidate)] += 1
            return False
        if outcome.status == "failed" and not candidate.edits[0].is_insertion:
            self.effective.add(_place_of(candidate))
        return True

    def hand_down(self, child: "Lead", made: Candidate) -> None:
        """Spare `child` a look of its own: it gets the candidates that `made` leaves possible."""
        [edit] = made.edits
        inherited = []
        for each in (self.candidates or [])[:_HANDED_DOWN]:
            if each.part != made.part or each.edits[-1].end < edit.start:
                inherited.append(each)
            elif each.edits[0].start > edit.end:
                moved = tuple(shifted(other, growth(edit)) for other in each.edits)
                inherited.append(replace(each, edits=moved))
        child.take_up(inherited)
        child.effective, child._no_effect = set(self.effective), self._no_effect.copy()


def _place_of(candidate: Candidate) -> tuple[int, int]:
    edit = candidate.edits[0]
    return candidate.part.number, 0 if edit.is_insertion else edit.line


def _aim_of(candidate: Candidate) -> object:
    edit = candidate.edits[0]
    if edit.is_insertion:
        return edit.text.strip()
    return _place_of(candidate), edit.swap is None, candidate.is_generic
