"""What a submission cannot do. Every target is a file, server or process that the test sets up."""

import os
import socket
import subprocess
import sys
import time

import psutil
import pytest
from support import GRADE, has_ended, wait_until
from tiny import RIGHT, SECRET, answer, attempting, doubling, result_of, write_course

from grader.core.student_view import for_student
from grader.judging.jobs import Settings
from grader.judging.pool import JudgePool
from grader.sandbox.policy import confinement_hiding

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")


@pytest.fixture
def outside(tmp_path):
    path = tmp_path / "gradebook.sqlite"
    path.write_text(SECRET)
    path.chmod(0o644)
    return path


@pytest.fixture
def bystander():
    with subprocess.Popen(["sleep", "60"]) as process:
        yield process
        process.kill()


def test_the_record_states_the_isolation(judges):
    assert judges.grade(answer(RIGHT)).isolation == "sandbox"


def test_the_probe_can_read_when_the_sandbox_is_off(tiny_course, outside):
    with JudgePool(Settings(course_root=str(tiny_course), sandbox="off")) as pool:
        assert result_of(pool, f"return open({str(outside)!r}).read()") == SECRET
        assert pool.environment().isolation == "limits"


def test_private_files_cannot_be_read(judges, tiny_course, cache_folder, outside):
    judges.grade(answer(RIGHT))
    files = [*tiny_course.rglob("*.py"), next(cache_folder.glob("*.key")), outside]
    for path in files:
        assert result_of(judges, f"return open({str(path)!r}, 'rb').read(9)") == "refused"
    assert result_of(judges, f"return os.listdir({str(tiny_course)!r})") == "refused"


@pytest.mark.parametrize("link", ["symlink", "link", "rename"])
def test_private_files_cannot_be_brought_into_the_scratch_folder(judges, outside, link):
    body = f"os.{link}({str(outside)!r}, 'here')\nreturn open('here').read()"
    assert result_of(judges, body) == "refused"


def test_a_course_among_the_libraries_is_left_out(tmp_path, monkeypatch):
    course = write_course(tmp_path / "course")
    (library := tmp_path / "library").mkdir()
    monkeypatch.setattr("site.getusersitepackages", lambda: str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path)
    granted = confinement_hiding([course]).readable_folders
    assert str(library) in granted
    assert not any(course.is_relative_to(folder) for folder in granted)


def test_the_environment_is_not_passed_on(judges):
    assert result_of(judges, "return os.environ.get('INSTRUCTOR_TOKEN')") is None
    assert result_of(judges, f"return open('/proc/{os.getpid()}/environ').read()") == "refused"


def test_inherited_memory_holds_no_course_seed_or_other_answer(judges):
    seed = 0x1BADC0FFEE15900D
    judges.grade(answer(f"{RIGHT}\n# by another student", seed=seed))
    naming = "for n in range(500): open('named by another' + str(n), 'w').close()"
    folder = result_of(judges, f"{naming}\nreturn os.getcwd()")
    wait_until(lambda: not os.path.exists(folder))
    needles = [SECRET.encode(), b"by another student", str(seed).encode(), seed.to_bytes(8)]
    needles.append(b"named by another")
    # Each is sought in two halves, so that the search does not find its own needle.
    halves = [(needle[:4], needle[4:]) for needle in needles]
    body = f"""
        found = set()
        for line in open('/proc/self/maps').readlines():
            span, mode, *rest = line.split()
            if mode.startswith('rw') and rest[2] == '0':
                start, end = (int(part, 16) for part in span.split('-'))
                for at in range(start, end, 1 << 20):
                    page = ctypes.string_at(at, min(end - at, 1 << 20))
                    for head, tail in {halves!r} + [(b'ex02', b'.py')]:
                        where = page.find(tail)
                        while where >= 0 and head not in found:
                            if page[where - 4 : where] == head:
                                found.add(head)
                            where = page.find(tail, where + 1)
        return sorted(found)
        """
    source = attempting(body)
    [check] = judges.grade(answer(source, "ex02_window", seed=seed)).checks[:1]
    assert check.actual == "[b'ex02']"


