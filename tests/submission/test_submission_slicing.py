"""Only what the graded definitions need is run."""

import traceback

import pytest

F = "def f(x):\n    return x + 1\n"
TRAIN = "def train(*args, **kwargs):\n    raise SystemExit('the demo ran')\n"

# In each, f(1) is 2 only if everything needed ran, and nothing else did.
CASES = {
    "constant": "K = 1\ndef f(x): return x + K",
    "bound later": "def f(x): return g(x)\ndef g(x): return x + K\nK = 5\nK = 1",
    "default binds early": "K = 1\ndef f(x, k=K): return x + k\nK = train()",
    "item": "C = {}\nC['k'] = 1\ndef f(x): return x + C['k']\ntrain(C, k=C['k'])",
    "method": "C = {}\nC.update(k=1)\ndef f(x): return x + C['k']\nprint(C, train())",
    "augmented": "K = 0\nK += 1\ndef f(x): return x + K",
    "filling loop": "T = []\nfor i in range(9):\n  if i > 1: break\n  T.append(i)\n  train()\n"
    "def f(x): return x + T[-1]",
    "while loop": "K = n = 0\nwhile n < 2:\n  K += .5\n  n += 1\ndef f(x): return x + K",
    "alias": "C = {}\nc = C\nc['k'] = 1\ndef f(x): return x + C['k']",
    "part": "C = {'a': []}\na = C['a']\na.append(1)\ndef f(x): return x + C['a'][0]",
    "loop over parts": "C = [{}]\nfor c in C: c['k'] = 1\ndef f(x): return x + C[0]['k']",
    "registry": "R = {}\ndef register(name):\n  def add(g):\n    R[name] = g\n  return add\n"
    "@register('a')\ndef one(): return 1\ndef f(x): return x + R['a']()",
    "subclass registry": "R = []\nclass B:\n  def __init_subclass__(cls): R.append(1)\n"
    "class C(B): pass\ndef f(x): return x + R[0]",
    "patched class": "class M: pass\ndef go(self): return 1\nM.go = go\n"
    "def f(x): return x + M().go()",
    "add to class": "class M: pass\ndef add_to(c): return lambda g: setattr(c, g.__name__, g)\n"
    "@add_to(M)\ndef go(self): return 1\ndef f(x): return x + M().go()",
    "setter": "def a():\n  global K\n  K = 1\ndef b(): a()\nb()\ndef f(x): return x + K",
    "changed argument": "T = []\ndef fill(t): t.append(1)\nfill(T)\ndef f(x): return x + T[0]",
    "own method": "class C:\n  def go(self): self.k = 1\nc = C()\nc.go()\ndef f(x): return x + c.k",
    "called on the way": "N = 1\ndef g(): return N\nK = g()\nN = 7\ndef f(x): return x + K",
    "demo of the answer": "H = []\ndef f(x):\n  H.append(x)\n  return x + len(H)\nf(train())",
    "logging": "import logging\nlog = logging.getLogger('t')\nlog.info(train())\n"
    "def f(x):\n  log.debug('')\n  return x + 1",
    "fallback import": "try:\n  import not_there\n  K = 5\nexcept ImportError:\n  K = 1\n"
    "def f(x): return x + K",
    "fallback def": "try:\n  from not_there import g\nexcept ImportError:\n  g = None\n"
    "def f(x): return x + (g() if g else 1)",
    "in if": "if True:\n  def f(x): return x + 1\n  train()\nelse:\n  f = None",
    "in try": "try:\n  import not_there\n  def f(x): return x + 1\nexcept ImportError: pass",
    "in with": "import contextlib\nwith contextlib.nullcontext():\n  train()\n  def f(x): return 2",
    "in match": "match 1:\n  case int(k):\n    def f(x): return x + k\n    train()",
    "locals": "x = y = z = w = train()\ndef f(x):\n  y = [z for z in [x]]\n"
    "  return (lambda w: w + 1)(y[0])",
    "closure": "k = train()\ndef f(x):\n  k = 1\n  def g(): return k\n  return x + g()",
    "class scope": "k = 1\nj = train()\nclass C:\n  k = k\n  j = 0\n  i = j\n"
    "def f(x): return x + C.k",
    "method skips class": "k = 1\nclass C:\n  k = 5\n  def g(s): return k\n"
    "def f(x): return x + C().g()",
    "walrus": "print(K := 1)\ndef f(x): return x + K",
    "main block": "K = 1\ndef f(x): return x + K\nif __name__ == '__main__':\n  K = train()",
    "only in main": "def f(x): return x + K\nif __name__ == '__main__':\n  K = 1\n  train()",
    "def in main": "if __name__ == '__main__':\n  def f(x): return x + 1\n  train()",
    "split import": "import not_there, math\ndef f(x): return x + math.floor(1.5)",
    "local import": "def f(x):\n  from math import floor\n  return x + floor(1.5)",
    "star": "from math import *\ndef f(x): return x + floor(1.5)",
    "by name": "def one(): return 1\ntrain()\ndef f(x): return x + globals()['o' + 'ne']()",
    "eval": "import math\nK = int('1')\ndef f(x): return x + eval('math.floor(K)')",
    "annotations": "a = train()\ndef f(x: a.Missing) -> Nowhere: return x + 1",
    "class variable": "from dataclasses import dataclass\nfrom typing import ClassVar\n@dataclass\n"
    "class C:\n  n: ClassVar[int] = 0\n  k: int\ndef f(x): return x + C(1).k",
    "unused default": "data = train()\ndef f(x=data): return x + 1",
    "helper's unused default": "d = train()\ndef g(x=d): return x + 1\ndef f(x): return g(x)",
    "default used on the way": "D = int('1')\ndef g(x=D): return x\nK = g()\n"
    "def f(x): return g(x) + K",
    "undefined default": "def f(x, y=nowhere, *, z=nowhere): return x + 1",
    "method default": "class C:\n  K = 1\n  def g(s, k=K, y=nowhere): return k\n"
    "def f(x): return x + C().g()",
    "import below": "def f(x, g=math.floor): return x + g(1.5)\nimport math",
    "await": F + "await train()",
    "future": "from __future__ import annotations\n" + F,
    "twice": "def f(x): return 0\n" + F,
    "reused": F + "f = f(train())",
    "reused in loop": F + "for f in train(): pass",
    "reused for infinity": F + "import math\nf = math.inf",
    "helper reused": "def g(x): return x + 1\ndef f(x): return g(x)\ng = g(train())",
    "reused value read": "def g(): return 1\ng = g()\nK = g\ndef f(x): return x + K * g()",
    "value wanted": "def c(): return {'k': 1}\nc = c()\ndef f(x): return x + c['k']",
    "value through an import": "import math\nK = math.tau\nK = 1\ndef f(x): return x + K",
    "lambda": "def f(x): return 0\nf = lambda x: x + 1",
    "alias of function": "def f(x): return 0\ndef g(x): return x + 1\nf = g",
    "partial": "import functools\ndef f(x, k): return x + k\nf = functools.partial(f, k=1)",
    "wrapped": "def f(x): return x\ndef deco(g): return lambda x: g(x) + 1\nf = deco(f)",
    "factory": "def f(x): pass\ndef make(k): return lambda x: x + k\nf = make(1)",
    "library's namesake": F + "from math import floor as f",
    "deleted": "K = 1\ndef f(x): return x + K\ndel f, K",
    "exit": F + "import sys\nsys.exit()",
    "endless": F + "while True:\n  try: print('x' * 1000)\n  except BaseException: pass",
    "input": "name = input()\n" + F,
}


