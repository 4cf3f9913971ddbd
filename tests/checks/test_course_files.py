"""Large data sets, and the helper modules of checks."""

import socket
import subprocess
import sys
from pathlib import Path

import msgspec
import numpy as np
import pytest
from ordinary import not_passed, write_files

from grader.core.submission import Submission
from grader.judging.jobs import Job, Settings
from grader.judging.pool import JudgePool
from grader.worker.channel import Channel
from grader.worker.messages import Ready, Setup

TRAINING_MB, TEST_MB = 20, 40  # beyond the disk limit, and beyond the limit of a reply
RIGHT = """
import numpy as np

def fit():
    open("data/notes.txt", "w").write("it can still write beside the data")
    threshold = np.load("data/train.npy", mmap_mode="r")[-1] / 2
    return lambda x: x.mean(axis=1) > threshold
"""
CHECK = '''
    import pytest
    {imports}

    @pytest.mark.points(1)
    def test_{name}(student):
        """A check."""
        {body}
    '''
FILES = {
    "exercises/course.yaml": "format: 1\ntitle: Files\n",
    "exercises/big/exercise.yaml": "title: Big\nrequired: [fit()]\nlimits: {disk_mb: 8}",
    "exercises/big/test_big.py": "",
    "exercises/big/helpers.py": "NUMBER = 1",
    "solutions/big/big.py": RIGHT,
    "solutions/scoring.py": "def accuracy(guesses, labels): return (guesses == labels).mean()",
    "solutions/big/test_big_hidden.py": CHECK.format(
        name="accuracy",
        imports="import helpers, numpy as np, pathlib, scoring",
        body="here = pathlib.Path(__file__).parent; x = np.load(here / 'x.npy'); "
        "assert scoring.accuracy(student.fit()(x), np.load(here / 'y.npy')) == helpers.NUMBER",
    ),
    "exercises/small/exercise.yaml": "title: Small\nrequired: [two]",
    "exercises/small/helpers.py": "NUMBER = 2",
    "exercises/small/test_small.py": CHECK.format(
        name="two", imports="", body="import helpers; assert student.two == helpers.NUMBER"
    ),
    "solutions/small/small.py": "two = 2",
    "exercises/leaky/exercise.yaml": "title: Leaky\nrequired: [two]",
    "exercises/leaky/test_leaky.py": CHECK.format(name="two", imports="import scoring", body=""),
    "solutions/leaky/leaky.py": "two = 2",
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = write_files(tmp_path_factory.mktemp("files"), FILES)
    elsewhere = tmp_path_factory.mktemp("data")
    np.save(elsewhere / "train.npy", np.ones(TRAINING_MB << 18, np.float32))
    (root / "exercises/big/data").symlink_to(elsewhere)
    labels = np.arange(256) % 3 == 0
    np.save(root / "solutions/big/y.npy", labels)
    np.save(root / "solutions/big/x.npy", np.outer(labels, np.ones(TEST_MB << 10, np.float32)))
    return root


@pytest.fixture(scope="module")
def grade(course):
    with JudgePool(Settings(course_root=str(course))) as pool:

        def grade(exercise, source, **files):
            files = {f"{exercise}.py": source.encode(), **files}
            return pool.grade(Job(exercise=exercise, submission=Submission(files), search=False))

        yield grade


def test_large_data_is_linked_and_a_large_test_set_is_sent(grade, course):
    assert not not_passed(grade("big", RIGHT, **{"data/train.npy": b"handed in"}))
    assert (course / "exercises/big/data/train.npy").stat().st_size > TRAINING_MB << 20
    assert not (course / "exercises/big/data/notes.txt").exists()


@pytest.mark.parametrize(
    "attempt", ["np.load('{}/solutions/big/y.npy')", "open('data/train.npy', 'a')"]
)
def test_labels_cannot_be_read_nor_data_changed(grade, course, attempt):
    record = grade(
        "big", RIGHT.replace("    threshold", f"    {attempt.format(course)}\n    threshold")
    )
    if record.isolation != "sandbox":
        pytest.skip("this machine has no sandbox")
    assert "PermissionError" in not_passed(record)["test_accuracy"].message


def test_each_exercise_has_its_own_helpers(grade):
    for exercise, source in [("small", "two = 2"), ("big", RIGHT), ("small", "two = 2")]:
        assert not not_passed(grade(exercise, source))


def test_public_checks_cannot_import_what_students_lack(grade):
    grade("big", RIGHT)
    record = grade("leaky", "two = 2")
    assert record.status == "ungraded" and "No module named 'scoring'" in record.message


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs Linux's /dev/full")
def test_a_worker_on_a_full_disk_says_so_without_a_traceback(tmp_path):
    (tmp_path / "answer.py").symlink_to("/dev/full")
    near, far = socket.socketpair()
    serve = f"import socket, grader.worker.main as m; m.serve(socket.socket(fileno={far.fileno()}))"
    with near, far:
        channel = Channel(near)
        channel.send(msgspec.msgpack.encode(Setup("cpu", None, 64, 1, 1, {"answer.py": b"x"})))
        command = [sys.executable, "-c", serve]
        done = subprocess.run(command, cwd=tmp_path, pass_fds=[far.fileno()], capture_output=True)
        assert not done.stderr
        assert msgspec.msgpack.decode(channel.receive(), type=Ready).is_disk_full
