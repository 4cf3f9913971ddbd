"""Notebooks, exports, helper modules and packages."""

import json

import pytest

from grader.core import limits

F = "def f(x):\n    return x + 1\n"
STUB = "def f(x):\n    raise NotImplementedError\n"
CELL = {"cell_type": "code", "source": F.splitlines(keepends=True)}
BOMB = "raise SystemExit('this ran')\n"

FORMS = {
    "time": ["%%time\n" + F],
    "capture under a comment": ["# note\n%%capture out\n%%time\n" + F],
    "line magics": ["%matplotlib inline\n!pip install x\nfiles = !ls\nlen?\n" + F],
    "bare pip": ["pip install torch\ncd ..\n" + F],
    "timed statement": ["%time K = 1\ndef f(x): return x + K"],
    "timed value": ["K = %time 1\ndef f(x): return x + K"],
    "shell in a function": ["def f(x):\n    !echo it's (\n    return x + 1"],
    "percent in brackets": ["!ls\nK = (3\n% 2)\nS = '''\n!a'''\ndef f(x): return K + len(S) - 2"],
    "other language": [F, "%%bash\ndef f(x): pass"],
    "prompts": [">>> def f(x):\n...     return x + 1"],
    "writefile": [
        "%%writefile h.py\nK = 0",
        "%%writefile -a h.py\nK += 1",
        "import h\nf = lambda x: x + h.K",
    ],
    "answer in writefile": ["%%writefile ex03.py\n" + F],
    "odd cells": [{"cell_type": "raw", "source": STUB}, {"source": None}, 7, CELL],
    "ids and outputs": [CELL | {"id": "a", "outputs": [{"data": None}]}, CELL | {"id": "a"}],
    "format 3": {"a.ipynb": json.dumps({"worksheets": [{"cells": [{"input": CELL["source"]}]}]})},
    "BOM": {"a.ipynb": b"\xef\xbb\xbf" + json.dumps({"cells": [CELL]}).encode()},
    "notebook named .py": {"a.py": json.dumps({"cells": [CELL]})},
    "nbconvert": f"get_ipython().system('ls')\nget_ipython().run_cell_magic('time', '', {F!r})",
    "colab": "!pip install x\n# Commented out IPython magic to ensure Python compatibility.\n"
    "# %%time\n# def f(x):\n# \n#     return x + K\n\n# K = 5\nK = 1\n",
    "coding line": ("# coding: gbk\n# 中文\n" + F).encode("gbk"),
    "Windows": b"\xef\xbb\xbf" + F.replace("\n", "\r\n").encode(),
    "form feed and warnings": "\x0c\nS = '\\d\u2028'\ndef f(x): return x + (len(S) is not 1)",
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("given", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_function(graded, given):
    assert graded(given).score == 1


def test_magics_are_noted(program_of):
    assert program_of([F, "x = 1\n!ls\n%cd /"]).notes == (
        "nb.ipynb, cell 2, lines 2-3 were skipped: magics and shell commands are never run.",
    )


@pytest.mark.parametrize(
    ("given", "said"),
    [
        (F + "def g(:\n", "ex03.py, line 3: SyntaxError"),
        ("!ls\n" + F + "  x = 1", "ex03.py, line 4: IndentationError"),
        ((F + "# é").encode("cp1252"), "line 3: the file is not UTF-8"),
        (F.encode("utf-16"), "not UTF-8"),
        ("# coding: nothing\n", "`coding` line"),
        (F + "\0", "line 3: SyntaxError"),
        ("x = " + "-" * 100_000 + "1", "nested too deeply"),
        ("x = " + "(" * 1000, "too many nested"),
        ("#" * (limits.SOURCE_BYTES + 1), "limit of 2 MB"),
        (b"%PDF-1.4", "a PDF"),
        ({"a.ipynb": "\n<!DOCTYPE html>"}, "a web page"),
        ({"a.ipynb": '{"cells": [\n<<<<<<<'}, "JSON breaks at line 2"),
        ({"a.ipynb": ""}, "it is empty"),
        ({"a.ipynb": "[]"}, "no list of cells"),
        ({"a.ipynb": "[" * 100_000}, "too deep"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(graded, given, said):
    record = graded(given)
    assert record.status == "unreadable"
    assert said in record.message


HELPER = "K = 1\ndef g(x): return x + K\n" + BOMB
LAYOUTS = {
    "from": {"ex03.py": "from h import g\ndef f(x): return g(x)", "h.py": HELPER},
    "module": {"ex03.py": "import h as k\ndef f(x): return k.g(x)", "h.py": HELPER},
    "in a function": {"ex03.py": "def f(x):\n  import h\n  return h.g(x)", "h.py": HELPER},
    "star": {
        "ex03.py": "from h import *\ndef f(x): return floor(g(x))",
        "h.py": "from math import *\n" + HELPER,
    },
    "required name": {"ex03.py": "from h import g as f", "h.py": HELPER},
    "by name": {"ex03.py": "import h\ndef f(x): return getattr(h, 'g'[:])(x)", "h.py": HELPER},
    "changed": {"ex03.py": "import h\nh.K = 1\nf = h.g", "h.py": HELPER + "K = 5"},
    "set up": {
        "ex03.py": "from h import *\nsetup()\ndef f(x): return g(x)",
        "h.py": "def setup():\n  global K\n  K = 1\ndef g(x): return x + K",
    },
    "demo of a module": {
        "ex03.py": "import h\nh.demo()\ndef f(x): return h.g(x)",
        "h.py": HELPER + "def demo(): " + BOMB,
    },
    "package": {
        "hw/ex03.py": "import p.q\ndef f(x): return p.g(p.q.g(x)) - 1",
        "hw/p/__init__.py": "from .q import g",
        "hw/p/q.py": "from . import r\ndef g(x): return r.g(x)",
        "hw/p/r.py": HELPER,
    },
    "relative": {"a.b/ex03.py": "from .h import g\ndef f(x): return g(x)", "a.b/h.py": HELPER},
    "sys.path": {
        "ex03.py": "import sys\nsys.path.append('lib')\nimport h\ndef f(x): return h.g(x)",
        "lib/h.py": HELPER,
    },
    "circular": {
        "ex03.py": "import h\nK = 1\ndef f(x): return h.g(x)",
        "h.py": "import ex03\ndef g(x): return x + ex03.K",
    },
    "named like a library": {
        "ex03.py": "from statistics import g\ndef f(x): return g(x)",
        "statistics.py": HELPER,
    },
    "changed as it is imported late": {
        "ex03.py": "def f(x):\n  import h\n  return x + h.C[0]",
        "h.py": "C = [5]\nC.insert(0, 1)",
    },
    "patched by a helper": {
        "ex03.py": "import math, h\nK = math.k\ndef f(x): return x + K",
        "h.py": "import math as m\nm.k = 1",
    },
    "unused and broken": {"ex03.py": "import h, i\n" + F, "h.py": "def (", "i.py": b"\xff"},
}


@pytest.mark.parametrize("files", LAYOUTS.values(), ids=LAYOUTS)
def test_helper_modules_are_imported(graded, files):
    record = graded(files)
    assert record.score == 1, record.checks


def test_a_broken_helper_is_blamed(graded):
    record = graded({"ex03.py": "from h import g\ndef f(x): return g(x)", "h.py": "\ndef g(x) 1"})
    assert str(record.checks[0].location) == "h.py, line 2"


@pytest.mark.parametrize("init", [None, "", "from .layers import a\nfrom . import training"])
@pytest.mark.parametrize("package", [".", "pkg."])
def test_required_names_may_be_spread_over_a_package(graded, init, package):
    files = {
        "hw/pkg/layers.py": f"from {package}utils import K\ndef a(x): return x + K",
        "hw/pkg/training.py": f"from {package}layers import a\ndef b(x): return a(x)",
        "hw/pkg/other.py": "def c(x): return x + 1",
        "hw/pkg/utils.py": "K = 1",
    }
    if init is not None:
        files["hw/pkg/__init__.py"] = init
    record = graded(files, choose=True, required=["a(x)", "b(x)", "c(x)"])
    assert (record.score, record.holds) == (3, []), record.checks


def test_stray_files_replace_no_library(graded):
    files = {"random.py": "import math, random\ndef f(x): return int(math.e + 0 * random.random())"}
    files |= dict.fromkeys(["torch.py", "math.py", "json/__init__.py", "conftest.py"], BOMB)
    assert graded(files | {"data/a.csv": "1", "data": "", "x" * 300: ""}).score == 1
