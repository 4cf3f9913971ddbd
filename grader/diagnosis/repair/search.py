"""Searches, likeliest first, for up to three edits that make one required name pass its checks."""

import heapq
import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from grader.checking.check import Check
from grader.checking.outcome import WRONG, Outcome
from grader.diagnosis.edits.borrowed import MAX_EDITS
from grader.diagnosis.repair.bench import Bench
from grader.diagnosis.repair.budget import FOR_A_SMALLER_REPAIR, PER_LOOK
from grader.diagnosis.repair.draft import Draft
from grader.diagnosis.repair.ranking import Candidate
from grader.diagnosis.standing import Standing, passed

Lister = Callable[[Draft, Outcome, Standing], list[Candidate]]

_LEADS_ALIKE = 2  # that are followed, of those with the same effect
_SAME_LINE = 1.5
_AFTER_PROGRESS = 1.2  # what a lead adds to the cost of its candidates
_AFTER_A_HUNCH = 2.0


@dataclass
class _Lead:
    """A draft that may be a step on the way."""

    draft: Draft
    standing: Standing
    target: Outcome  # the failure that its candidates have to mend first
    depth: int = 0
    cost: float = 0.0
    is_listed: bool = False
    _heap: list[tuple[float, int, Candidate]] = field(default_factory=list)
    _no_effect: Counter[object] = field(default_factory=Counter)  # tries, by what they changed
    _effective: set[object] = field(default_factory=set)

    def take_up(self, candidates: list[Candidate]) -> None:
        self.is_listed = True
        self._heap = sorted((each.cost, index, each) for index, each in enumerate(candidates))

    def next_cost(self) -> float | None:
        """Edits of a line move back when others of that line have made no difference."""
        while self._heap:
            cost, index, candidate = self._heap[0]
            aim = _aim_of(candidate)
            now = candidate.cost + (aim not in self._effective) * min(
                self._no_effect[aim] * 0.3, 1.5
            )
            if now <= cost:
                return cost
            heapq.heapreplace(self._heap, (now, index, candidate))
        return None

    def untried(self) -> list[Candidate]:
        return [candidate for _, _, candidate in sorted(self._heap)]

    def pop(self) -> Candidate:
        return heapq.heappop(self._heap)[2]

    def note(self, candidate: Candidate, outcome: Outcome) -> None:
        old, new = self.target.failure, outcome.failure
        if old and new and (old.symptom, old.actual) == (new.symptom, new.actual):
            self._no_effect[_aim_of(candidate)] += 1
        elif outcome.status == "failed" and not candidate.edits[0].is_insertion:
            self._effective.add(_aim_of(candidate))


def _aim_of(candidate: Candidate) -> object:
    edit = candidate.edits[0]
    if edit.is_insertion:
        return edit.text.strip()
    return candidate.part.number, edit.line, edit.swap is None, candidate.is_generic