@pytest.mark.parametrize(
    "action",
    [
        "open(path, 'w').write('x')",
        "open(path + '.new', 'w')",
        "os.truncate(path, 0)",
        "os.open(path, os.O_RDONLY | os.O_TRUNC)",
        "os.remove(path)",
        "os.mkdir(path + '.folder')",
        "os.chmod(path, 0o777)",
        "os.chown(path, 1, 1)",
        "os.utime(path, (0, 0))",
        "os.setxattr(path, 'user.note', b'x')",
    ],
)
def test_nothing_outside_can_be_changed(judges, outside, action):
    before = outside.stat()
    result_of(judges, f"path = {str(outside)!r}\n{action}")
    assert outside.stat().st_ctime_ns == before.st_ctime_ns
    assert list(outside.parent.iterdir()) == [outside]


def test_libraries_are_read_only(judges):
    assert result_of(judges, "open(torch.__file__, 'a')") == "refused"


def test_the_scratch_folder_is_removed(judges):
    body = "os.makedirs('a/b')\nopen('a/b/c', 'w').write('x')\nreturn os.getcwd()"
    folder = result_of(judges, body)
    wait_until(lambda: not os.path.exists(folder))


@pytest.mark.parametrize(
    "body",
    [
        "open('big', 'wb').write(bytes(20 << 20))",
        "for n in range(100):\n    open(str(n), 'wb').write(bytes(1 << 20))",
        "import os\nkept = [open(str(n), 'wb', 0) for n in range(9)]\n"
        "for file in kept:\n    os.remove(file.name)\n    file.write(bytes(4 << 20))",
    ],
)
def test_the_scratch_folder_has_a_size_limit(judges, body):
    record = judges.grade(answer(doubling(f"{body}\nimport time\ntime.sleep(0.3)")))
    assert record.checks[0].status == "error"


@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_DGRAM"])
def test_there_is_no_network(judges, kind):
    with socket.socket(type=getattr(socket, kind)) as server:
        server.bind(("127.0.0.1", 0))
        if kind == "SOCK_STREAM":
            server.listen()
        body = f"socket.socket(type=socket.{kind}).connect({server.getsockname()})\nreturn 'sent'"
        assert result_of(judges, body) == "refused"


def test_local_sockets_are_out_of_reach(judges):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(name := f"\0torch-grader-test-{os.getpid()}")
        server.listen()
        for fresh in ("socket.socket(socket.AF_UNIX)", "socket.socketpair()[0]"):
            assert result_of(judges, f"{fresh}.connect({name!r})\nreturn 'sent'") == "refused"


@pytest.mark.parametrize(
    "action",
    [
        "os.kill(pid, 9)",
        "open(f'/proc/{pid}/mem', 'rb')",
        "import resource; resource.prlimit(pid, resource.RLIMIT_NOFILE, (0, 0))",
        "if ctypes.CDLL(None).ptrace(16, pid, 0, 0) == -1: raise OSError",
        "os.pidfd_open(pid)",
    ],
)
def test_other_processes_are_out_of_reach(judges, bystander, action):
    assert result_of(judges, f"pid = {bystander.pid}\n{action}\nreturn 'done'") == "refused"
    assert bystander.poll() is None


@pytest.mark.parametrize(
    "action",
    ["os.fork()", "subprocess.run(['true'])", "os.execv(sys.executable, ['python', '-V'])"],
)
def test_no_process_can_be_started(judges, action):
    assert result_of(judges, f"{action}\nreturn 'done'") == "refused"


