"""`grade EXERCISE`, `all` and `list`, as a user runs them."""

import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from support import ROOT, grade
from tiny import RIGHT, SECRET, write_course

SAMPLE = ROOT / "examples/ex03_no_zero_grad.py"


def test_a_forgotten_reset_is_named_and_charted(tmp_path, page):
    run = grade("EX3", SAMPLE, "--junit", "out/junit.xml", cwd=tmp_path)
    assert (run.returncode, run.stderr) == (1, "")
    assert "zero-grad-missing" in run.stdout and "\x1b" not in run.stdout
    assert ElementTree.parse(tmp_path / "out/junit.xml").find(".//failure") is not None
    page.goto((tmp_path / "reports/ex03.html").as_uri())
    assert page.get_by_text("leaves the reference at epoch 3").first.is_visible()


def test_json_is_the_record_and_nothing_else(tmp_path):
    write_course(tmp_path)
    (tmp_path / "exercises/ex01_tiny/ex01.py").write_text(f"print('hello')\n{RIGHT}")
    run = grade("--json", "ex01_tiny", cwd=tmp_path / "exercises")
    record = json.loads(run.stdout)
    assert (run.returncode, record["schema"], record["score"]) == (0, 1, 5)
    assert SECRET not in run.stdout + (tmp_path / "reports/ex01.html").read_text()
    listing = grade("list", cwd=tmp_path).stdout
    assert "5 / 5" in listing and "ex02" in listing.splitlines()[-1]


def test_all_grades_every_working_copy(tiny_course, tmp_path):
    run = grade("--course", tiny_course, "all", cwd=tmp_path)
    assert run.returncode == 1 and "Total: 0 / 6" in run.stdout
    assert {path.name for path in tmp_path.glob("reports/*.html")} == {"ex01.html", "ex02.html"}


def test_open_shows_the_report(tiny_course, tmp_path):
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    browser.chmod(0o755)
    environment = os.environ | {"BROWSER": str(browser)}
    run = grade(
        "ex01", "--public", "--open", "--course", tiny_course, cwd=tmp_path, env=environment
    )
    assert "hidden checks did not run" in " ".join(run.stdout.split())
    assert (tmp_path / "opened").read_text().strip() == (tmp_path / "reports/ex01.html").as_uri()


def test_an_unreadable_file_is_unusable_input(tmp_path):
    (tmp_path / "ex03.py").write_bytes(b"def predict(:\n")
    run = grade("ex03", "--json", cwd=tmp_path)
    assert (run.returncode, json.loads(run.stdout)["status"]) == (2, "unreadable")


def test_a_broken_check_is_a_grader_fault(tmp_path):
    (write_course(tmp_path) / "exercises/ex01_tiny/test_ex01.py").write_text("import nowhere\n")
    run = grade("ex01", "--json", cwd=tmp_path)
    assert (run.returncode, json.loads(run.stdout)["score"]) == (3, None)


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["ex03_batch_training"], "Did you mean ex03?"),
        (["valdate"], "grade validate"),
        (["ex03", "absent.py"], "absent.py does not exist"),
        (["ex03"], "no ex03.py here"),
        (["ex03", "--device", "tpu"], "tpu"),
        (["list", "--course", "."], "is not a course"),
    ],
)
def test_a_wrong_call_names_its_cause(tmp_path, arguments, told):
    run = grade(*arguments, cwd=tmp_path)
    assert (run.returncode, run.stdout) == (2, "")
    assert told in run.stderr


@pytest.mark.parametrize("argument", ["--help", "list"])
def test_help_and_list_do_not_import_torch(tmp_path, argument):
    run = grade(argument, cwd=tmp_path, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert run.returncode == 0 and "click" in imported and "torch" not in imported


def run_pytest(*arguments, cwd):
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


def test_plain_pytest_runs_the_same_checks():
    checks = ["exercises/ex03_batched_training", "--grader-submission", SAMPLE]
    run = run_pytest(*checks, "-x", "-k", "not evaluate", cwd=ROOT)
    assert run.returncode == 1
    assert "1 failed, 5 passed, 4 deselected" in run.stdout and "zero-grad-missing" in run.stdout
    assert "grader/checking" not in run.stdout


def test_the_plugin_stays_out_of_other_pytest_runs(tmp_path):
    (tmp_path / "test_other.py").write_text(
        "import sys\ndef test_light():\n"
        "    assert [m for m in sys.modules if m.startswith(('grader.', 'torch'))] == "
        "['grader.pytest_entry']\n"
    )
    assert run_pytest(cwd=tmp_path).returncode == 0