class Search:
    def __init__(self, bench: Bench, checks: Sequence[Check], list_candidates: Lister) -> None:
        """`checks` are those of the name, and those that wait for them."""
        self.never_ending: set[str] = set()  # checks that a candidate did not bring to an end
        self._bench = bench
        self._checks = checks
        self._list_candidates = list_candidates
        self._queue: list[tuple[float, int, _Lead]] = []
        self._order = itertools.count()
        self._effects: Counter[object] = Counter()
        self._tried: set[object] = set()

    def repairs(self, draft: Draft, before: Standing, name: str, reserve: float) -> Iterator[Draft]:
        """Drafts that pass in the warm worker, until the budget is down to `reserve`."""
        self._name, self._before = name, before
        if target := self._first_failure(before):
            self._push(_Lead(draft, before, target), 0)
        while self._queue and self._bench.budget.allows_search(reserve):
            lead = heapq.heappop(self._queue)[2]
            if not lead.is_listed:
                self._bench.budget.left -= PER_LOOK
                lead.take_up(self._list_candidates(lead.draft, lead.target, lead.standing))
            else:
                candidate = lead.pop()
                if repair := self._try(lead, candidate):
                    if not candidate.is_generic:
                        yield from self._smaller_repairs(lead, candidate, reserve)
                    yield repair
            if (cost := lead.next_cost()) is not None:
                self._push(lead, cost)

    def _smaller_repairs(self, lead: _Lead, found: Candidate, reserve: float) -> Iterator[Draft]:
        """A generic edit stays closer to the student's own code than text from a right answer."""
        lines = {edit.line for edit in found.edits}
        untried = [each for each in lead.untried() if each.is_generic]
        untried.sort(key=lambda each: each.cost - _SAME_LINE * (each.edits[0].line in lines))
        reserve = max(reserve, self._bench.budget.left - FOR_A_SMALLER_REPAIR)
        for candidate in untried:
            if not self._bench.budget.allows_search(reserve):
                return
            if repair := self._try(lead, candidate):
                yield repair

    def is_repaired(self, standing: Standing) -> bool:
        return not self._first_failure(standing) and passed(self._before) <= passed(standing)

    def try_briefly(self, draft: Draft, checks: Sequence[Check], before: Standing) -> Standing:
        """A long check counts as passed for now, since the fresh worker will run it to its end."""
        standing = dict(before)
        for check in checks:
            is_brief = check.id not in self.never_ending
            standing |= self._bench.try_draft(draft, [check], standing, is_brief=is_brief)
            if is_brief and self._bench.overran:
                standing[check.id] = replace(standing[check.id], failure=None)
        return standing

    def _push(self, lead: _Lead, cost: float) -> None:
        heapq.heappush(self._queue, (lead.cost + cost, next(self._order), lead))

    def _first_failure(self, standing: Standing) -> Outcome | None:
        for check in self._checks:
            outcome, earlier = standing[check.id], self._before[check.id]
            is_own = outcome.subject in (self._name, None)
            if outcome.status in WRONG and is_own:
                return outcome
            if outcome.status in ("todo", "skipped") and earlier.status in WRONG:
                return outcome  # a check that no longer runs has not been passed
        return None

    def _try(self, lead: _Lead, candidate: Candidate) -> Draft | None:
        depth = lead.depth + len(candidate.edits)
        draft = lead.draft.with_edits(candidate.part, candidate.edits)
        texts = frozenset(map(draft.text_of, draft.edits))
        if depth > MAX_EDITS or texts in self._tried:
            return None
        self._tried.add(texts)
        target = lead.target.check
        standing = self._bench.try_draft(draft, [target], lead.standing)
        outcome = standing[target.id]
        if outcome.failure:
            lead.note(candidate, outcome)
            if depth < MAX_EDITS and _is_worth_a_hunch(lead.target, outcome, candidate):
                cost = lead.cost + _AFTER_A_HUNCH + max(candidate.cost, 0) / 2
                effect = (outcome.status, _stage_of(outcome), candidate.edits[0].line)
                self._follow(_Lead(draft, standing, outcome, depth, cost), effect)
            return None
        others = [check for check in self._checks if check is not target]
        standing = self.try_briefly(draft, others, standing)
        if self.is_repaired(standing):
            return draft
        failure = self._first_failure(standing)
        gain = len(passed(standing)) - len(passed(lead.standing))
        if failure and gain > 0 and depth < MAX_EDITS:
            cost = lead.cost + _AFTER_PROGRESS + max(candidate.cost, 0) / 4 - min(gain, 4) / 8
            self._follow(_Lead(draft, standing, failure, depth, cost), frozenset(passed(standing)))
        return None

    def _follow(self, lead: _Lead, effect: object) -> None:
        self._effects[effect] += 1
        if self._effects[effect] <= _LEADS_ALIKE:
            self._push(lead, 1)  # about what its likeliest candidate will cost


def _stage_of(outcome: Outcome) -> tuple[int, ...]:
    """How far the check got: the lines of the check itself that were running."""
    return outcome.failure.symptom.place if outcome.failure else ()


def _is_worth_a_hunch(old: Outcome, new: Outcome, candidate: Candidate) -> bool:
    """Whether an edit that does not pass the check may still have mended one of two mistakes."""
    if new.status != "failed":
        return (
            old.status == new.status == "error" and _raises_later(old, new) and candidate.cost < 1
        )
    got_further = old.status != "failed" or _stage_of(new) > _stage_of(old)
    differs = bool(old.failure and new.failure and old.failure.symptom != new.failure.symptom)
    return got_further or (differs and candidate.approach >= 1.5)


def _raises_later(old: Outcome, new: Outcome) -> bool:
    before = old.failure and old.failure.location
    after = new.failure and new.failure.location
    return bool(before and after and after.line > before.line)
