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
    "cnn": ("            optimizer.step()\n", ""),
    "loop": ("        optimizer.zero_grad()\n", ""),
}


@pytest.mark.parametrize("name", SLIPS)
def test_the_checks_take_under_25_lines(name):
    assert len(load_course(EXAMPLE).exercise(name).public_checks.read_text().splitlines()) < 25


def test_the_students_copy_tells_right_from_wrong_on_another_device(run, tmp_path):
    assert run("release", tmp_path, cwd=EXAMPLE).exit_code == 0
    with judges(tmp_path, device="sim") as pool:
        for exercise in load_course(EXAMPLE).exercises:
            right = exercise.alternatives[0].read_text()
            wrong = exercise.reference.read_text().replace(*SLIPS[exercise.id])
            assert pool.grade(job_of(exercise, right)).all_passed
            record = pool.grade(job_of(exercise, wrong, search=False))
            assert {check.status for check in record.checks} - {"passed"} == {"failed"}
