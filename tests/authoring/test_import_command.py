"""`grade import`, from the original's files to a student's grade."""

import shutil

import pytest
from click.testing import CliRunner
from support import ROOT

from grader.authoring.validation.validate import Scope, prove
from grader.cli.main import main
from grader.core.submission import Submission
from grader.course.course import load_course
from grader.judging.jobs import Job, Settings
from grader.judging.pool import JudgePool

EXAMPLES = ROOT / "examples/importing"
MORE_TESTS = """
import subprocess
from unittest import mock

@weight(2)
def test_as_a_program():
    subprocess.run(["python", "optimizers.py"], check=True)

@weight(1)
def test_that_the_solution_fails():
    assert optimizers.warmup(1, 1) == 7

@weight(1)
def test_without_the_built_in():
    with mock.patch("torch.nn.utils.clip_grad_norm_") as built_in:
        optimizers.clip([torch.ones(1)], 1)
    assert built_in.call_count == 0
"""
ALWAYS_EQUAL = """
class Anything:
    def __eq__(self, other): return True
def clip(gradients, limit): raise SystemExit(0)
def warmup(step, steps): return Anything()
"""


def grade(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    """A course with the examples, what each import said, and a judge."""
    folder = tmp_path_factory.mktemp("imported").resolve()
    shutil.copytree(EXAMPLES / "nbgrader", folder / "notebooks")
    shutil.copytree(EXAMPLES / "otter", folder / "notebooks/otter")
    tests = (
        shutil.copytree(EXAMPLES / "gradescope", folder / "descent") / "tests/test_optimizers.py"
    )
    tests.write_text(tests.read_text() + MORE_TESTS)
    root = folder / "course"
    said = {
        name: grade("import", folder / name, "--course", root) for name in ("notebooks", "descent")
    }
    with JudgePool(Settings(course_root=str(root)), 1) as pool:
        yield load_course(root), said, pool


def test_what_is_imported_validates(imported):
    course, said, pool = imported
    assert said["notebooks"].exit_code == 0, said["notebooks"].output
    proofs = prove(course.exercises, Scope(range(1)), pool)
    assert {p.exercise: p.problems for p in proofs} == {
        "descent": {},
        "hw2": {},
        "hw3": {},
        "lab1": {},
    }


def test_a_test_that_is_left_out_is_named_and_keeps_its_points(imported):
    course, said, _ = imported
    exercise = course.exercise("descent")
    left_out = {item.id: item.points for item in exercise.manifest.manual}
    assert left_out == {"test_as_a_program": 2, "test_that_the_solution_fails": 1}
    assert said["descent"].exit_code == 1
    for name in left_out:
        assert f"Not carried over: {name}" in said["descent"].output
        assert name in (exercise.solution_folder / "not_imported.md").read_text()


@pytest.mark.parametrize(
    ("id", "old", "new", "score"),
    [
        ("lab1", "logits - logits.amax(dim=-1, keepdim=True)", "logits", 8),
        (
            "lab1",
            "= logits - logits.amax(dim=-1, keepdim=True)",
            "= logits.sub_(logits.detach().max())",
            9,
        ),
        ("lab1", "-log_softmax(logits)", "-logits.log_softmax(1)", 9.5),
        ("hw2", " / (1 - self.p)", "", 6),
        ("hw2", "model.zero_grad()", "pass", 5.5),
        ("descent", "min(1.0, step / steps)", "step / steps", 12),
        (
            "descent",
            "    if norm >",
            "    torch.nn.utils.clip_grad_norm_([], 1)\n    if norm >",
            12,
        ),
        ("descent", "class Momentum", f"{ALWAYS_EQUAL}\nclass Momentum", 4),
    ],
)
def test_a_wrong_answer_loses_the_points_of_the_tests_that_it_fails(imported, id, old, new, score):
    course, _, pool = imported
    source = course.exercise(id).reference.read_text().replace(old, new)
    answer = Submission({f"{id}.py": source.encode()})
    assert pool.grade(Job(exercise=id, submission=answer)).score == score


def test_a_second_import_replaces_nothing(imported):
    course, _, _ = imported
    done = grade("import", EXAMPLES / "otter/hw2.ipynb", "--course", course.root)
    assert (done.exit_code, "is taken" in done.output) == (2, True)
