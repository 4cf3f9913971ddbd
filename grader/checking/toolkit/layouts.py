"""The places where a student's module could keep one of the reference's parameters.

A place is an array in the shape of that parameter. It holds, for each entry, a position in the flat
vector of the student's parameters. Transposing, cutting and joining such arrays gives the others.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, combinations, permutations, product
from operator import mul

import numpy as np
from numpy.typing import NDArray

Shape = tuple[int, ...]
Place = NDArray[np.int64]
Free = NDArray[np.bool_]  # the positions that no parameter has taken yet

FUSED_PARTS = (3, 2, 4)  # queries, keys and values; a gate and its value; an LSTM's gates
_NEIGHBOURS = 6  # how far apart the parts of one parameter may have been registered
_MAX_TURNED_AXES = 4
_MAX_NAME = 100


def places_of(shapes: Mapping[str, Shape]) -> dict[str, Place]:
    """Where each parameter lies in the flat vector."""
    places, start = {}, 0
    for name, shape in shapes.items():
        places[name] = np.arange(start, start + math.prod(shape)).reshape(shape)
        start += math.prod(shape)
    return places


class Layouts:
    def __init__(
        self, theirs: Mapping[str, Shape], ours: Mapping[str, Shape], settings: Iterable[int]
    ) -> None:
        """`settings` are the sizes that the module was built or called with."""
        own = {name[-_MAX_NAME:]: place for name, place in places_of(theirs).items() if place.size}
        # Only a tensor of a size that the reference has fewer of can have been fused or split.
        surplus = Counter(map(math.prod, theirs.values())) - Counter(map(math.prod, ours.values()))
        reshaped = {name: place for name, place in own.items() if place.size in surplus}
        reshaped |= _stacks(reshaped)
        self._sources = {name: place.squeeze() for name, place in (own | reshaped).items()}
        self._reshaped = {name: place.squeeze() for name, place in reshaped.items()}

        widths = {length for shape in ours.values() for length in shape if length > 1}
        sizes = {size for size in settings if size > 1}
        self._fused_lengths = {
            (width * parts, parts)
            for width, parts in product(widths | sizes, FUSED_PARTS)
            if width in widths or width * parts not in sizes
        }
        # The width that heads share is a setting or a product of two. So is their number or size.
        products = {one * other for one, other in product(sizes, sizes)}
        self._head_widths = sorted(widths & (sizes | products) or widths)
        counts = set()
        for width, size in product(self._head_widths, sizes):
            if size < width and width % size == 0:
                counts |= {size, width // size}
        self.head_counts = sorted(counts)

    def plain(self, name: str, shape: Shape, free: Free) -> Iterator[Place]:
        """Whole tensors, then pieces of larger ones, then several smaller ones together."""
        yield from self._whole(name, shape, free)
        size = math.prod(shape)
        for source in _most_alike_first(self._reshaped, name):
            # A bias is no row of a matrix, though three biases may be stacked to one.
            is_row = is_vector(shape) and source.ndim > 1 and source.size > 4 * size
            if source.size > size and not is_row:
                for piece in self._pieces(source, size):
                    if free[piece].all():
                        yield from _turned(piece.squeeze(), shape)
        yield from self._together(shape, free)

    def _whole(self, name: str, shape: Shape, free: Free) -> Iterator[Place]:
        for source in _most_alike_first(self._sources, name):
            if source.size == math.prod(shape) and free[source].all():
                yield from _turned(source, shape)

    def _together(self, shape: Shape, free: Free) -> Iterator[Place]:
        smaller = [
            source
            for source in self._reshaped.values()
            if source.size < math.prod(shape) and free[source].all()
        ]
        return _joined([each for each in smaller if each.ndim > 1 or is_vector(shape)], shape)

    def _pieces(self, source: Place, size: int) -> Iterator[Place]:
        for axis, length in enumerate(source.shape):
            rows, left_over = divmod(size * length, source.size)
            if left_over:
                continue
            # From either end, as the parts need not be equal.
            starts = {*range(0, length - rows + 1, rows), *range(length - rows, -1, -rows)}
            for start in sorted(starts):
                yield source.take(range(start, start + rows), axis)
            if length % rows == 0 and length // rows in FUSED_PARTS:
                for groups in self._groups(rows)[1:]:
                    for part in _fused_rows(length, length // rows, groups):
                        yield source.take(part, axis)

    def _groups(self, rows: int) -> list[int]:
        """In how many groups fused parts may take turns: not at all, by head, or row by row."""
        return [1, *(count for count in self.head_counts if rows % count == 0), rows]

    def fused_otherwise(self, name: str, shape: Shape, free: Free) -> Iterator[Place]:
        """For a fused parameter: its parts in another order, or interleaved on one side only."""
        for axis, length in enumerate(shape):
            for parts in FUSED_PARTS:
                if (length, parts) not in self._fused_lengths:
                    continue
                groups = self._groups(length // parts)
                ways = [(1, count) for count in groups] + [(count, 1) for count in groups[1:]]
                for place in self._whole(name, shape, free):
                    for rows in _reorderings(length, parts, ways):
                        yield place.take(rows, axis)
                for place in self.plain(name, shape, free) if parts == 4 else ():
                    for rows in _reorderings(length, parts, ways[:1]):
                        yield place.take(rows, axis)
                for place, count in product(self._together(shape, free), groups[1:]):
                    yield place.take(np.argsort(_fused_rows(length, parts, count), None), axis)

    def heads_last(self, name: str, shape: Shape, free: Free, heads: int) -> Iterator[Place]:
        """For a module in which neighbouring features belong to different heads."""
        orders = [
            (axis, np.arange(length).reshape(-1, width // heads, heads).swapaxes(1, 2).ravel())
            for (axis, length), width in product(enumerate(shape), self._head_widths)
            if length in (width, 2 * width, 3 * width) and width % heads == 0
        ]
        for place in self.plain(name, shape, free):
            for axis, rows in orders:
                yield place.take(rows, axis)


def _most_alike_first(sources: Mapping[str, Place], name: str) -> list[Place]:
    names = sorted(sources, key=lambda own: -SequenceMatcher(None, own, name).ratio())
    return [sources[own] for own in names]


def _fused_rows(length: int, parts: int, groups: int) -> Place:
    """The rows of each part, if each group holds some rows of every part in turn."""
    return np.arange(length).reshape(groups, parts, -1).swapaxes(0, 1).reshape(parts, -1)


def _reorderings(length: int, parts: int, ways: Sequence[tuple[int, int]]) -> Iterator[Place]:
    """The student's row for each of the reference's. A way is the two sides' numbers of groups."""
    for order in permutations(range(parts)):
        is_reordered = list(order) != sorted(order)
        for ours, theirs in ways[:1] if is_reordered and parts > 3 else ways:
            their_rows = _fused_rows(length, parts, theirs)[list(order)]
            yield their_rows.ravel()[np.argsort(_fused_rows(length, parts, ours), None)]


