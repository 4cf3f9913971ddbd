"""Hidden checks for ex04."""

import pytest
import torch
from test_ex04 import EIGHTHS, assert_sizes, shuffled, table

from grader import as_parts, as_tensor, assert_close, assert_unchanged, expect


def split_or_refuse(code, name, *arguments):
    """scikit-learn, for one, refuses to make an empty part. That is no wrong split."""
    try:
        return getattr(code, name)(*arguments)
    except (ValueError, IndexError, RuntimeError):
        return "refused"


@pytest.mark.points(0.5)
@pytest.mark.needs("test_ordered_split")
def test_ordered_other_data(student, reference, rng):
    """`ordered_split` is right for other shapes, dtypes and fractions."""
    for rows, fraction in [(rng.integer(101, 140), rng.number(0.1, 0.4)), (5, 0.3), (9, 0.95)]:
        x, y = rng.tensor(rows, 1, dtype=torch.float64), rng.tensor(rows, dtype=torch.float64)
        right = reference.ordered_split(x, y, fraction)
        assert_close(student.ordered_split(x, y, fraction), right, rtol=1e-12, atol=0)
    assert_unchanged(student, "ordered_split", x, y)
    for fraction, sizes in [(1.0, [9, 9, 0, 0]), (0.1, [0, 0, 9, 9])]:
        if (parts := student.run(split_or_refuse, "ordered_split", x, y, fraction)) != "refused":
            assert_sizes([len(as_tensor(part)) for part in as_parts(parts, 4)], sizes)


@pytest.mark.points(0.5)
@pytest.mark.needs("test_random_split")
def test_random_other_data(student, rng):
    """`random_split` is right for other shapes and cuts."""
    seed = rng.integer(1, 9999)
    for rows, features, ends, sizes in [
        (9, 1, (0.6, 0.8), [5, 2, 2]),
        (3, 4, (0.6, 0.8), [1, 1, 1]),
        (23, 30, (0.15, 0.4), [3, 6, 14]),
    ]:
        data = table(rng, rows, features)
        assert_sizes([len(part) for part in shuffled(student, data, seed, *ends)], sizes)
    for ends, sizes in [((0.5, 1.0), [11, 12, 0]), ((0.5, 0.51), [11, 0, 12])]:
        if (pairs := student.run(split_or_refuse, "random_split", data, seed, *ends)) != "refused":
            assert_sizes([len(as_tensor(x)) for x, _ in as_parts(pairs, 3)], sizes)


@pytest.mark.points(0.5)
@pytest.mark.needs("test_same_seed")
def test_other_seeds(student, rng):
    """Small and large seeds each give a split of their own, every time."""
    data = table(rng, 64)
    seeds = [0, 1, 2, 42, rng.integer(10**6, 2**30)]
    splits = [shuffled(student, data, seed, *EIGHTHS) for seed in seeds]
    expect(len({frozenset(split[0]) for split in splits}) == 5, "Two seeds give the same split.")
    expect(shuffled(student, data, 0, *EIGHTHS) == splits[0], "Seed 0 gives different splits.")
    expect(sorted(splits[0][0]) != list(range(40)), "Seed 0 does not shuffle.")
