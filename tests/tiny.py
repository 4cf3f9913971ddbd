"""A two-exercise course that is quick to grade, and ways to answer it."""

import ast
import json
import textwrap

from grader.core.submission import Submission
from grader.judging.jobs import Job

SECRET = "kept-from-students"
RIGHT = """\
import torch


def double(x):
    return 2 * x


def negate(x):
    return -x
"""

_FILES = {
    "exercises/course.yaml": "format: 1\ntitle: Tiny\n",
    "exercises/ex01_tiny/README.md": "Double and negate.\n",
    "exercises/ex01_tiny/exercise.yaml": """
        title: Tiny
        required: [double(x), negate(x)]
        limits: {cpu_seconds: 0.5, memory_mb: 128, disk_mb: 8}
        """,
    "exercises/ex01_tiny/ex01.py": """
        def double(x):
            raise NotImplementedError


        def negate(x):
            raise NotImplementedError
        """,
    "exercises/ex01_tiny/test_ex01.py": '''
        import pytest

        from grader import assert_close, assert_gradients


        @pytest.mark.points(1)
        @pytest.mark.parametrize("axes", [1, 2, 3])
        def test_double(student, reference, rng, axes):
            """Doubles."""
            x = rng.tensor(*rng.sizes(axes))
            assert_close(student.double(x), reference.double(x))


        @pytest.mark.points(1)
        @pytest.mark.needs("test_double")
        def test_gradient(student, reference, rng):
            """Keeps the graph."""
            assert_gradients(student, reference, rng, "double", rng.tensor(3))


        @pytest.mark.points(2)
        def test_negate(student, reference, rng):
            """Negates."""
            x = rng.tensor(4)
            assert_close(student.negate(x), reference.negate(x))
        ''',
    "solutions/ex01_tiny/ex01.py": f"# {SECRET}\n{RIGHT}",
    "solutions/ex01_tiny/test_ex01_hidden.py": f'''
        import pytest
        import torch

        from grader import assert_close


        @pytest.mark.points(1)
        @pytest.mark.parametrize("value", [31337.0], ids=["{SECRET}"])
        def test_large(student, value):
            """Negates a large number."""
            assert_close(student.negate(torch.tensor([value])), torch.tensor([-value]))
        ''',
    "solutions/ex01_tiny/mistakes.py": """
        from grader import Mistake, Variant

        MISTAKES = [
            Mistake("squared", Variant("double", {"2 * x": "x**2"}), says="It is a square."),
            Mistake("magnitude", Variant("negate", {"-x": "-x.abs()"}), says="A sign is lost."),
        ]
        """,
    # Its one check shows what `attempt` returned, so that a test can see what code could do.
    "exercises/ex02_window/README.md": "Return True.\n",
    "exercises/ex02_window/exercise.yaml": """
        title: Window
        required: [attempt()]
        limits: {cpu_seconds: 20, disk_mb: 8}
        """,
    "exercises/ex02_window/ex02.py": "def attempt():\n    raise NotImplementedError\n",
    "exercises/ex02_window/test_ex02.py": '''
        import pytest

        from grader import expect


        @pytest.mark.points(1)
        def test_attempt(student):
            """Returns True."""
            result = student.attempt()
            expect(result is True, "It should be True.", actual=repr(result))
        ''',
    "solutions/ex02_window/ex02.py": "def attempt():\n    return True\n",
}


def write_course(root):
    for name, text in _FILES.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
    return root


def notebook(*cells):
    code = [{"cell_type": "code", "source": cell, "metadata": {}, "outputs": []} for cell in cells]
    return json.dumps({"cells": code, "metadata": {}, "nbformat": 4, "nbformat_minor": 0})


def answer(source, exercise="ex01_tiny", **fields):
    """A job. `source` is the answer's text, or a dict of files."""
    fields.setdefault("search", False)  # the search for the faulty line takes seconds
    files = source if isinstance(source, dict) else {f"{exercise[:4]}.py": source}
    submission = Submission({name: text.encode() for name, text in files.items()})
    return Job(exercise=exercise, submission=submission, **fields)


def doubling(body):
    """A right answer, except that `double` starts with `body`."""
    lines = textwrap.indent(textwrap.dedent(body).strip(), "    ")
    return RIGHT.replace("    return 2 * x", f"{lines}\n    return 2 * x")


def attempting(body):
    """An answer to ex02 that runs `body`, and returns "refused" if the system stops it."""
    lines = textwrap.indent(textwrap.dedent(body).strip(), "        ")
    imports = "import ctypes, os, pathlib, socket, subprocess, sys, torch"
    refusal = "    except OSError:\n        return 'refused'"
    return f"{imports}\n\ndef attempt():\n    try:\n{lines}\n{refusal}\n"


def result_of(pool, body):
    """What `body` returns inside a worker."""
    [check] = pool.grade(answer(attempting(body), "ex02_window")).checks
    assert check.status in ("passed", "failed"), check.message
    return check.status == "passed" or ast.literal_eval(check.actual)


def statuses(record):
    return {check.id.partition("[")[0]: check.status for check in record.checks}
