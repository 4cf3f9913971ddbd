"""Public checks for ex04. The shuffle is free, so they look at where each row ends up."""

from itertools import chain, pairwise
from unittest import mock

import pytest
import torch

from grader import as_parts, as_tensor, assert_close, assert_unchanged, expect

PART_NAMES = {2: ("train", "test"), 3: ("train", "val", "test")}
EIGHTHS = 5 / 8, 7 / 8  # exact in binary, so that a multiple of 8 rows needs no rounding


def table(rng, rows, features=None, dtype=torch.float32):
    """Features and then a target. No value occurs twice, so every row can be recognised."""
    shape = rows, (features or rng.integer(2, 5)) + 1
    whole = rng.permutation(shape[0] * shape[1]).reshape(shape)
    return whole + rng.uniform(*shape, low=0.1, high=0.9, dtype=dtype)


def row_numbers(part, source, what):
    part = as_tensor(part, what=what)
    expect(
        part.ndim == source.ndim and part.shape[1:] == source.shape[1:],
        f"{what} has the wrong shape. Look at its columns, and at the order of what you return.",
        expected=str(("rows", *source.shape[1:])).replace("'", ""),
        actual=str(tuple(part.shape)),
    )
    known = {str(row): number for number, row in enumerate(source.float().tolist())}
    numbers = [known.get(str(row)) for row in part.float().tolist()]
    expect(None not in numbers, f"{what} has rows that are not in the data.", actual=part)
    return numbers


def rows_by_part(pairs, x, y):
    """The numbers of the rows in each part. No row may be doubled, or parted from its target."""
    parts, targets = [], []
    for name, pair in zip(PART_NAMES[len(pairs)], pairs, strict=True):
        part_x, part_y = as_parts(pair, 2, f"the {name} pair")
        parts.append(row_numbers(part_x, x, f"`x_{name}`"))
        targets.append(row_numbers(part_y, y, f"`y_{name}`"))
    order = list(chain(*parts))
    # A swap that only copies moves rows in one direction. Drawing with replacement does not.
    directions = {row > place for place, row in enumerate(order) if row != place}
    expect(
        all(len(set(part)) == len(part) for part in parts),
        "A part holds the same row more than once.",
        actual=f"rows {parts}",
        mistake="swap-shuffle-on-tensor" if len(directions) == 1 and len(set(order)) > 9 else "",
    )
    reordered = order != list(chain(*targets)) and sorted(order) == sorted(chain(*targets))
    expect(
        parts == targets,
        "The targets in a part are not those of its rows.",
        expected=f"the targets of rows {parts}",
        actual=f"the targets of rows {targets}",
        mistake="pairs-broken" if reordered else "",
    )
    shared = sorted(row for row in set(order) if order.count(row) > 1)
    expect(not shared, "Some rows are in two parts.", actual=shared, mistake="splits-overlap")
    return parts


def ordered(student, data, *fraction):
    x, y = data[:, :-1], data[:, -1:]
    parts = as_parts(student.ordered_split(x, y, *fraction), 4, "the result of `ordered_split`")
    return rows_by_part([parts[:2], parts[2:]], x, y)


def shuffled(student, data, seed, *ends):
    pairs = as_parts(student.random_split(data, seed, *ends), 3, "the result of `random_split`")
    return rows_by_part(pairs, data[:, :-1], data[:, -1:])


def assert_sizes(sizes, right, mistake=""):
    lost = sum(right) - sum(sizes)
    message = f"{sum(right)} rows are split into parts of the wrong sizes."
    message += f" The parts leave out {lost} of them." if lost > 0 else ""
    expect(sizes == right, message, expected=right, actual=sizes, mistake=mistake)


def assert_even_sizes(parts, right):
    sizes = [len(part) for part in parts]
    swapped = sorted(sizes) == sorted(right) or sum(right[1:]) == sizes[0] == sum(sizes) - right[0]
    assert_sizes(sizes, right, "fractions-swapped" if swapped else "")


def assert_rounded_sizes(parts, right):
    """For code that is right where nothing has to be rounded."""
    sizes = [len(part) for part in parts]
    assert_sizes(sizes, right, "rounding-loses-rows" if 0 < sum(right) - sum(sizes) < 3 else "")


def assert_tiny_sizes(xs, right):
    sizes = [len(as_tensor(x)) for x in xs]
    assert_sizes(sizes, right, "empty-part" if 0 in sizes and sum(sizes) == sum(right) else "")


@pytest.mark.points(1.5)
def test_ordered_split(student, rng):
    """`ordered_split` gives the first rows to training, and the rest to the test."""
    eighth = rng.integer(2, 6)
    parts = ordered(student, table(rng, 8 * eighth), 0.75)
    assert_even_sizes(parts, [6 * eighth, 2 * eighth])
    right = [list(range(6 * eighth)), list(range(6 * eighth, 8 * eighth))]
    expect(parts == right, "The rows are out of order.", expected=right, actual=parts)


