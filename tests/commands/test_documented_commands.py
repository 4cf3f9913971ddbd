"""Runs the commands of each page in order, in a copy of the project with two of its exercises."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from support import GRADE, ROOT

from grader.cli.batch import batch

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "examples/README.md"]
# CI runs the scripts, the daemon and the cluster have their own tests, and the rest is not ours.
RUN_ELSEWHERE = re.compile(r"scripts/|benchmarks/|daemon|pip |dask |openssl |--scheduler")
SHEETS = {
    "gradebook.csv": "Student,ID,SIS Login ID,Section,ex01 (1),ex03 (2)\nMira,1,mokafor,A,,\n",
    "worksheet.csv": "Identifier,Username,Grade,Maximum Grade,Last modified (grade)\n"
    "Participant 1,mokafor,,20,-\n",
}
# The page that explains an appeal starts from a finished batch.
BEFORE = {
    "batch-formats.md": ["grade batch examples/class --exercise ex01 --out graded"],
}


def commands_of(page):
    blocks = re.findall(r"^```(?:sh|console)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)
    return [line for block in blocks for line in block.splitlines() if line]


def runnable(page):
    return [line for line in commands_of(page) if not RUN_ELSEWHERE.search(line)]


@pytest.fixture
def project(tmp_path):
    def others(_, names):
        return [n for n in names if re.match(r"ex(?!0[13])\d\d[_-]", n) or n == "__pycache__"]

    for name in ("exercises", "solutions", "examples"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=others)
    shutil.make_archive(tmp_path / "submissions", "zip", ROOT / "examples/class")
    shutil.copy(ROOT / "examples/roster.csv", tmp_path)
    for name, text in SHEETS.items():
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize("page", [*filter(runnable, PAGES)], ids=lambda page: page.stem)
def test_commands_run_as_written(project, page):
    environment = os.environ | {"PATH": f"{Path(GRADE).parent}{os.pathsep}{os.environ['PATH']}"}
    folder = project
    for line in [*BEFORE.get(page.name, []), *runnable(page)]:
        if line.startswith("cd "):
            folder /= line.removeprefix("cd ")
            continue
        if "sqlite3" in line and not shutil.which("sqlite3"):
            pytest.skip("the sqlite3 command is not installed")
        run = subprocess.run(
            line, shell=True, cwd=folder, env=environment, input="", capture_output=True, text=True
        )
        # Several commands grade a stub or a wrong answer on purpose.
        allowed = (0, 1) if re.match(r"grade (ex|all)\d* |pytest", f"{line} ") else (0,)
        assert run.returncode in allowed, f"{line}\n{run.stdout}{run.stderr}"


def test_cluster_commands_use_real_options():
    lines = [line for line in commands_of(ROOT / "docs/cluster.md") if line.startswith("grade ")]
    used = {word for line in lines for word in shlex.split(line) if word.startswith("--")}
    assert "--scheduler" in used and used <= {name for p in batch.params for name in p.opts}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
