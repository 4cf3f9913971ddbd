"""`grade release` fails, and names the file, when something private would go out."""

import gzip
import json
import py_compile
import shutil
import textwrap

import pytest
from support import ROOT

from grader.authoring.release.leaks import find_copies
from grader.course.course import load_course
from grader.course.files import read_tree


def as_notebook(source):
    cells = [
        {"cell_type": "code", "source": part.splitlines(True)} for part in source.split("\n\n\n")
    ]
    return json.dumps({"cells": cells}, indent=1)


def last_definition(path):
    return "def " + path.read_text().rpartition("\ndef ")[2]


def linked(ex, path):
    path.symlink_to(ex.solution_folder if path.name == "more" else ex.hidden_checks)


def zipped(ex, path):
    shutil.make_archive(path.with_suffix(""), "zip", ex.solution_folder)


def compiled(ex, path):
    py_compile.compile(ex.reference, path)


# Each gives the file's content, or makes the file itself.
LEAKS = {
    "ex03.py": lambda ex, _: ex.reference.read_text(),
    "notes.txt": lambda ex, _: ex.reference.read_text().replace("\n", "\r\n"),
    "wide.txt": lambda ex, _: ex.alternatives[0].read_text().encode("utf-16"),
    ".ex03.py.bak": lambda ex, _: ex.reference.read_text().replace(
        "losses = []", "losses = list()"
    ),
    "README.md": lambda ex, _: f"{ex.task.read_text()}```\n{last_definition(ex.reference)}```",
    "scratch.py": lambda ex, _: textwrap.indent(last_definition(ex.reference), "# "),
    "test_more.py": lambda ex, _: last_definition(ex.hidden_checks),
    "demo.ipynb": lambda ex, _: as_notebook(ex.hidden_checks.read_text()),
    "data/wrong.py": lambda ex, _: ex.mistakes.read_text().replace("bare-squeeze", "squeeze"),
    "data/more.gz": lambda ex, _: gzip.compress(ex.mistakes.read_bytes()),
    ".ipynb_checkpoints/a.ipynb": lambda ex, _: as_notebook(ex.reference.read_text()),
    "__pycache__/ex03.cpython-311.pyc": compiled,
    "__pycache__/mistakes.cpython-311.pyc": compiled,
    "extra.py": linked,
    "more": linked,
    "all.zip": zipped,
}


@pytest.mark.parametrize("name", LEAKS)
def test_a_leak_is_named(run, course, tmp_path, name):
    ex03 = load_course(course).exercise("ex03")
    path = ex03.folder / name
    path.parent.mkdir(exist_ok=True)
    if content := LEAKS[name](ex03, path):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    done = run("release", tmp_path / "out", cwd=course)
    assert done.exit_code == 2
    assert f"what is private:\n  {path}" in done.output
    assert not (tmp_path / "out").exists()


def test_a_stub_is_refused_if_it_is_right_however_it_is_written(run, course, tmp_path):
    ex03 = load_course(course).exercise("ex03")
    right, unfinished = "return bias + torch.mm(x, weight)", "return 0.0  # to do"
    stub = ex03.stub.read_text().replace("raise NotImplementedError", right, 1)
    stub = stub.replace("import torch", "from __future__ import annotations\nimport torch")
    ex03.stub.write_text(stub.replace("raise NotImplementedError", unfinished, 1))
    done = run("init", tmp_path / "out", cwd=course)
    assert done.exit_code == 2
    assert done.output.splitlines()[1:] == [
        f"  {ex03.stub} holds a right answer for `predict` of ex03."
    ]


def test_what_is_already_in_the_folder_counts_too(run, course, tmp_path):
    out = tmp_path / "out"
    ex03 = load_course(course).exercise("ex03")
    for harmless in (ex03.stub, ex03.public_checks):
        py_compile.compile(harmless)
    assert run("release", out, "--notebooks", cwd=course).exit_code == 0
    assert not list(out.rglob("*.pyc"))
    assert "all up to date" in run("release", out, cwd=course).output
    shutil.copy(ex03.reference, out / "answers.txt")
    done = run("release", out, cwd=course)
    assert done.exit_code == 2
    assert f"{out / 'answers.txt'} holds solutions/ex03_batched_training/ex03.py" in done.output


def test_extensions_stay_with_the_instructor(run, course, tmp_path):
    with (course / "exercises/course.yaml").open("a") as file:
        file.write("policy:\n  deadline: 2030-01-01\n  extensions: {invented-1: 2030-02-01}\n")
    assert run("release", tmp_path / "out", cwd=course).exit_code == 0
    assert "invented" not in (tmp_path / "out/exercises/course.yaml").read_text()
    assert load_course(tmp_path / "out").manifest.title == load_course(course).manifest.title


def test_the_built_in_course_gives_nothing_away():
    assert [*find_copies(load_course(ROOT), read_tree(ROOT, "exercises"), ROOT)] == []


def test_a_students_copy_cannot_be_released(run, workspace):
    assert "A release needs the solutions" in run("release", "../out", cwd=workspace).output
