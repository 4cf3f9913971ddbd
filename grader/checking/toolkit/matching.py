"""Finds which of a student's parameters is which of the reference's.

With one number in every parameter, the layout cannot matter. From there the reference's parameters
get their own values one at a time, and each goes where the student's output then moves as the
reference's does. So the work grows with the square of their count, not with its factorial.
The student's worker sees the candidates, but never what they should give.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor

from grader.checking.failure import CheckFailed
from grader.checking.toolkit.layouts import Layouts, Place
from grader.checking.toolkit.tolerance import largest, rtol_for, to_float64
from grader.checking.toolkit.values import paired_leaves
from grader.worker.nested import arrays_in

MAX_TRIES = 2500
_FIRST_BATCH, _LATER_BATCH = 4, 24
_NUMBERS_IN_A_BATCH = 1_000_000
_EXACT = 0.05  # of the tolerance

# Takes the values so far, the changes to try and the mode. Gives the output for each change.
Try = Callable[[Tensor, list[tuple[Tensor, Tensor]], bool], Sequence[Any]]


@dataclass(frozen=True)
class Stage:
    """What the reference gives once the parameter `name`, and those before it, have values."""

    name: str
    training: bool
    output: Any
    noise: float  # how far rounding moves the output, relative to its size

    @property
    def tolerance(self) -> float:
        return 10 * (rtol_for(self.output) + self.noise)

    def distance(self, output: Any) -> float:
        """In tolerances."""
        try:
            leaves = paired_leaves(output, self.output, "", dtype=False)
        except CheckFailed:
            return np.inf
        worst = 0.0
        for leaf in leaves:
            got, wanted = to_float64(leaf.actual), to_float64(leaf.expected)
            gaps = np.nan_to_num(np.abs(got - wanted)[np.isfinite(wanted)], nan=np.inf)
            worst = max(worst, float(gaps.max(initial=0)) / (largest(wanted) or 1))
        return worst / self.tolerance


@dataclass(frozen=True, order=True)
class Miss:
    """A candidate that did not fit. The least is the one that came closest."""

    stages_left: int
    distance: float


class Search:
    def __init__(
        self, layouts: Layouts, values: Mapping[str, Tensor], fill: Tensor, try_changes: Try
    ) -> None:
        """`values` are for the reference's parameters, and `fill` is the student's flat vector."""
        self._layouts = layouts
        self._values = values
        self._fill = fill
        self._try = try_changes
        self._tries = 0
        self._closest = Miss(len(values) + 1, np.inf)
        self.closest: tuple[Stage, Any] | None = None  # with the student's output

    def run(self, stages: Sequence[Stage]) -> dict[str, Place] | None:
        """The place of each of the reference's parameters, if all were found."""
        for heads in (None, *self._layouts.head_counts):
            found = self._extend({}, stages, heads)
            if found is not None:
                return found
        return None

    def _extend(
        self, placed: dict[str, Place], stages: Sequence[Stage], heads: int | None
    ) -> dict[str, Place] | None:
        if not stages:
            return placed
        for place in self._matches(placed, stages, heads):
            found = self._extend(placed | {stages[0].name: place}, stages[1:], heads)
            if found is not None:
                return found
        return None

    def _matches(
        self, placed: dict[str, Place], stages: Sequence[Stage], heads: int | None
    ) -> Iterator[Place]:
        """The places that fit, of the first kind that has any."""
        stage = stages[0]
        current = with_values(self._fill, placed, self._values)
        free = np.ones(len(current), bool)
        for place in placed.values():
            free[place] = False

        layouts, wanted = self._layouts, (stage.name, tuple(self._values[stage.name].shape), free)
        kinds = [layouts.plain(*wanted), layouts.fused_otherwise(*wanted)]
        if heads:
            kinds.insert(0, layouts.heads_last(*wanted, heads))
        rough: list[Place] = []
        seen: set[bytes] = set()
        for kind in kinds:
            has_exact = False
            for place, distance in self._tried(_unseen(kind, seen), current, stages):
                if distance <= _EXACT:
                    has_exact = True
                    yield place
                elif distance <= 1:
                    rough.append(place)
            if has_exact:
                return
        # The module is a little off, or rounds badly. The full comparison tells which.
        yield from rough[:1]

    def _tried(
        self, places: Iterator[Place], current: Tensor, stages: Sequence[Stage]
    ) -> Iterator[tuple[Place, float]]:
        stage, count = stages[0], _FIRST_BATCH
        numbers = self._values[stage.name].ravel()
        output_size = sum(leaf.numel() for leaf in arrays_in(stage.output))
        most = max(1, _NUMBERS_IN_A_BATCH // (len(numbers) + output_size + 1))
        while batch := list(islice(places, min(count, most, MAX_TRIES - self._tries))):
            self._tries += len(batch)
            changes = [(torch.from_numpy(place.flatten()), numbers) for place in batch]
            outputs = self._try(current, changes, stage.training)
            for place, output in zip(batch, outputs, strict=True):
                miss = Miss(len(stages), stage.distance(output))
                if miss.distance > 1 and miss < self._closest:
                    self._closest, self.closest = miss, (stage, output)
                yield place, miss.distance
            count = _LATER_BATCH


def _unseen(places: Iterable[Place], seen: set[bytes]) -> Iterator[Place]:
    for place in places:
        digest = hashlib.sha256(place.tobytes()).digest()
        if digest not in seen:
            seen.add(digest)
            yield place


def with_values(fill: Tensor, places: Mapping[str, Place], values: Mapping[str, Tensor]) -> Tensor:
    """The student's flat vector, with the reference's values in their places."""
    flat = fill.clone()
    for name, place in places.items():
        flat[torch.from_numpy(place.flatten())] = values[name].ravel()
    return flat
