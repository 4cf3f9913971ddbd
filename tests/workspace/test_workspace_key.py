"""A student's copy has no solutions, yet grades and names mistakes as the full course does."""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
import torch
from known_answers import job_of, judges, verdicts
from support import ROOT, exercise, grade, job, mistaken_source, reference_source

from grader.checking.answer_key.practice import read_practice_key
from grader.checking.answer_key.questions import Request
from grader.checking.answer_key.shipped import ShippedSolution
from grader.checking.inputs import Inputs, derive_seed
from grader.core.errors import GraderFault, UsageError
from grader.course.course import load_course
from grader.sandbox.worker import WorkerSettings
from grader.worker.messages import Call
from grader.worker.wire import origin_of, pack, unpack

WHOLE_COURSE = "GRADER_TEST_WHOLE_COURSE"
OTHER_PYTHON = "GRADER_TEST_OLD_TORCH_PYTHON"


@pytest.fixture(scope="module")
def compared(small_course, pristine, tmp_path_factory):
    """A full course and a workspace of it: ex03 alone, unless WHOLE_COURSE is set."""
    if not os.environ.get(WHOLE_COURSE):
        return small_course, pristine
    root = tmp_path_factory.mktemp("whole").resolve()
    done = grade("init", root, "--course", ROOT, cwd=root)
    assert done.returncode == 0, done.stderr
    return ROOT, root


@pytest.fixture(scope="module")
def full_verdicts(compared, cache_folder):
    with judges(compared[0], os.cpu_count(), cache_folder=str(cache_folder)) as pool:
        return verdicts(compared[0], pool)


def test_agrees_with_the_full_course_on_every_known_mistake(compared, full_verdicts):
    with judges(compared[1], os.cpu_count()) as pool:
        assert verdicts(compared[0], pool) == full_verdicts
    assert sum(bool(verdict["mistakes"]) for verdict in full_verdicts.values()) > 50


@pytest.mark.skipif(
    not os.environ.get(OTHER_PYTHON),
    reason=f"{OTHER_PYTHON} does not name a Python with torch-grader and an older torch",
)
def test_works_on_an_older_torch(compared, full_verdicts):
    script = Path(__file__).with_name("known_answers.py")
    command = [os.environ[OTHER_PYTHON], script, *compared]
    version, found = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert torch.__version__ > version
    assert found == full_verdicts


def test_agrees_on_the_simulated_device(compared):
    def answers(exercise):
        right = reference_source(exercise.id)
        if exercise.id != "ex03":
            return {"right": right}
        return {
            "right": right,
            "leaves the device": "def predict(x, w, b): return (x @ w + b).cpu()",
            "stays on the CPU": right.replace("train_x.new_ones", "torch.ones"),
            "wrong sign": mistaken_source("ex03", "wrong-sign"),
        }

    found = []
    for root in compared:
        with judges(root, device="sim") as pool:
            found.append(verdicts(compared[0], pool, answers))
    assert found[0] == found[1]
    assert set(found[1]["ex03: right"]["checks"].values()) == {"passed"}
    assert found[1]["ex03: leaves the device"]["checks"]["test_predict[one row]"] == "failed"
    assert [*found[1]["ex03: stays on the CPU"]["mistakes"]] == ["device-mismatch"]
    assert [*found[1]["ex03: wrong sign"]["mistakes"]] == ["wrong-sign"]


def first_call(pristine, device):
    """The key's answer to `predict`, as a function of the arguments; and the right arguments."""
    case = "test_predict[several rows]"
    ex03 = load_course(pristine).exercise("ex03")
    rng = Inputs(derive_seed(0, "ex03", case))
    n, d = rng.sizes(2, low=3)  # drawn as the check draws them
    x, _, weight, bias = (rng.nonzero(*shape) for shape in [(n, d), (n, 1), (d, 1), ()])
    solution = ShippedSolution(ex03, 0, WorkerSettings(None, device, None))

    def answer(*args):
        call = Call(0, b"", pack((("predict", [*args], {}), {})), 0)
        return solution.answer(Request(f"{case}#0", call))

    return answer, x, weight, bias


