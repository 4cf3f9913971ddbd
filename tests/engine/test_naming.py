"""Telling apart known mistakes whose numbers are nearly the same."""

import math

import pytest
from support import ROOT, job, mistaken_source, reference_source

from grader.checking.failure import Symptom
from grader.diagnosis.symptoms import distance, is_clearly_closer

# Under these, a loop that never clears its gradients is within the tolerance of another mistake.
CLOSE_CALLS = [1118, 1022779876641421474]


def names(pool, source, seed):
    return [mistake.id for mistake in pool.grade(job("ex03", source, seed=seed)).mistakes]


@pytest.mark.parametrize("seed", CLOSE_CALLS)
def test_the_far_closer_mistake_is_named(pool, seed):
    source = (ROOT / "examples/ex03_no_zero_grad.py").read_text()
    assert names(pool, source, seed) == ["zero-grad-missing"]


def test_so_is_its_rival(pool):
    source = mistaken_source("ex03", "one-grad-cleared")
    assert names(pool, source, 1118) == ["one-grad-cleared"]


def test_an_answer_between_two_mistakes_gets_no_name(pool):
    source = reference_source("ex03").replace("lr=lr)", "lr=lr, momentum=0.95)")
    assert "momentum" in source
    assert names(pool, source, 1022779876641421474) == []


def test_rounding_noise_decides_nothing():
    assert not is_clearly_closer(0.0, 1e-5)
    assert is_clearly_closer(1e-7, 1e-3)


@pytest.mark.parametrize(
    ("seen", "known", "expected"),
    [
        ((), (), 0),
        ((0, math.nan, math.inf), (0, math.nan, math.inf), 0),
        ((1.5,), (1,), 0.25),
        ((1,), (0,), math.inf),
        ((1,), (math.inf,), math.inf),
        ((math.nan,), (1,), math.inf),
        ((1, 1), (1,), math.inf),
    ],
)
def test_distance(seen, known, expected):
    assert distance(Symptom(values=seen), Symptom(values=known)) == expected
