"""Tries drafts of a program in one warm worker, which a fresh worker for each would cost 50 of."""

import itertools
import pickle
from collections import Counter
from collections.abc import Iterable
from functools import cached_property, partial
from typing import Any

import msgspec
from msgspec.structs import replace

from grader.checking.attempt import Attempt
from grader.checking.check import Check
from grader.checking.outcome import Outcome
from grader.diagnosis.repair import budget as costs
from grader.diagnosis.repair.draft import Draft, Part, parts_of
from grader.diagnosis.repair.trial import Trial
from grader.diagnosis.standing import Standing
from grader.sandbox.watchdog import Stopped
from grader.worker import search
from grader.worker.messages import Reply
from grader.worker.search import Orders, Patch, Reading
from grader.worker.wire import pack

# Limits on the program's own lines in one run of a check.
_LINES_AT_FIRST = 10_000  # until a candidate has run out of them
_PLAIN_LINES_AT_FIRST = 100_000  # without tensors, lines are quicker
_FEWEST_LINES = 1_000
_LINES_TO_CONFIRM = 300_000
_NO_ARGUMENTS = pack(((), {}))
_run_numbers = itertools.count(1)


class Bench(Trial):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.overran: set[str] = set()  # the checks that ran out of lines in the last try
        self._ever_overran: set[str] = set()
        self._longest: Counter[str] = Counter()  # of the runs of each check that came to an end
        sources = frozenset(source.name for source in self.program.sources)
        self._orders = Orders(0, [], list(self.program.modules), sources, 0)
        self._max_lines: int | None = None
        self._reading = Reading()

    @cached_property
    def parts(self) -> list[Part]:
        return parts_of(self.program)

    @cached_property
    def uses_tensors(self) -> bool:
        libraries = {name for step in self.program.steps for name in step.libraries}
        return not libraries.isdisjoint(("torch", "numpy"))

    def try_draft(
        self, draft: Draft, checks: Iterable[Check], before: Standing, *, is_brief: bool = False
    ) -> Standing:
        """With `is_brief`, a long check is broken off early. See `overran`."""
        patches = self._patches_for(draft, notes_values=False)
        return self._try(patches, checks, before, _FEWEST_LINES if is_brief else None)

    def try_as_loaded(self, checks: Iterable[Check], before: Standing) -> Standing:
        return self._try([], checks, before, _LINES_TO_CONFIRM)

    def watch(
        self, draft: Draft, check: Check, before: Standing, *, is_brief: bool = False
    ) -> tuple[Outcome, Reading]:
        """The lines that a check reaches, and the values that they compute."""
        patches = self._patches_for(draft, notes_values=True)
        standing = self._try(patches, [check], before, _FEWEST_LINES if is_brief else None)
        return standing[check.id], self._reading

    def _patches_for(self, draft: Draft, notes_values: bool) -> list[Patch]:
        return [
            Patch(p.number, p.module, p.span.source, p.span.first, draft.text_of(p), notes_values)
            for p in self.parts
        ]

    def _try(
        self, patches: list[Patch], checks: Iterable[Check], before: Standing, lines: int | None
    ) -> Standing:
        self._orders = replace(self._orders, patches=patches)
        self._max_lines = lines
        self.overran = set()
        return self.run(checks, before)

    def run_one(self, attempt: Attempt, check: Check) -> None:
        usual = _LINES_AT_FIRST if self.uses_tensors else _PLAIN_LINES_AT_FIRST
        if check.id in self._ever_overran:
            usual = _FEWEST_LINES
        limit = max(self._max_lines or usual, 3 * self._longest[check.id])
        self._orders = replace(self._orders, run=next(_run_numbers), max_lines=limit)
        super().run_one(attempt, check)
        reading = self._reading = self._read()
        if reading.lines <= limit:
            self._longest[check.id] = max(self._longest[check.id], reading.lines)
        else:
            self.overran.add(check.id)
            if not self._max_lines:
                self._ever_overran.add(check.id)
        if self._orders.patches:  # to confirm is paid for apart
            per_line = costs.PER_LINE_WITH_TENSORS if self.uses_tensors else costs.PER_LINE
            self.budget.left -= costs.PER_RUN + per_line * reading.lines
            self.budget.left -= costs.PER_LIBRARY_CALL * reading.library_calls

    def call(self, *request: Any) -> tuple[Reply, Any]:
        experiment, *rest = request
        return super().call(pickle.dumps(partial(search.metered, self._orders, experiment)), *rest)

    def _read(self) -> Reading:
        """Empty if the worker is gone, or answers nonsense."""
        if not (self.worker and self.worker.alive):
            return Reading()
        is_detailed = any(patch.notes_values for patch in self._orders.patches)
        experiment = pickle.dumps(partial(search.reading, self._orders.run, is_detailed))
        try:
            _, data = super().call(experiment, _NO_ARGUMENTS, 0)
            return msgspec.msgpack.decode(data, type=Reading)
        except (Stopped, costs.OutOfBudget, TypeError, ValueError):
            return Reading()
