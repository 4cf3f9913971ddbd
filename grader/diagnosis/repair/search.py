"""Searches, likeliest first, for up to three edits that make one required name pass its checks."""

import heapq
import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace

from grader.checking.check import Check
from grader.checking.outcome import WRONG, Outcome
from grader.diagnosis.edits.borrowed import MAX_EDITS
from grader.diagnosis.repair.bench import Bench
from grader.diagnosis.repair.budget import FOR_A_SMALLER_REPAIR
from grader.diagnosis.repair.draft import Draft
from grader.diagnosis.repair.lead import Lead
from grader.diagnosis.repair.ranking import Candidate
from grader.diagnosis.standing import Standing, passed

Lister = Callable[[Draft, Outcome, Standing], list[Candidate]]

_LEADS_ALIKE = 2  # that are followed, of those with the same effect
_SAME_LINE = 1.5
_AFTER_PROGRESS = 1.2  # what a lead adds to the cost of its candidates
_AFTER_A_HUNCH = 1.5
_LIKELY = 1.6  # the highest cost of an edit that is a hunch merely because it changes the result


class Search:
    def __init__(
        self, bench: Bench, draft: Draft, before: Standing, name: str, list_candidates: Lister
    ) -> None:
        """`before` is how `draft` fares. It fails a check of `name`."""
        self.never_ending: set[str] = set()  # checks that a candidate did not bring to an end
        # A check that waits for one of the name's counts as the name's until it has run.
        self._checks = [outcome.check for outcome in before.values() if outcome.subject == name]
        self._bench = bench
        self._before = before
        self._name = name
        self._list_candidates = list_candidates
        self._queue: list[tuple[float, int, Lead]] = []
        self._order = itertools.count()
        self._effects: Counter[object] = Counter()
        self._tried: set[object] = set()
        target = self._first_failure(before)
        assert target is not None
        self.root = Lead(draft, before, target)
        self._push(self.root, 0)

    def repairs(self, reserve: float) -> Iterator[Draft]:
        """Drafts that pass in the warm worker, until the budget is down to `reserve`."""
        while self._queue and self._bench.budget.allows_search(reserve):
            lead = heapq.heappop(self._queue)[2]
            if lead.candidates is None:
                lead.take_up(self._list_candidates(lead.draft, lead.target, lead.standing))
            else:
                candidate = lead.pop()
                if repair := self._try(lead, candidate):
                    if not candidate.is_generic:
                        yield from self._smaller_repairs(lead, candidate, reserve)
                    yield repair
            if (cost := lead.next_cost()) is not None:
                self._push(lead, cost)

    def _smaller_repairs(self, lead: Lead, found: Candidate, reserve: float) -> Iterator[Draft]:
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

    def try_briefly(self, draft: Draft, before: Standing, done: Check | None = None) -> Standing:
        """A long check counts as passed for now, since the fresh worker will run it to its end."""
        standing = dict(before)
        for check in self._checks:
            if check is done:
                continue
            is_brief = check.id not in self.never_ending
            standing |= self._bench.try_draft(draft, [check], standing, is_brief=is_brief)
            if is_brief and self._bench.overran:
                standing[check.id] = replace(standing[check.id], failure=None)
        return standing

    def _push(self, lead: Lead, cost: float) -> None:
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

    def _try(self, lead: Lead, candidate: Candidate) -> Draft | None:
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
            if lead.note(candidate, outcome) and depth < MAX_EDITS and len(candidate.edits) == 1:
                self._follow_hunch(lead, candidate, Lead(draft, standing, outcome, depth))
            return None
        standing = self.try_briefly(draft, standing, done=target)
        if self.is_repaired(standing):
            return draft
        failure = self._first_failure(standing)
        gain = len(passed(standing)) - len(passed(lead.standing))
        if failure and gain > 0 and depth < MAX_EDITS:
            cost = lead.cost + _AFTER_PROGRESS + max(candidate.cost, 0) / 4 - min(gain, 4) / 8
            self._follow(Lead(draft, standing, failure, depth, cost), frozenset(passed(standing)))
        return None

    def _follow_hunch(self, lead: Lead, candidate: Candidate, child: Lead) -> None:
        """An edit that does not pass the check may still have mended one of two mistakes."""
        old, new = lead.target, child.target
        effect = (new.status, _stage_of(new), candidate.part.number, candidate.edits[0].line)
        # Among many pairs, one may pass by chance, unless numbers or a second seed have to fit.
        has_numbers = bool(old.failure and old.failure.symptom.values)
        is_telling = has_numbers or not old.check.exercise.is_handout
        got_further = _stage_of(new) > _stage_of(old)
        if got_further and old.status != "failed":  # lines may now be reached that were not
            child.cost = lead.cost + _AFTER_A_HUNCH + max(candidate.cost, 0) / 2
            self._follow(child, effect)
        elif new.status == "failed" and is_telling and (got_further or candidate.cost < _LIKELY):
            child.cost = lead.cost + _AFTER_A_HUNCH + max(candidate.cost, 0) / (1 + got_further)
            lead.hand_down(child, candidate)
            self._follow(child, effect)

    def _follow(self, lead: Lead, effect: object) -> None:
        self._effects[effect] += 1
        cost = 0.5 if lead.candidates is None else lead.next_cost()  # of its likeliest candidate
        if self._effects[effect] <= _LEADS_ALIKE and cost is not None:
            self._push(lead, cost)


def _stage_of(outcome: Outcome) -> tuple[object, ...]:
    """How far a check got: by its own lines, and then by those of the student's."""
    assert outcome.failure is not None
    lines = tuple(line for _, line in outcome.failure.frames)
    return outcome.failure.symptom.place, outcome.status == "failed", lines
