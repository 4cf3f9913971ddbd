"""A real Dask scheduler and two worker processes, on loopback."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from classes import command, results, wait_for_results, write
from support import GRADE, grade, wait_until
from tiny import RIGHT, attempting

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="a batch needs the sandbox")


# Without its periodic reshuffles, Dask leaves a job where it first put it.
NO_RESHUFFLES = {
    "DASK_DISTRIBUTED__SCHEDULER__WORK_STEALING": "False",
    "DASK_DISTRIBUTED__SCHEDULER__ACTIVE_MEMORY_MANAGER__START": "False",
}


@pytest.fixture
def scheduler_settings():
    return {}


@pytest.fixture
def cluster(tmp_path, scheduler_settings):
    """The scheduler's address, and a function that adds a worker."""
    with ExitStack() as stack:

        def start(role, *arguments, **environment):
            call = [sys.executable, "-m", f"distributed.cli.dask_{role}", *map(str, arguments)]
            call += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            process = subprocess.Popen(
                call, cwd=tmp_path, env=os.environ | environment, stderr=subprocess.DEVNULL
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        def add_worker(name, *arguments, **environment):
            own = ["--no-nanny", "--nthreads", 1, "--local-directory", tmp_path / name]
            return start("worker", address, *own, *arguments, **environment)

        card = tmp_path / "scheduler.json"
        scheduler = start("scheduler", "--port", 0, "--scheduler-file", card, **scheduler_settings)
        while not (card.exists() and card.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.05)
        address = json.loads(card.read_text())["address"]
        yield address, add_worker


def wait_for_workers(address, count):
    with distributed.Client(address) as client:
        client.wait_for_workers(count, timeout=120)


def test_grades_equal_the_local_ones_though_a_worker_is_killed(cluster, tmp_path, tiny_course):
    address, add_worker = cluster
    doomed = add_worker("doomed", "--resources", "GPU=1")
    slow = "import time\n" + RIGHT.replace("return -x", "time.sleep(0.05)\n    return -x")
    answers = [slow, slow.replace("2 * x", "x**2"), slow.replace("-x", "x"), "def double("]
    download = write(tmp_path / "in", {f"s{n}.py": f"#{n}\n{answers[n % 4]}" for n in range(20)})
    arguments = ["batch", download, "--course", tiny_course, "--seed", 7, "--out"]
    assert grade(*arguments, tmp_path / "local", cwd=tmp_path).returncode == 0
    wait_for_workers(address, 1)

    arguments += [tmp_path / "remote", "--scheduler", address, "--resource"]
    assert "No worker has TPU" in command(*arguments, "TPU").output
    call = [GRADE, *map(str, arguments), "GPU"]
    with subprocess.Popen(call, stderr=subprocess.PIPE, text=True) as batch:
        wait_for_results(batch, tmp_path / "remote", 4)
        doomed.send_signal(signal.SIGSTOP)  # with jobs in hand, and the only copy of the course
        add_worker("survivor", "--resources", "GPU=1")
        wait_for_workers(address, 2)
        doomed.kill()
        assert batch.wait() == 0, batch.stderr.read()
    assert list((tmp_path / "doomed").rglob("test_ex01_hidden.py"))
    assert results(tmp_path / "remote") == results(tmp_path / "local")
    assert {line["isolation"] for line in results(tmp_path / "remote").values()} == {"sandbox"}
    assert not list((tmp_path / "survivor").rglob("*.py"))


@pytest.mark.parametrize("scheduler_settings", [NO_RESHUFFLES], ids=["no reshuffles"])
def test_every_worker_with_the_resource_is_given_jobs(cluster, tmp_path, out, tiny_course):
    address, add_worker = cluster
    for name, resource in [("first", "GPU=1"), ("second", "GPU=1"), ("other", "TPU=1")]:
        add_worker(name, "--name", name, "--resources", resource)
    download = write(tmp_path / "in", {f"s{n}.py": f"#{n}\n{RIGHT}" for n in range(30)})
    arguments = ["batch", download, "--out", out, "--course", tiny_course, "--scheduler", address]
    wait_for_workers(address, 3)
    assert grade(*arguments, "--resource", "GPU", cwd=tmp_path).returncode == 0

    def has_graded(dask_worker):
        events = dask_worker.state.log
        return dask_worker.name, any(str(event[0]).startswith("grade-") for event in events)

    with distributed.Client(address) as client:
        graded = dict(client.run(has_graded).values())
    assert graded == {"first": True, "second": True, "other": False}


def test_ctrl_c_leaves_no_course_on_a_busy_worker(cluster, tmp_path, out, tiny_course):
    address, add_worker = cluster
    (scratch := tmp_path / "scratch").mkdir()
    add_worker("busy", TMPDIR=str(scratch))
    waiting = "open('started', 'w')\nwhile os.path.exists('started'): pass"
    download = write(tmp_path / "in", {"al.py": attempting(waiting)})
    arguments = ["batch", download, "--out", out, "--course", tiny_course, "--scheduler", address]
    wait_for_workers(address, 1)
    with subprocess.Popen([GRADE, *map(str, arguments)], stderr=subprocess.DEVNULL) as batch:
        wait_until(lambda: any(scratch.glob("*/started")))
        batch.send_signal(signal.SIGINT)
        assert batch.wait() == 130
    [course] = (tmp_path / "busy").rglob("course-*")
    next(scratch.glob("*/started")).unlink()
    wait_until(lambda: not course.exists())


def test_a_worker_with_another_torch_is_a_clear_error(cluster, tmp_path, out, tiny_course):
    address, add_worker = cluster
    other = write(tmp_path / "site", {"torch-1.0.dist-info/METADATA": "Name: torch\nVersion: 1.0"})
    add_worker("old", PYTHONPATH=str(other))
    wait_for_workers(address, 1)
    download = write(tmp_path / "in", {"al.py": RIGHT, "bo.py": RIGHT})
    run = command("batch", download, "--out", out, "--course", tiny_course, "--scheduler", address)
    assert (run.exit_code, "another version of torch: 1.0" in run.output) == (2, True)
