import os
import signal
import subprocess
import sys

import psutil
import pytest
from support import GRADE, grade, has_ended, wait_until
from tiny import attempting

from grader.sandbox import daemon
from grader.sandbox.launch import daemon_is_allowed

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the daemon needs Linux")


@pytest.fixture
def run(tiny_course, tmp_path):
    (tmp_path / "ex02.py").write_text(attempting("return os.getppid()"))

    def fork_server(**variables):
        """Grade once, and return the process that the worker was forked from."""
        environment = os.environ | {"GRADER_DAEMON": "on"} | variables
        done = grade("ex02", "ex02.py", "--course", tiny_course, cwd=tmp_path, env=environment)
        assert (done.returncode, done.stderr) == (1, "")
        return int(done.stdout.partition(" got ")[2].split()[0])

    yield fork_server
    daemon.stop()


def test_it_is_reused_replaced_and_stopped(run, tmp_path):
    (packages := tmp_path / "packages").mkdir()
    first = run(PYTHONPATH=str(packages))
    assert run(PYTHONPATH=str(packages)) == first

    (packages / "newly_installed.py").touch()
    second = run(PYTHONPATH=str(packages))
    assert second != first
    wait_until(lambda: has_ended(first))

    os.kill(second, signal.SIGKILL)
    third = run(PYTHONPATH=str(packages))
    assert "is running" in grade("daemon", cwd=tmp_path).stdout
    assert "not running" in grade("daemon", "stop", cwd=tmp_path).stdout
    wait_until(lambda: has_ended(third))


def test_pytest_shares_it_though_its_import_path_differs(run, tiny_course, tmp_path):
    server = run()
    command = [sys.executable, "-m", "pytest", tiny_course / "exercises" / "ex02_window"]
    command += ["--grader-submission=ex02.py", "-o", f"pythonpath={tmp_path}"]
    environment = os.environ | {"GRADER_DAEMON": "on"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert f"got: {server}" in done.stdout


def test_ctrl_c_ends_the_work_but_not_the_daemon(run, tiny_course, tmp_path):
    server = psutil.Process(run())
    (tmp_path / "slow.py").write_text(attempting("open('started', 'w')\nwhile True: pass"))
    command = [GRADE, "ex02", "slow.py", "--course", tiny_course]
    environment = os.environ | {"GRADER_DAEMON": "on"}

    def is_working():
        try:
            return any("started" in os.listdir(child.cwd()) for child in server.children())
        except (psutil.Error, OSError):
            return False

    with subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE) as slow:
        wait_until(is_working)
        slow.send_signal(signal.SIGINT)
        assert (slow.wait(), slow.stderr.read()) == (130, b"Interrupted.\n")
    wait_until(lambda: not server.children())
    assert run() == server.pid


def test_it_exits_when_idle():
    program = (
        "import socket; from grader.sandbox import daemon, fork_server;"
        "daemon.IDLE_SECONDS = 0.1; client, far = socket.socketpair(); far.close();"
        "daemon.stop(); listener = daemon.claim_address(); assert listener;"
        "fork_server._Server(client, listener, b'').serve()"
    )
    assert subprocess.run([sys.executable, "-c", program], timeout=60).returncode == 0


@pytest.mark.parametrize(
    ("ci", "choice", "allowed"),
    [("", "", True), ("true", "", False), ("", "OFF", False), ("1", "on", True)],
)
def test_it_is_off_in_ci_and_on_request(monkeypatch, ci, choice, allowed):
    monkeypatch.setenv("CI", ci)
    monkeypatch.setenv("GRADER_DAEMON", choice)
    assert daemon_is_allowed() is allowed
