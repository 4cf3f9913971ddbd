import pytest
import torch
from support import ROOT, grade
from tiny import RIGHT, answer, doubling, result_of

from grader.core.errors import UsageError
from grader.judging.jobs import Settings
from grader.judging.pool import JudgePool

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")


def on_device(course, device, size=1):
    return JudgePool(Settings(course_root=str(course), device=device), size)


@pytest.fixture(scope="module")
def simulated(tiny_course):
    with on_device(tiny_course, "sim") as pool:
        yield pool


def test_the_device_reaches_the_checks(simulated):
    record = simulated.grade(answer(doubling("assert x.device.type == 'sim'")))
    assert (record.score, record.device) == (5, "sim")


@pytest.mark.parametrize(
    ("bug", "told"),
    [
        ("x + torch.zeros(x.shape)", "same device"),
        ("x.detach().numpy()", "cpu()"),
        ("x.cuda()", "CUDA"),
    ],
)
def test_the_simulation_reports_device_bugs_with_their_line(simulated, bug, told):
    check = simulated.grade(answer(doubling(bug))).checks[0]
    assert (check.status, check.location.line) == ("error", 5)
    assert told in check.message


def test_what_the_simulation_cannot_run_is_skipped(simulated):
    record = simulated.grade(answer(doubling("x.detach().to_sparse()")))
    assert record.checks[0].status == "skipped" and record.all_passed


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a CUDA GPU")
def test_a_missing_device_is_a_clear_error(tiny_course):
    with on_device(tiny_course, "cuda") as pool, pytest.raises(UsageError, match="cuda is not av"):
        pool.grade(answer(RIGHT))


def test_auto_takes_what_there_is(tiny_course):
    with on_device(tiny_course, "auto") as pool:
        record = pool.grade(answer(RIGHT))
    assert record.score == 5 and (record.device == "cuda") == torch.cuda.is_available()


@needs_cuda
def test_right_answers_get_full_marks_on_cuda():
    run = grade("validate", "--device", "cuda", "--no-mistakes", cwd=ROOT)
    assert run.returncode == 0, run.stdout


@needs_cuda
def test_cuda_is_confined_and_exact(tiny_course):
    with on_device(tiny_course, "cuda") as pool:
        assert pool.environment().isolation == "sandbox"
        assert result_of(pool, f"os.listdir({str(tiny_course)!r})") == "refused"
        assert result_of(pool, "return torch.backends.cudnn.allow_tf32") is False


@needs_cuda
@pytest.mark.parametrize(
    "disaster",
    ["torch.empty(10**11, device=x.device)", "x[torch.tensor([10**6], device=x.device)].cpu()"],
)
def test_a_disaster_on_the_gpu_stays_with_its_worker(tiny_course, disaster):
    jobs = [("bad", answer(doubling(disaster))), ("good", answer(RIGHT))]
    with on_device(tiny_course, "cuda", size=2) as pool:
        scores = {name: record.score for name, record in pool.grade_all(jobs)}
    assert scores == {"bad": 3, "good": 5}
