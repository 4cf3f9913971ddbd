"""Workers that are started before their submission comes."""

import os
import sys

import psutil
import pytest
from msgspec.structs import replace
from support import wait_until
from tiny import answer, attempting, result_of

from grader.judging.jobs import Settings
from grader.judging.pool import JudgePool

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the fork server needs Linux")


@pytest.fixture(scope="module")
def judge(tiny_course):
    with JudgePool(Settings(course_root=str(tiny_course), stand_by=True)) as pool:
        yield pool


def is_worker(child):
    """A worker leads its own session, unlike the `rm` that clears up after one."""
    try:
        return os.getsid(child.pid) == child.pid
    except ProcessLookupError:
        return False


def next_worker(judge):
    server = psutil.Process(result_of(judge, "return os.getppid()"))
    earlier = {child.pid for child in server.children()}
    earlier.add(result_of(judge, "return os.getpid()"))

    def newer():
        return [c for c in server.children() if c.pid not in earlier and is_worker(c)]

    wait_until(newer)
    return newer()[0]


def test_the_worker_that_waited_is_used_once(judge):
    waiting = next_worker(judge)
    leave_traces = "torch.trace_left = 1\nopen('trace', 'w')\nreturn os.getpid()"
    assert result_of(judge, leave_traces) == waiting.pid
    look = "return hasattr(torch, 'trace_left'), os.path.exists('trace')"
    assert result_of(judge, look) == (False, False)


def test_one_that_died_while_it_waited_costs_nothing(judge):
    next_worker(judge).kill()
    assert result_of(judge, "return True") is True


def test_large_files_arrive_whole(judge):
    next_worker(judge)
    job = answer(attempting("return os.path.getsize('data.bin') == 4 << 20"), "ex02_window")
    files = job.submission.files | {"data.bin": bytes(4 << 20)}
    record = judge.grade(replace(job, submission=replace(job.submission, files=files)))
    assert record.all_passed
