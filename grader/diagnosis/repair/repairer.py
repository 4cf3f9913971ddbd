"""Repairs a program one required name at a time, and confirms each repair in a fresh worker."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from msgspec.structs import replace

from grader.checking.answer_key.solution import Solution
from grader.checking.attempt import Attempt
from grader.checking.outcome import WRONG, Outcome
from grader.checking.plugin import ChecksPlugin
from grader.core.errors import Unreadable
from grader.diagnosis.edits.snippet import Edit
from grader.diagnosis.edits.undoing import undoings_of
from grader.diagnosis.repair.bench import Bench
from grader.diagnosis.repair.budget import PER_CANDIDATE_LISTED, PER_CONFIRMATION, PER_LOOK, Budget
from grader.diagnosis.repair.draft import Draft, Part, parsed
from grader.diagnosis.repair.lead import Lead
from grader.diagnosis.repair.ranking import Candidate, Knowledge, candidates_in
from grader.diagnosis.repair.scenes import Sight, look, scenes_of
from grader.diagnosis.repair.search import Search
from grader.diagnosis.right_runs import right_sources, right_values
from grader.diagnosis.standing import Standing, passed, sound_names
from grader.worker.program import Program

_MAX_REJECTIONS = 4


@dataclass(frozen=True)
class Case:
    """A hand-in that has been through its checks."""

    plugin: ChecksPlugin
    attempt: Attempt
    prepare_edited: Callable[[Mapping[str, str]], Program]  # takes texts by the name of a Source
    second_solution: Callable[[], Solution]  # for another seed, which a student's copy lacks

    def edited(self, texts: Mapping[str, str]) -> Program:
        """The hand-in with these texts, loaded in the usual way. Raises Unreadable."""
        program = self.prepare_edited(texts)
        return replace(program, files=self.attempt.program.files | program.files)


@dataclass(frozen=True)
class Fault:
    """One edit of a confirmed repair."""

    name: str  # the required name whose checks need it
    part: Part
    edit: Edit
    without_it: Standing  # how the program fares if the rest of that repair is made


class Repairer:
    """Sees public checks only."""

    def __init__(self, case: Case, named_mistakes: set[str]) -> None:
        attempt = case.attempt
        self.budget = Budget()
        self.draft = Draft()
        self.faults: list[Fault] = []
        self.standing: Standing = {
            id: o for id, o in attempt.outcomes.items() if not o.check.hidden
        }
        self.first_standing = self.standing
        self.first_sights: dict[str, Sight] = {}  # of the hand-in as it is, by check id
        self.first_leads: dict[str, Lead] = {}  # by name
        self.bench = Bench(
            case.plugin, attempt.solution, attempt.program, attempt.running, self.budget
        )
        self._case = case
        self._named_mistakes = named_mistakes
        self._checks = [outcome.check for outcome in self.standing.values()]

    def repair(self, name: str, reserve: float) -> bool:
        """Leaves `reserve` of the budget for other names. Raises OutOfBudget."""
        search = Search(self.bench, self.draft, self.standing, name, self._list_candidates)
        self.first_leads[name] = search.root
        for draft in islice(search.repairs(reserve), _MAX_REJECTIONS):
            draft, faults = self._without_needless_edits(search, draft, name)
            standing = self._confirm(search, draft, name)
            if standing:
                self.draft, self.standing = draft, standing
                self.faults = [*self._faults_still_in(draft), *faults]
                return True
        return False

    @cached_property
    def _knowledge(self) -> Knowledge:
        solution = self.bench.solution
        undoings = undoings_of(solution.catalogue().variants, self._named_mistakes)
        return Knowledge(list(map(parsed, right_sources(solution))), list(undoings))

    def _list_candidates(self, draft: Draft, failed: Outcome, before: Standing) -> list[Candidate]:
        right = right_values(self._case.plugin, self.bench.solution, failed.check, self.budget)
        sight = look(self.bench, draft, failed, before, right)
        if not sight.fails:  # what is wrong lies outside the parts, or is against a rule
            return []
        used = self.bench.program.definitions[failed.subject or ""].rests_on
        if not any(part.span in used for part, _ in draft):
            self.first_sights[failed.check.id] = sight
        scenes = scenes_of(self.bench, sight, failed, sound_names(before))
        name = failed.subject or ""
        found = []
        for scene in scenes:
            for candidate in candidates_in(scene, self._knowledge, name):
                self.budget.require_time()
                found.append(candidate)
        self.budget.left -= PER_LOOK + PER_CANDIDATE_LISTED * len(found)
        return found

    def _without_needless_edits(
        self, search: Search, draft: Draft, name: str
    ) -> tuple[Draft, list[Fault]]:
        new = [pair for pair in draft if pair not in list(self.draft)]
        faults = []
        for part, edit in new:
            rest = draft.without(part, edit)
            standing = self.standing
            if len(new) > 1:
                standing = search.try_briefly(rest, self.standing)
            if search.is_repaired(standing):
                return self._without_needless_edits(search, rest, name)
            faults.append(Fault(name, part, edit, standing))
        return draft, faults

    def _faults_still_in(self, draft: Draft) -> Iterator[Fault]:
        """A later edit of the same lines takes over an earlier one."""
        return (fault for fault in self.faults if (fault.part, fault.edit) in list(draft))

    def _confirm(self, search: Search, draft: Draft, name: str) -> Standing | None:
        """How the draft fares in every public check, or None if it is no repair after all."""
        self.budget.left -= PER_CONFIRMATION
        try:
            program = self._case.edited(draft.sources(self._case.attempt.program))
        except Unreadable:
            return None
        attempt = self._case.attempt
        with Bench(
            self._case.plugin, attempt.solution, program, attempt.running, self.budget
        ) as trial:
            standing = trial.try_as_loaded(self._checks, {})
            search.never_ending |= trial.overran
            still_wrong = [o for o in standing.values() if o.subject == name and o.status in WRONG]
            if still_wrong or not search.is_repaired(standing):
                return None
            if not attempt.solution.exercise.is_handout:
                own = [o.check for o in standing.values() if o.subject == name and not o.failure]
                trial.solution = self._case.second_solution()
                try:
                    again = trial.try_as_loaded(own, standing)
                finally:
                    trial.solution.rest()
                if passed(again) != passed(standing):
                    return None
        return standing
