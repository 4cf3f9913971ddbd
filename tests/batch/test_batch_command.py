"""`grade batch` itself, with real judges."""

import errno
import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from classes import results, stored, wait_for_results, write
from support import GRADE, ROOT, grade
from tiny import RIGHT, SECRET, doubling

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="a batch needs the sandbox")


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    out = tmp_path_factory.mktemp("sample")
    arguments = ["batch", "examples/class", "--roster", "examples/roster.csv", "--out", str(out)]
    run = grade(*arguments, "--seed", 7, cwd=ROOT)
    assert run.returncode == 0, run.stderr
    return out, arguments


def test_the_sample_class(sample):
    lines = results(sample[0])
    statuses = {key: line["status"] for key, line in lines.items() if line["status"] != "graded"}
    assert statuses == {
        ("araman", "ex03"): "unreadable",
        ("jnunez", "ex01"): "missing",
        ("kdoyle", "ex01"): "missing",
        ("kdoyle", "ex03"): "missing",
    }
    for exercise in ("ex01", "ex03"):
        right = lines["mokafor", exercise]
        assert (right["score"], right["isolation"]) == (right["max_score"], "sandbox")
    for student in ("lwei", "jnunez"):
        assert [m["id"] for m in lines[student, "ex03"]["mistakes"]] == ["zero-grad-missing"]
    alike = (sample[0] / "index.html").read_text().partition("no name yet")[2]
    assert "staff/araman.html#ex01" in alike


def test_a_rerun_loads_neither_judges_nor_templates(sample):
    out, arguments = sample
    call = [sys.executable, "-X", "importtime", GRADE, *arguments, "--json"]
    run = subprocess.run(call, cwd=ROOT, capture_output=True, text=True)
    assert "0 graded now, 12 unchanged" in run.stderr
    assert list(map(json.loads, run.stdout.splitlines())) == list(results(out).values())
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "grader.classroom.batch.run" in imported
    assert not imported & {"torch", "grader.judging.pool", "jinja2", "rich"}


def test_interruptions_lose_nothing_and_pages_leak_nothing(tmp_path, out, tiny_course):
    slow = "import time\n" + RIGHT.replace("return -x", "time.sleep(0.05)\n    return -x")
    files = {f"s{n:02}.py": f"{slow}# student {n}\n" for n in range(16)}
    files["nosy.py"] = RIGHT.replace(
        "return -x", "print(x, torch.initial_seed())\n    from torch import nothing"
    )
    download = write(tmp_path / "in", files)
    arguments = ["batch", download, "--out", out, "--course", tiny_course, "-j", "1"]

    def start():
        return subprocess.Popen([GRADE, *map(str, arguments)], stderr=subprocess.PIPE, text=True)

    with start() as first:
        wait_for_results(first, out, 2)
        first.send_signal(signal.SIGSTOP)
        second = grade(*arguments, cwd=tmp_path)
        first.kill()
    assert (second.returncode, "already running" in second.stderr) == (2, True)
    with start() as third:
        wait_for_results(third, out, stored(out) + 2)
        third.send_signal(signal.SIGINT)
        assert "Run the same command" in third.stderr.read()
    assert third.returncode == 130

    kept = stored(out)
    write(download, {"s00.py": RIGHT.replace("2 * x", "x")})
    last = grade(*arguments, cwd=tmp_path)
    assert f"{17 - kept + 1} graded now" in last.stdout
    assert [line["score"] for line in results(out).values()] == [2, 3, *[5] * 15]

    with closing(sqlite3.connect(out / "gradebook.sqlite")) as database:
        [(seed,)] = database.execute("SELECT value FROM settings WHERE name = 'seed'")
    feedback = (out / "feedback/nosy.html").read_text()
    assert "cannot import name" in feedback
    for private in (seed, SECRET, "31337", "s01", sys.prefix, str(tmp_path), str(tiny_course)):
        assert private not in feedback
    assert "31337" in (out / "staff/nosy.html").read_text()


def test_without_a_sandbox_a_batch_refuses_unless_told(tmp_path, out, tiny_course):
    def without_landlock():
        import pyseccomp

        rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
        rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
        rules.load()

    download = write(tmp_path / "in", {"al.py": RIGHT, "bo.py": RIGHT})
    arguments = ["batch", download, "--out", out, "--course", tiny_course, "-j", "1"]
    refused = grade(*arguments, cwd=tmp_path, preexec_fn=without_landlock)
    assert (refused.returncode, "--no-sandbox" in refused.stderr, stored(out)) == (2, True, 0)
    grade(*arguments, "--no-sandbox", cwd=tmp_path, preexec_fn=without_landlock)
    assert {(r["score"], r["isolation"]) for r in results(out).values()} == {(5, "limits")}


def test_what_rests_on_the_machine_or_a_guess_is_held(tmp_path, out, tiny_course):
    wrong = RIGHT.replace("-x", "x")
    files = {
        "library/ex01.py": "import twofold\n" + RIGHT.replace("2 * x", "twofold.of(x)"),
        "path/ex01.py": doubling(f"torch.save(x, {str(tmp_path / 'x.pt')!r})"),
        "process/ex01.py": doubling("import subprocess; subprocess.run(['true'])"),
        "two/ex01.py": wrong,
        "two/ex01_final.py": RIGHT,
        "names/ex01.py": RIGHT.replace("double", "twice").replace("negate", "flip"),
        "waits/ex01.py": RIGHT.replace("return -x", "__import__('time').sleep(60)"),
        "wrong/ex01.py": wrong,
    }
    libraries = write(tmp_path / "libraries", {"other-1.dist-info/": ""})
    environment = os.environ | {"PYTHONPATH": str(libraries)}
    arguments = ["batch", write(tmp_path / "in", files), "--out", out, "--course", tiny_course]
    run = grade(*arguments, cwd=tmp_path, env=environment)
    assert run.returncode == 3, run.stderr
    lines = {student: line for (student, _), line in results(out).items()}
    assert {s for s, line in lines.items() if line["final_score"] is not None} == {"wrong"}
    assert (lines["waits"]["status"], lines["waits"]["held"]) == ("ungraded", None)
    for student, words in [("library", "twofold"), ("path", "refused"), ("names", "other code")]:
        assert words in lines[student]["held"]
    assert all(word in lines["two"]["held"] for word in ("ex01_final.py", "2", "5"))
    assert "twofold is not installed here" in run.stdout

    write(libraries, {"twofold.py": "def of(x):\n    return 2 * x\n"})
    late = write(tmp_path / "late", {"waits/ex01.py": RIGHT})
    run = grade("batch", late, "--out", out, cwd=tmp_path, env=environment)
    assert "library, ex01: held -> 5 (regraded)" in run.stdout
    assert (run.returncode, "2 graded now" in run.stdout) == (0, True)