def test_arguments_may_differ_in_their_last_digits_only(pristine):
    answer, x, weight, bias = first_call(pristine, "cpu")
    torch.testing.assert_close(answer(x * (1 + 3e-7), weight, bias), x @ weight + bias)
    for other in (x * 1.1, x[1:], x.double()):
        with pytest.raises(GraderFault, match="no answer for this"):
            answer(other, weight, bias)


def test_answers_are_expected_on_the_device_in_use(pristine):
    answer, *arguments = first_call(pristine, "cuda")
    assert origin_of(answer(*arguments)) == "cuda"


def test_holds_nothing_private(pristine):
    ex03 = load_course(pristine).exercise("ex03")
    key = read_practice_key(ex03)
    assert key.has_hidden
    plain = gzip.decompress(ex03.practice_key.read_bytes())
    hidden = re.findall(rb"def (test_\w+)", exercise("ex03").hidden_checks.read_bytes())
    assert hidden and not [name for name in hidden if name in plain]
    for source in (b"x @ weight", b"optimizer.zero_grad", b"param_groups", str(ROOT).encode()):
        assert source not in plain
    assert unpack(key.answers["test_predict[one row]#0"][0].value).shape == (1, 1)
    assert not (pristine / "solutions").exists()


def test_another_seed_is_refused(pristine_pool):
    with pytest.raises(UsageError, match="Seed 7 needs the course with its solutions"):
        pristine_pool.grade(job("ex03", reference_source("ex03"), seed=7))


def newer(key):
    return gzip.compress(msgspec.msgpack.encode({"format": 3}))


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("practice.key", lambda key: key[:-20], "practice.key is damaged"),
        ("practice.key", lambda key: key[:900] + b"?" + key[901:], "practice.key is damaged"),
        ("practice.key", lambda key: b"", "practice.key is damaged"),
        ("practice.key", newer, "needs a newer torch-grader"),
        ("practice.key", None, "practice.key is missing"),
        ("test_ex03.py", lambda checks: b"\n" + checks, "test_ex03.py was edited"),
        ("test_ex03.py", None, "test_ex03.py is missing"),
    ],
)
def test_a_key_that_does_not_fit_is_refused(workspace, file, change, message):
    ex03 = load_course(workspace).exercise("ex03")
    path = ex03.folder / file
    path.write_bytes(change(path.read_bytes())) if change else path.unlink()
    with pytest.raises(UsageError, match=message):
        read_practice_key(ex03)


def test_plain_pytest_with_windows_line_endings(workspace):
    ex03 = load_course(workspace).exercise("ex03")
    checks = ex03.public_checks.read_bytes()
    ex03.public_checks.write_bytes(b"\xef\xbb\xbf" + checks.replace(b"\n", b"\r\n"))
    ex03.stub.write_text(mistaken_source("ex03", "zero-grad-missing"))
    command = [sys.executable, "-m", "pytest", "-q"]
    done = subprocess.run(command, cwd=workspace, capture_output=True, text=True)
    assert done.returncode == 1
    assert "Mistake zero-grad-missing" in done.stdout
    assert "more remain, which your instructor runs" in done.stdout


def test_a_workspace_of_format_1_still_grades(tmp_path):
    """The zip is a release of what `grade new ex01` wrote. Never make it again."""
    shutil.unpack_archive(Path(__file__).with_name("format1.zip"), tmp_path)
    ex01 = load_course(tmp_path).exercise("ex01")
    with judges(tmp_path) as pool:
        assert pool.grade(job_of(ex01, "def center(x): return x - x.mean(0)")).all_passed
        wrong = pool.grade(job_of(ex01, "def center(x): return x - x.mean()"))
    assert [mistake.id for mistake in wrong.mistakes] == ["overall-mean"]
