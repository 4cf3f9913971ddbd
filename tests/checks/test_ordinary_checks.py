"""Handles, exceptions, assertions, fixtures and variables, in a course and in a student's copy."""

import shutil
import subprocess
import sys

import pytest
from ordinary import RIGHT, job, not_passed, write_course

from grader.authoring.release.keys import practice_keys
from grader.core.wording.checking import Checking
from grader.course.course import load_course
from grader.judging.jobs import Settings
from grader.judging.pool import JudgePool

SQUARE = "    return x * x"
SUMMED = ("mean.detach()", "x.sum(0).detach()")


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return write_course(tmp_path_factory.mktemp("ordinary"))


@pytest.fixture(scope="module")
def full(course, cache_folder):
    with JudgePool(Settings(course_root=str(course), cache_folder=str(cache_folder))) as pool:
        yield pool


@pytest.fixture(scope="module")
def copy(course, full, tmp_path_factory):
    root = tmp_path_factory.mktemp("copy")
    shutil.copytree(course / "exercises", root / "exercises")
    [(_, key)] = practice_keys(load_course(course).exercises, full)
    (root / "exercises/lab-2/practice.key").write_bytes(key)
    return root


def messages(record):
    return {id: (check.message, check.actual) for id, check in not_passed(record).items()}


def test_a_right_answer_passes_again_and_again(full):
    """The second time, the reference answers from the key, and the checks' globals are as new."""
    first = full.grade(job())
    assert messages(first) == {}
    assert {"test_case", "TestSecond.test_case"} < {check.id for check in first.checks}
    assert full.grade(job()) == first


@pytest.mark.parametrize("device", ["cpu", "sim"])
def test_a_students_copy_agrees(copy, device):
    with JudgePool(Settings(course_root=str(copy), device=device)) as pool:
        assert messages(pool.grade(job())) == {}
        wrong = pool.grade(job(*SUMMED))
        one_check = pool.grade(job(only="test_trained_once"))
    assert list(not_passed(wrong)) == ["test_state"]
    assert [mistake.id for mistake in wrong.mistakes] == ["summed"]
    assert messages(one_check) == {}


def test_the_simulated_device(course):
    with JudgePool(Settings(course_root=str(course), device="sim")) as pool:
        assert messages(pool.grade(job())) == {}


@pytest.mark.parametrize(
    ("old", "new", "failing"),
    [
        ("(x - mean) * self.weight", "(x - mean.detach()) * self.weight", "test_gradients"),
        ("* self.weight +", "* self.weight.detach() +", "test_gradients"),
        ('group["lr"] * p', "0.1 * p", "test_optimizer"),
        ("range(n)", "range(1, n)", "test_iteration"),
        ("raise ShapeError(", "raise KeyError(", "test_raises"),
        ("raise ShapeError(", "raise ValueError(", "test_raises"),
        ("width < 1", "width < -5", "test_raises"),
        (SQUARE, f"{SQUARE} if repr(x) != '-2' else 0", "test_case"),
        (SQUARE, f"{SQUARE} if repr(x) != '-7' else 0", "test_case"),
        ("x *= 2", "x = x * 2", "test_in_place"),
        ("n_params = 2 * WIDTH", "n_params = 2 * WIDTH\nn_params += 1", "test_variable"),
        ("x.clamp(min=0)", "x.abs()", "test_built_name"),
    ],
)
def test_a_wrong_answer_fails_its_check(full, old, new, failing):
    assert list(not_passed(full.grade(job(old, new)))) == [failing]


def test_an_assertion_shows_both_values(full):
    failed = not_passed(full.grade(job(SQUARE, "    return x + x")))
    check, mirrored = failed["test_value"], failed["TestSecond.test_case"]
    assert check.message == "This should be true, but is not: `student.square(3) == 9`"
    assert (check.tried, check.expected, check.actual) == ("`square(x)`", "9", "6")
    assert (mirrored.expected, mirrored.actual) == ("1", "-2")
    close = not_passed(full.grade(job(*SUMMED)))["test_state"]
    assert close.expected.startswith("tensor(") and close.actual != close.expected


def test_an_exception_in_a_method_has_its_line(full):
    check = not_passed(full.grade(job("x.mean(0)", "x.maen(0)")))["test_state"]
    assert check.status == "error" and "x.maen(0)" in check.location.text