@pytest.mark.parametrize("as_notebook", [False, True], ids=["py", "ipynb"])
@pytest.mark.parametrize("source", CASES.values(), ids=CASES)
def test_needed_code_runs_and_the_rest_does_not(load, source, as_notebook):
    loaded = load([TRAIN, source] if as_notebook else TRAIN + source)
    assert (loaded.problems, loaded.failed) == ({}, [])
    assert loaded.f(1) == 2


def test_library_state_is_left_alone(load):
    loaded = load(
        "import os, math, random\nM = math\nos.chdir('/')\nmath.floor = None\nM.ceil = None\n"
        "random.seed(0)\nos.environ['A'] = 'b'\ndef f(x): return os, math, M, random"
    )
    assert set(loaded.ran) == {"import os, math, random", "M = math", loaded.ran[-1]}
    assert loaded.notes == "ex03.py, lines 3-7 were skipped: not needed by the graded code."


def test_an_earlier_constant_holds_when_a_later_value_fails(load):
    loaded = load("K = 1\ndef f(x): return x + K\nK = int('no')")
    assert loaded.f(1) == 2


def test_a_star_import_does_not_replace_a_required_name(load):
    loaded = load("def floor(x): return ceil(x)\nfrom math import *", required=["floor(x)"])
    assert loaded.floor(1.5) == 2


def test_a_clean_answer_has_no_notes(load):
    loaded = load('"""Doc."""\nimport json\nUNUSED = [1]\ndef spare(): print()\n' + F)
    assert loaded.program.notes == ()
    assert loaded.program.imports == set()


def test_notes_name_lines_and_missing_libraries(load):
    loaded = load(
        "from google.colab import drive\ndrive.mount('x')\n" + F + "for i in f(1):\n  f(i)"
    )
    assert loaded.program.notes == (
        "ex03.py, line 1 was skipped: `google.colab` is not installed.",
        "ex03.py, lines 2, 5-6 were skipped: not needed by the graded code.",
    )


def test_notes_are_bounded(load):
    loaded = load([F, *["print(1)\n%time\n", "def (", "import not_there"] * 100])
    assert len(loaded.program.notes) < 40
    assert "92 more" in loaded.notes


def test_definitions_know_their_calls_and_steps(load):
    loaded = load(
        "import os.path\ndef a(): return helper()\ndef helper(): return b()\n"
        "def b(): return c()\ndef c(): return os",
        required=["a()", "b()", "c()"],
    )
    a, b, c = loaded.program.definitions.values()
    assert (a.calls, b.calls, c.calls) == ({"b", "c"}, {"c"}, set())
    assert (a.steps, c.steps) == ({0, 1, 2, 3, 4}, {0, 4})
    assert str(b.location) == "ex03.py, line 4"
    assert loaded.program.imports == {"os.path"}


@pytest.mark.parametrize(
    ("given", "place"),
    [
        ("\n\ndef f(x):\n  1 / 0", ("ex03.py", 4)),
        (
            [{"cell_type": "markdown"}, "\n\n%%time\n!a \\\n b\ndef f(x):\n  1 / 0"],
            ("nb.ipynb, cell 2", 7),
        ),
        (["\n  !ls\n  def f(x):\n    1 / 0"], ("nb.ipynb, cell 1", 4)),
        ("# Commented out IPython magic to\n# %%time\n# def f(x):\n#   1 / 0\n", ("ex03.py", 4)),
    ],
)
def test_tracebacks_point_to_the_line(load, given, place):
    loaded = load(given)
    with pytest.raises(ZeroDivisionError) as caught:
        loaded.f(1)
    frame = traceback.extract_tb(caught.tb)[-1]
    assert (frame.filename, frame.lineno) == place
    [source] = loaded.program.sources
    assert source.name == place[0]
    assert source.text.split("\n")[frame.lineno - 1].endswith("1 / 0")
