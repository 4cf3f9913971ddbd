"""Seeded property tests of the loader."""

import io
import json
import os
import subprocess
import sys
import zipfile

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from grader.core.errors import Unreadable
from grader.core.submission import Submission
from grader.intake.archive import submission_from_bytes
from grader.loading.prepare import prepare

seeded = settings(
    max_examples=int(os.environ.get("LOADER_EXAMPLES", 100)),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)

# Statements that cannot fail, over three numbers, a list and a function.
TEMPLATES = [
    "{0} = {1} + 1",
    "{0} += {1}",
    "{0}, {1} = {2}, 7",
    "T.append({0})",
    "T = [{0}]",
    "T[0] = {0}",
    "{0} = sum(T) + g()",
    "{0} = sum([{1} for {1} in T])",
    "def g(): return {0}",
    "def g(k={0}): return k + {1}",
    "g = lambda: {0} * 2",
    "def put():\n  global {0}\n  {0} = {1} + 3\nput()",
    "if {0} % 2:\n  {1} = 5\nelse:\n  {2} = {0}",
    "for {0} in range(3):\n  {1} = {2} + 1\n  if {1} % 3 == 0: break\n  {2} = {0} + {1}",
    "try:\n  {0} = 9 // ({1} % 2)\nexcept ZeroDivisionError:\n  {2} = 4",
    "class C:\n  k = {0}\n{1} = C.k",
]
variables = st.sampled_from("abc")
statements = st.builds(str.format, st.sampled_from(TEMPLATES), variables, variables, variables)


@seeded
@given(st.lists(statements, max_size=10), st.sampled_from(["a", "list(T)", "g()"]))
def test_the_slice_computes_what_the_whole_file_does(load, body, result):
    cells = ["a = b = c = 1\nT = [0]\ndef g(): return 0", *body, f"def f(x): return {result}"]
    whole = {}
    exec("\n".join(cells), whole)
    assert load("\n".join(cells)).f(0) == load(cells).f(0) == whole["f"](0)


FRAGMENTS = [
    *(
        "def f(x):",
        "class f:",
        "def g(x=f):",
        "f",
        "g",
        " = ",
        "(",
        ")",
        "'''",
        "\\",
        ":",
        ".",
        ",",
    ),
    *("\n", "\n", "\n", "\n  ", "return ", "await ", "lambda: ", "del ", "global f", "@", "pass"),
    *("import h", "from h import *", "from . import h", "import ex03", "from ... import *"),
    *("%%time", "%time ", "!ls", "?", "%%writefile h.py", "%%writefile ../../a.py", ">>> "),
    *("if f:", "try:", "except:", "for f in g:", "\0", "\x0c", "\r", "é", "get_ipython().magic()"),
]
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=10).map("".join)


@seeded
@given(st.lists(texts, max_size=5), texts, st.booleans())
def test_any_text_gives_a_program_or_a_refusal(exercise_with, cells, helper, as_notebook):
    notebook = json.dumps({"cells": [{"source": cell} for cell in cells]})
    name, text = ("a.ipynb", notebook) if as_notebook else ("ex03.py", "\n".join(cells))
    try:
        program = prepare(
            Submission({name: text.encode(), "h.py": helper.encode()}), exercise_with()
        )
    except Unreadable as error:
        assert ".py" in str(error)
    else:
        assert {step.module for step in program.steps} <= set(program.modules)
        assert {step.location.source for step in program.steps} <= {s.name for s in program.sources}
        assert not any(".." in path for path in program.files)


@seeded
@given(st.lists(st.tuples(st.integers(0, 999), st.integers(0, 255)), max_size=4))
def test_a_damaged_zip_is_refused_or_read_safely(damage):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo("a./ex03.py"), b"x = 1\n" * 9, zipfile.ZIP_DEFLATED)
    data = bytearray(buffer.getvalue())
    for position, value in damage:
        data[position % len(data)] = value
    try:
        files = submission_from_bytes("a.zip", bytes(data)).files
    except Unreadable as error:
        assert "a.zip" in str(error)
    else:
        assert all(".." not in path.split("/") and path[0] != "/" for path in files)


def test_the_program_is_the_same_under_any_hash_seed_and_imports_are_light(exercise_with):
    text = "import a, b\nS = {'x', 'y'}\nu = v = w = 1\ndef f(x): return x in {'p', 'q'}, S, u, b"
    script = f"""
import pathlib, sys
from grader.course.exercise import Exercise
from grader.core.submission import Submission
from grader.loading.prepare import prepare
import grader.intake.read
exercise = Exercise(pathlib.Path({str(exercise_with().folder)!r}))
program = prepare(Submission({{"ex03.py": {text.encode()!r}}}), exercise)
assert not {{"torch", "IPython", "nbformat"}} & set(sys.modules)
print([step.code for step in program.steps], program.notes)
"""
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(outputs) == 1