@pytest.mark.points(0.75)
@pytest.mark.needs("test_ordered_split")
def test_ordered_rounding(student, rng):
    """`ordered_split` rounds the cut down, and loses no row."""
    rows, cut = rng.integer(20, 40), rng.integer(11, 16)
    parts = ordered(student, table(rng, rows), round((cut + 0.7) / rows, 3))
    assert_rounded_sizes(parts, [cut, rows - cut])


@pytest.mark.points(0.25)
@pytest.mark.needs("test_ordered_split")
def test_ordered_tiny(student, rng):
    """`ordered_split` keeps one of four rows for the test."""
    parts = as_parts(student.ordered_split(rng.tensor(4, 2), rng.tensor(4, 1), 0.8), 4)
    assert_tiny_sizes(parts[::2], [3, 1])


@pytest.mark.points(0.5)
@pytest.mark.needs("test_ordered_rounding")
def test_ordered_default(student, reference, rng):
    """`ordered_split` cuts 50 flat rows at 40 by default, and leaves its arguments unchanged."""
    x, y = rng.tensor(50), rng.tensor(50)
    assert_unchanged(student, "ordered_split", x, y, mistake="input-modified")
    assert_close(student.ordered_split(x, y), reference.ordered_split(x, y))


@pytest.mark.points(1.5)
def test_random_split(student, rng):
    """`random_split` puts each row, with its target, in one of three parts."""
    eighth = rng.integer(12, 15)
    parts = shuffled(student, table(rng, 8 * eighth), rng.integer(1, 9999), *EIGHTHS)
    assert_even_sizes(parts, [5 * eighth, 2 * eighth, eighth])


@pytest.mark.points(0.75)
@pytest.mark.needs("test_random_split")
def test_random_rounding(student, rng):
    """`random_split` rounds both cuts down, and loses no row."""
    rows, first, second = rng.integer(41, 49), rng.integer(20, 25), rng.integer(31, 36)
    ends = round((first + 0.85) / rows, 3), round((second + 0.6) / rows, 3)
    parts = shuffled(student, table(rng, rows), rng.integer(1, 9999), *ends)
    assert_rounded_sizes(parts, [first, second - first, rows - second])


@pytest.mark.points(0.25)
@pytest.mark.needs("test_random_split")
def test_random_tiny(student, rng):
    """`random_split` divides four rows into two, one and one."""
    pairs = as_parts(student.random_split(table(rng, 4), rng.integer(1, 9999), 0.6, 0.8), 3)
    assert_tiny_sizes([as_parts(pair, 2)[0] for pair in pairs], [2, 1, 1])


@pytest.mark.points(1.25)
@pytest.mark.needs("test_random_split")
def test_shuffled(student, rng):
    """Each part is drawn from all over the data, and another seed draws other rows."""
    data, seed = table(rng, 160), rng.integer(1, 9999)
    parts = shuffled(student, data, seed, *EIGHTHS)
    in_order = list(chain(*parts)) == list(range(160))
    expect(not in_order, "The rows are in their stored order.", mistake="never-shuffled")
    for name, part in zip(PART_NAMES[3], parts, strict=True):
        gaps = sum(after - before > 1 for before, after in pairwise(sorted(part)))
        message = f"`x_{name}` is a block of neighbouring rows. Shuffle all the rows, then cut."
        expect(gaps > 2, message, actual=f"rows {sorted(part)}")
    others = shuffled(student, data, seed + 1, *EIGHTHS)
    expect(
        all(set(part) != set(other) for part, other in zip(parts, others, strict=True)),
        f"Seeds {seed} and {seed + 1} put the same rows in a part. Is `seed` used?",
    )


@pytest.mark.points(1.25)
@pytest.mark.needs("test_shuffled")
def test_same_seed(student, rng):
    """The same seed gives the same split."""

    def seeds_the_gpu_only(code, data, seed):
        """Called `random_split` several times with the same seed."""
        before = torch.initial_seed()
        seeding = mock.Mock()
        with mock.patch.multiple(torch.cuda, manual_seed=seeding, manual_seed_all=seeding):
            code.random_split(data, seed)
        return seeding.called and torch.initial_seed() == before

    data, seed = table(rng, 40), rng.integer(1, 9999)
    first, second = (shuffled(student, data, seed, *EIGHTHS) for _ in range(2))
    if first != second:
        expect(
            False,
            "Two calls gave different splits. Is the generator that shuffles the one you seed?",
            expected=f"rows {first}",
            actual=f"rows {second}",
            mistake="gpu-seed-only" if student.run(seeds_the_gpu_only, data, seed) else "",
        )


@pytest.mark.points(0.5)
@pytest.mark.needs("test_random_rounding")
def test_random_default(student, reference, rng):
    """`random_split` has the stated defaults, keeps the dtype, and leaves the data unchanged."""
    data, seed = table(rng, 99, dtype=torch.float64), rng.integer(1, 9999)
    alike = data[:1].repeat(99, 1)  # so that every shuffle gives the same parts
    assert_unchanged(student, "random_split", alike, seed, mistake="input-modified")
    assert_unchanged(student, "random_split", data, seed, mistake="caller-data-shuffled")
    assert_close(student.random_split(alike, seed), reference.random_split(alike, seed))