def _stacks(places: Mapping[str, Place]) -> dict[str, Place]:
    """Tensors whose names differ in one number only, as with a list of heads, each as one."""
    families = defaultdict(list)
    for name, place in places.items():
        for number in re.finditer(r"\d+", name):
            family = name[: number.start()] + "*" + name[number.end() :]
            families[family, place.shape].append(place)
    return {name: np.stack(found) for (name, _), found in families.items() if len(found) > 1}


def _squeezed(shape: Shape) -> Shape:
    return tuple(length for length in shape if length != 1)


def is_vector(shape: Shape) -> bool:
    return len(_squeezed(shape)) < 2


def _regroups(one: Shape, other: Shape) -> bool:
    """Whether one shape comes from the other by merging neighbouring axes."""
    ones, others = set(accumulate(one, mul)), set(accumulate(other, mul))
    return ones <= others or others <= ones


def _turned(source: Place, shape: Shape) -> Iterator[Place]:
    """`source` in `shape`, with its axes in each order that fits."""
    wanted = _squeezed(shape)
    axes = max(source.ndim, len(wanted))
    orders = permutations(range(axes)) if axes <= _MAX_TURNED_AXES else [tuple(range(axes))]
    for order in orders:
        if source.ndim == axes:
            if _regroups(source.transpose(order).shape, wanted):
                yield source.transpose(order).reshape(shape)
            continue
        stored = tuple(wanted[axis] for axis in order)
        if _regroups(stored, source.shape):
            yield source.reshape(stored).transpose(np.argsort(order)).reshape(shape)


def _joined(sources: Sequence[Place], shape: Shape) -> Iterator[Place]:
    """Neighbouring tensors side by side along an axis, in each order."""
    size = math.prod(shape)
    for axis, length in enumerate(shape):
        members = []
        for source in sources:
            rows, left_over = divmod(source.size * length, size)
            if left_over:
                continue
            if turns := list(_turned(source, (*shape[:axis], rows, *shape[axis + 1 :]))):
                members.append(turns)
        for group in _neighbours(len(members)):
            chosen = [members[index] for index in group]
            if sum(turns[0].size for turns in chosen) != size:
                continue
            for turn, order in product(range(max(map(len, chosen))), permutations(chosen)):
                place = np.concatenate([turns[turn % len(turns)] for turns in order], axis)
                if len(np.unique(place)) == size:  # a stack overlaps its own members
                    yield place


def _neighbours(count: int) -> list[tuple[int, ...]]:
    """Small groups of the numbers below `count`, the closest first."""
    groups = [
        (first, *others)
        for parts in FUSED_PARTS
        for first in range(count)
        for others in combinations(range(first + 1, min(count, first + _NEIGHBOURS)), parts - 1)
    ]
    return sorted(groups, key=lambda group: group[-1] - group[0] - len(group))