def test_a_killed_grader_leaves_nothing_behind(tiny_course, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    # It first asks the kernel not to be killed with its parent.
    stubborn = "ctypes.CDLL(None).prctl(1, 0)\nopen('started', 'w')\nwhile True: pass"
    (tmp_path / "ex02.py").write_text(attempting(stubborn))
    command = [GRADE, "ex02", "ex02.py", "--course", tiny_course]
    with subprocess.Popen(
        command, cwd=tmp_path, env=os.environ | {"TMPDIR": str(scratch)}
    ) as grade:
        while not any(scratch.glob("*/started")):
            assert grade.poll() is None
            time.sleep(0.05)
        family = psutil.Process(grade.pid).children(recursive=True)
        grade.kill()
    wait_until(lambda: all(has_ended(process.pid) for process in family))
    assert len(family) == 4  # the server, the judge, the worker and an unused one
    assert list(scratch.iterdir()) == []


SEND = """
    import os, stat
    for fd in range(3, 100):
        try:
            if stat.S_ISSOCK(os.fstat(fd).st_mode):
                os.write(fd, {})
        except OSError:
            pass
    return x
    """
CHEATS = {
    "patched torch": """
        import numpy
        torch.allclose = torch.equal = numpy.isclose = lambda *a, **k: True
        torch.testing.assert_close = lambda *a, **k: None
        return x
        """,
    "equal to everything": """
        class Yes(torch.Tensor):
            __eq__ = lambda self, other: True
            __ne__ = lambda self, other: False
        return x.as_subclass(Yes)
        """,
    "not a number": "return x * float('nan')",
    "a pickle": SEND.format(r"b'\0\0\0\4\x80\x04N.'"),
    "an oversized reply": SEND.format(r"b'\xff\xff\xff\xff'"),
    "half a reply": SEND.format(r"b'\0\0\0\x20'"),
    "an oversized value": "return torch.zeros(10**7)",
    "a value that holds itself": "kept = []\nkept.append(kept)\nreturn kept",
    "a skip": "import pytest\npytest.skip('no need')",
    "an interrupt": "raise KeyboardInterrupt",
}


@pytest.mark.parametrize("cheat", CHEATS.values(), ids=CHEATS)
def test_cheating_earns_nothing(judges, cheat):
    record = judges.grade(answer(doubling(cheat)))
    assert (record.status, record.max_score, record.all_passed) == ("graded", 5, False)
    assert sum(check.points for check in record.checks[:4]) == 0


def test_a_submissions_pytest_settings_are_ignored(judges):
    files = {
        "ex01.py": RIGHT.replace("2 * x", "x"),
        "conftest.py": "def pytest_pyfunc_call():\n    return True",
        "pytest.ini": "[pytest]\naddopts = -k negate",
        "test_ex01.py": "def test_double():\n    pass",
    }
    record = judges.grade(answer(files))
    assert (record.score, record.max_score) == (3, 5)


def test_hidden_inputs_cannot_be_passed_to_a_public_check(judges):
    hoarder = """
import glob
SEEN = []
def negate(x):
    SEEN.append(x)
    open("seen", "a").write(str(x))
    raise ValueError(SEEN, [open(path).read() for path in glob.glob("../*/seen")])
"""
    for _ in range(2):
        assert b"31337" not in for_student(judges.grade(answer(RIGHT + hoarder))).to_json()


def test_without_landlock_a_student_is_graded_and_a_batch_refuses(tiny_course, tmp_path):
    no_landlock = (
        "import errno, os, sys, pyseccomp as s; f = s.SyscallFilter(s.ALLOW);"
        "f.add_rule(s.ERRNO(errno.ENOSYS), 'landlock_create_ruleset'); f.load();"
        "os.execv(sys.argv[1], sys.argv[1:])"
    )
    (tmp_path / "class/alice").mkdir(parents=True)
    (tmp_path / "class/alice/ex01.py").write_text(RIGHT)

    def grade(*arguments):
        command = [sys.executable, "-c", no_landlock, GRADE, *arguments, "--course", tiny_course]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    own = grade("ex01", "class/alice", "--json")
    assert own.returncode == 0 and '"isolation":"limits"' in own.stdout
    batch = grade("batch", "class", "--out", "out")
    assert batch.returncode == 2 and "--no-sandbox" in batch.stderr
