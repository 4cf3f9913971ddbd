"""Other graders, set up with the plain checks. Each returns its seconds for the submissions."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook
from timing import CORES, PLAIN, seconds, seconds_on_all_cores

_HOME = PLAIN.with_name(".peers")
_BIN = _HOME / "bin"
_VARIABLES = {"PYTHONPATH": str(PLAIN), "PATH": f"{_BIN}:{os.environ['PATH']}"}
_KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}


def install() -> None:
    """In an environment of their own, which borrows this one's torch."""
    if not _HOME.exists():
        venv.create(_HOME, symlinks=True)
        [packages] = _HOME.glob("lib/*/site-packages")
        (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    wanted = ["-r", PLAIN.with_name("requirements.txt"), "ipykernel"]
    subprocess.run([_BIN / "python", "-m", "pip", "install", "-q", *wanted], check=True)


def _check_names(exercise: str) -> list[str]:
    return re.findall(r"^def (check_\w+)", (PLAIN / f"{exercise}.py").read_text(), re.MULTILINE)


def _in_kernel(exercise: str, check: str) -> str:
    code = "__import__('types').SimpleNamespace(**globals())"
    return f"__import__('running').checks_of({exercise!r}).{check}({code})"


def pytest(exercise: str, submissions: list[Path], folder: Path) -> float:
    (folder / "conftest.py").write_text(
        "def pytest_addoption(parser): parser.addoption('--answer')"
    )
    (folder / "test_plain.py").write_text(
        f"import pytest, running\nchecks = running.checks_of({exercise!r})\n"
        f"@pytest.mark.parametrize('name', {_check_names(exercise)})\n"
        "def test(name, pytestconfig):\n"
        "    getattr(checks, name)(running.load(pytestconfig.getoption('answer')))\n"
    )
    command = [sys.executable, "-m", "pytest", "-q", "test_plain.py"]
    commands = [[*command, f"--answer={path}"] for path in submissions]
    return seconds_on_all_cores(commands, folder, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", **_VARIABLES)


def gradescope_utils(exercise: str, submissions: list[Path], folder: Path) -> float:
    tests = "".join(
        f"    @weight(1)\n    def test_{name}(self): checks.{name}(code)\n"
        for name in _check_names(exercise)
    )
    (folder / "run_tests.py").write_text(
        "import sys, unittest, running\n"
        "from gradescope_utils.autograder_utils.decorators import weight\n"
        "from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner\n"
        f"checks, code = running.checks_of({exercise!r}), running.load(sys.argv[1])\n"
        f"class Tests(unittest.TestCase):\n{tests}"
        "JSONTestRunner().run(unittest.defaultTestLoader.loadTestsFromTestCase(Tests))\n"
    )
    commands = [[_BIN / "python", "run_tests.py", path] for path in submissions]
    return seconds_on_all_cores(commands, folder, **_VARIABLES)


def nbgrader(exercise: str, submissions: list[Path], folder: Path) -> float:
    def cell(id: str, source: str, **role: object) -> nbformat.NotebookNode:
        flags = {"grade": False, "solution": False, "locked": False, "task": False} | role
        marks = {"grade_id": id, "schema_version": 3, **flags}
        return new_code_cell(source, metadata={"nbgrader": marks})

    def write(path: Path, answer: str) -> None:
        tests = [
            cell(n, _in_kernel(exercise, n), grade=True, points=1) for n in _check_names(exercise)
        ]
        path.mkdir(parents=True)
        notebook = new_notebook(
            cells=[cell("answer", answer, solution=True), *tests], metadata=_KERNEL
        )
        nbformat.write(notebook, path / "work.ipynb")

    commands = []
    for core in range(CORES):  # a course for each core, since it grades one notebook at a time
        course = folder / f"course{core}"
        write(course / "source" / exercise, "pass")
        for path in submissions[core::CORES]:
            write(course / "submitted" / path.parent.name / exercise, path.read_text())
        options = [exercise, f"--CourseDirectory.root={course}"]
        seconds([_BIN / "nbgrader", "generate_assignment", *options], folder, **_VARIABLES)
        commands.append([_BIN / "nbgrader", "autograde", *options])
    taken = seconds_on_all_cores(commands, folder, **_VARIABLES)
    assert len(list(folder.glob("course*/autograded/*/*/work.ipynb"))) == len(submissions)
    return taken


def otter(exercise: str, submissions: list[Path], folder: Path) -> float:
    with zipfile.ZipFile(folder / "autograder.zip", "w") as bundle:
        bundle.writestr("otter_config.json", "{}")
        for name in _check_names(exercise):
            cases = [{"code": f">>> {_in_kernel(exercise, name)}", "hidden": False}]
            test = {"name": name, "points": 1, "suites": [{"type": "doctest", "cases": cases}]}
            bundle.writestr(f"tests/{name}.py", f"OK_FORMAT = True\ntest = {test!r}")
    commands = []
    for path in submissions:
        (out := folder / path.parent.name).mkdir()
        notebook = new_notebook(cells=[new_code_cell(path.read_text())], metadata=_KERNEL)
        nbformat.write(notebook, out / "work.ipynb")
        commands.append([_BIN / "otter", "run", "-o", out, out / "work.ipynb"])
    taken = seconds_on_all_cores(commands, folder, **_VARIABLES)
    first = json.loads((folder / submissions[0].parent.name / "results.json").read_text())
    assert sum(test.get("score", 0) for test in first["tests"]) == len(_check_names(exercise))
    return taken


PEERS = {
    "pytest": pytest,
    "gradescope-utils": gradescope_utils,
    "nbgrader": nbgrader,
    "otter": otter,
}
