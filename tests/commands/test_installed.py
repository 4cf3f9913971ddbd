"""The package carries its course, and keeps the solutions in it from submissions."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest
from support import ROOT, mistaken_source, reference_source

PIP = [sys.executable, "-m", "pip", "--quiet"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    for name in ("grader", "exercises", "solutions"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    git = ["git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Copy"]):
        subprocess.run([*git, *command], check=True)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_grading_in_an_empty_folder(repository, tmp_path, source):
    requirement = f"git+{repository.as_uri()}"
    if source == "wheel":
        subprocess.run([*PIP, "wheel", *OFFLINE, "-w", tmp_path, repository], check=True)
        [requirement] = tmp_path.glob("*.whl")
    venv.create(prefix := tmp_path / "venv", symlinks=True)
    [packages] = prefix.glob("lib/*/site-packages")
    # Borrow the libraries, which are too large to install again.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = prefix / "bin/python"
    subprocess.run([python, *PIP[1:], "install", *OFFLINE, "-I", requirement], check=True)
    (workspace := tmp_path / "workspace").mkdir()

    def grade(text):
        (workspace / "answer.py").write_text(text)
        command = [prefix / "bin/grade", "ex03", "answer.py", "--json"]
        return json.loads(subprocess.run(command, cwd=workspace, capture_output=True).stdout)

    assert grade(reference_source("ex03"))["score"] == 10
    assert (workspace / "reports/ex03.html").is_file()
    if source == "git":
        wrong = grade(mistaken_source("ex03", "zero-grad-missing"))
        assert [mistake["id"] for mistake in wrong["mistakes"]] == ["zero-grad-missing"]
    elif sys.platform == "linux":
        [solution] = packages.glob("grader/builtin/solutions/ex03*/ex03.py")
        thief = grade(f"def predict(*_):\n    import wave, tqdm\n    open({str(solution)!r})")
        assert "PermissionError" in thief["checks"][0]["message"]
        assert solution.name in thief["checks"][0]["message"]
