"""`grade validate` warns of a check that a right answer could fail."""

from grader.authoring.validation.fragility import fragile_checks
from grader.course.course import load_course
from grader.judging.jobs import Settings
from grader.judging.pool import JudgePool

MANIFEST = """
title: Fragile
required: ["softmax(x)", "variance(x)", "draw(count)", "accuracy()"]
"""
REFERENCE = """
import torch

def softmax(x):
    return x.softmax(1)

def variance(x):
    return (x * x).mean(0) - x.mean(0) ** 2

def draw(count):
    return torch.randn(count)

def accuracy():
    return 0.855
"""
CHECKS = '''
import pytest
import torch
from grader import assert_at_least, assert_close, assert_gradients

pytestmark = pytest.mark.points(1)

def test_sound(student, reference, rng):
    """Sound."""
    assert_gradients(student, reference, rng, "softmax", 100 * rng.tensor(4, 5))
    x = rng.tensor(9, 3)
    assert_close(student.variance(x), reference.variance(x))
    assert_at_least(student.accuracy(), 0.8)

def test_seeded(student, reference):
    """The check itself fixes the random numbers."""
    def seeded(code):
        torch.manual_seed(3)
        return code.draw(5)
    assert_close(student.run(seeded), reference.run(seeded))

def test_exact(student, reference, rng):
    """Asks for every bit."""
    x = rng.tensor(4, 5)
    assert torch.equal(student.softmax(x), reference.softmax(x))

def test_cancelling(student, reference, rng):
    """Compares what rounding leaves."""
    x = 300 + rng.tensor(9, 3)
    assert_close(student.variance(x), reference.variance(x))

def test_random(student, reference):
    """Rests on the order in which random numbers are drawn."""
    assert_close(student.draw(5), reference.draw(5))

def test_threshold(student):
    """Leaves no room."""
    assert_at_least(student.accuracy(), 0.85)
'''
FILES = {
    "exercises/course.yaml": "format: 1\ntitle: Fragile\n",
    "exercises/ex01/exercise.yaml": MANIFEST,
    "exercises/ex01/test_ex01.py": CHECKS,
    "solutions/ex01/ex01.py": REFERENCE,
}


def test_fragile_checks_are_found_without_an_alternative(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    with JudgePool(Settings(course_root=str(tmp_path))) as pool:
        warnings = fragile_checks(load_course(tmp_path).exercise("ex01"), 0, pool)
    fragile = {warning.parameters["check"] for warning in warnings}
    assert fragile == {"test_exact", "test_cancelling", "test_random", "test_threshold"}