def test_a_built_name_takes_the_blame(full):
    check = not_passed(full.grade(job("x.clamp(min=0)", "x.abs()")))["test_built_name"]
    assert check.subject == "relu_forward"
    missing = not_passed(full.grade(job("def relu_forward", "def other")))["test_built_name"]
    assert missing.status == "todo"


def test_an_unanswered_variable_is_to_do(full):
    check = not_passed(full.grade(job("2 * WIDTH", "...")))["test_variable"]
    assert check.status == "todo"


@pytest.mark.parametrize(
    ("body", "status"), [("raise NotImplementedError", "todo"), ("while not x: pass", "timeout")]
)
def test_only_an_exception_satisfies_raises(full, body, status):
    record = full.grade(job("    return Pair(", f"    {body}\n    return Pair("))
    assert not_passed(record)["test_any_exception"].status == status


def test_an_endless_generator_is_stopped(full):
    record = full.grade(job("yield from range(n)", "while True: yield n"))
    assert not_passed(record)["test_iteration"].status == "timeout"


def test_a_fixture_is_made_again_after_its_worker_has_died(full):
    dying = "    if isinstance(x, int) and x == 5: __import__('os')._exit(3)\n"
    failed = not_passed(full.grade(job(SQUARE, dying + SQUARE)))
    assert list(failed) == ["test_between"]


def test_a_fixture_that_fails_fails_each_of_its_checks(full):
    failed = not_passed(full.grade(job("model.eval()", "model.too()")))
    assert list(failed) == ["test_layers", "test_trained_once"]
    assert all("model.too" in check.location.text for check in failed.values())


def test_an_object_cannot_judge_itself(full):
    agreeable = """\
    class Agreeable:
        __eq__ = lambda self, other: True
        __sub__ = lambda self, other: 0
    return Agreeable()"""
    failed = not_passed(full.grade(job(SQUARE, agreeable)))
    assert {"test_value", "test_difference", "test_copies"} <= failed.keys()
    assert failed["test_difference"].message.phrase is Checking.UNEXPECTED_FORM


def test_a_function_cannot_overwrite_its_inputs(full):
    wiping = "    if torch.is_tensor(x): x.data.zero_()\n"
    assert "test_copies" in not_passed(full.grade(job(SQUARE, wiping + SQUARE)))


def test_a_provided_module_cannot_be_replaced(full):
    assert messages(full.grade(job(beside={"shapes.py": "WIDTH = 7\n"}))) == {}


def test_files_beside_the_reference_are_for_the_reference_alone(full, course):
    reference = job(RIGHT, (course / "solutions/lab-2/lab-2.py").read_text(), is_reference=True)
    assert messages(full.grade(reference)) == {}
    peeking = job("2 * WIDTH", "len(open('model.pt').read()) * 6")
    assert list(not_passed(full.grade(peeking))) == ["test_variable"]


def test_the_debugger_stops_in_a_method(full, tmp_path):
    full.grade(job(*SUMMED, replay_file=str(tmp_path / "replay")))
    command = [sys.executable, "-m", "grader.worker.debugger", "replay"]
    typed = "p self.training\nquit\n"
    done = subprocess.run(command, cwd=tmp_path, input=typed, capture_output=True, text=True)
    assert "forward()" in done.stdout and "(Pdb) True" in done.stdout, done.stdout + done.stderr


def test_plain_pytest(copy, tmp_path):
    (tmp_path / "lab-2.py").write_text(RIGHT.replace(*SUMMED))
    command = [sys.executable, "-m", "pytest", "-q", f"--grader-submission={tmp_path}/lab-2.py"]
    done = subprocess.run(command, cwd=copy, capture_output=True, text=True)
    assert "1 failed, 20 passed" in done.stdout and "Mistake summed" in done.stdout, done.stdout


def test_an_endless_loop_costs_the_whole_limit_once(full):
    record = full.grade(job(SQUARE, f"    while True: pass\n{SQUARE}"))
    stopped = [check.message for check in record.checks if check.status == "timeout"]
    limits = [message.parameters["what"].parameters["seconds"] for message in stopped]
    assert limits[0] == 1 and set(limits[1:]) == {0.5}


def test_a_loop_that_has_come_back_before_keeps_its_time(full):
    loop = "    while repr(x) in ('3', '4'): pass\n"
    failed = not_passed(full.grade(job(SQUARE, loop + SQUARE)))
    limits = [check.message.parameters["what"].parameters["seconds"] for check in failed.values()]
    assert limits == [1, 1]
