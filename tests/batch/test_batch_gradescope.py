"""The autograder zip, run in the folders that Gradescope provides."""

import json
import os
import subprocess
import sys
import tomllib
import zipfile

import pytest
from classes import command, write
from tiny import RIGHT, SECRET

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")


@pytest.fixture
def root(tmp_path, tiny_course):
    """As after setup.sh, with this Python standing in for the one that it installs."""
    command("export", "gradescope", "ex01", "--course", tiny_course, "--out", tmp_path / "a.zip")
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        archive.extractall(tmp_path / "source")
        for script in ("setup.sh", "run_autograder"):
            assert archive.getinfo(script).external_attr >> 16 & 0o111
    (tmp_path / "venv").symlink_to(sys.prefix)
    return write(tmp_path, {"submission/hw.py": RIGHT.replace("-x", "x"), "results/": ""})


def autograde(root):
    own = {"AUTOGRADER_ROOT": str(root), "PYTHONPATH": str(root / "source/package")}
    call = ["bash", root / "source/run_autograder"]
    run = subprocess.run(call, cwd=root, env=os.environ | own, capture_output=True, check=True)
    return (root / "results/results.json").read_text(), run.stdout.decode()


def test_results_hide_the_hidden_checks(root):
    text, for_staff = autograde(root)
    results = json.loads(text)
    assert results["score"] == round(sum(test["score"] for test in results["tests"]), 2) == 2
    assert [test["visibility"] for test in results["tests"]] == ["visible"] * 5 + ["hidden"]
    assert "expected" in results["tests"][4]["output"]
    assert SECRET not in text
    assert "31337" not in text
    assert SECRET in for_staff


def test_there_is_a_result_even_if_grading_dies(root):
    (root / "source/package/grader/__init__.py").write_text("import os; os.kill(os.getpid(), 9)")
    results = json.loads(autograde(root)[0])
    assert results["extra_data"] == {"status": "ungraded"}
    assert results["output"].startswith("Not graded")


def test_the_bundle_brings_its_own_grader_and_one_exercise(root):
    source = root / "source"
    subprocess.run(["bash", "-n", source / "setup.sh"], check=True)
    project = tomllib.loads((source / "package/pyproject.toml").read_text())["project"]
    assert any(need.startswith("torch==") and "+" not in need for need in project["dependencies"])
    assert not any("grader" in need or "playwright" in need for need in project["dependencies"])
    assert {path.name for path in source.glob("course/solutions/ex*")} == {"ex01_tiny"}
