"""The example course on deep learning: short checks that hold in a students' copy, on a device."""

import pytest
from known_answers import job_of, judges
from support import ROOT

from grader.course.course import load_course

EXAMPLE = ROOT / "examples/deep-course"
# A slip in the reference, which the public checks must catch.
SLIPS = {
    "attention": ("softmax(dim=-1)", "softmax(dim=-2)"),
    "backprop": ("1 - out**2", "1 + out**2"),
    "batchnorm": ("var + self.eps", "var - self.eps"),
    "cnn": ("labels[rows]", "labels[: len(rows)]"),
    "loop": ("        optimizer.zero_grad()\n", ""),
}


@pytest.mark.parametrize("name", SLIPS)
def test_the_checks_take_under_25_lines(name):
    assert len(load_course(EXAMPLE).exercise(name).public_checks.read_text().splitlines()) < 25


def slipped(exercise):
    """The wrong source, and the line of the slip."""
    source, (old, new) = exercise.reference.read_text(), SLIPS[exercise.id]
    return source.replace(old, new), source.partition(old)[0].count("\n") + 1


def test_a_slip_gets_its_line_without_a_catalogue():
    with judges(EXAMPLE) as pool:
        for name in ("attention", "batchnorm", "cnn"):
            exercise = load_course(EXAMPLE).exercise(name)
            wrong, line = slipped(exercise)
            assert (
                pool.grade(job_of(exercise, wrong, search=True)).findings[0].location.line == line
            )


def test_the_students_copy_tells_right_from_wrong_on_another_device(run, tmp_path):
    assert run("release", tmp_path, cwd=EXAMPLE).exit_code == 0
    with judges(tmp_path, device="sim") as pool:
        for exercise in load_course(EXAMPLE).exercises:
            right = exercise.alternatives[0].read_text()
            assert pool.grade(job_of(exercise, right)).all_passed
            record = pool.grade(job_of(exercise, slipped(exercise)[0], search=False))
            assert {check.status for check in record.checks} - {"passed"} == {"failed"}
