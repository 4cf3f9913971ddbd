"""A submission means what plain Python makes of it, and its demos cost nothing."""

import pytest

from grader.core.wording.loading import Loading

F = "def f(x):\n    return x + 1\n"
IMPORTS = "import torch\nfrom torch import nn\n"
IS_DOUBLE = "TWO if torch.ones(1).dtype == torch.float64 else THREE"

# Each ends in an expression that plain Python makes TWO. The statements start from THREE.
CHANGES = {
    "item": "C = {'k': THREE}\nC['k'] = TWO\nC['k']",
    "method": "C = {'k': THREE}\nC.update(k=TWO)\nC['k']",
    "part": "C = {'a': {'k': THREE}}\npart = C.get('a')\npart['k'] = TWO\nC['a']['k']",
    "loop over aliases": "A = [THREE]\nB = [THREE]\nfor each in (A, B):\n  each[0] = TWO\nA[0]",
    "through two helpers": "C = [THREE]\ndef a(c): c[0] = TWO\ndef b(c): a(c)\nb(C)\nC[0]",
    "printed method": "class S:\n  k = THREE\n  def log(s): s.k = TWO\nC = S()\n"
    "print(C.log())\nC.k",
    "trained": "W = torch.tensor(THREE., requires_grad=True)\no = torch.optim.SGD([W], lr=0.5)\n"
    "for _ in range(2):\n  o.zero_grad()\n  ((W - TWO) ** 2).backward()\n  o.step()\nint(W)",
    "globals": "K = THREE\nglobals().update(K=TWO)\nK",
    "exec": "K = THREE\nexec('K = TWO')\nK",
    "own module": "import sys\nK = THREE\nsetattr(sys.modules[__name__], 'K', TWO)\nK",
    "global statement": "K = THREE\ndef a():\n  global K\n  K = TWO\nb = a\nb()\nK",
    "closure": "def make():\n  k = THREE\n  def put():\n    nonlocal k\n    k = TWO\n"
    "  return put, lambda: k\nput, get = make()\nput()\nget()",
    "mutable default": "def g(k=None, kept=[THREE]):\n  kept[0] = k or kept[0]\n  return kept[0]\n"
    "g(TWO)\ng()",
    "function attribute": "def g(): return getattr(g, 'k', THREE)\ndef put(h): h.k = TWO\n"
    "put(g)\ng()",
    "class method": "class S:\n  k = THREE\n  @classmethod\n  def put(c): c.k = TWO\nS.put()\nS.k",
    "class by its object": "class S:\n  k = THREE\n  def __init__(s): type(s).k = TWO\nS()\nS.k",
    "subclass": "class B:\n  seen = [THREE]\n  def __init_subclass__(c): c.seen[0] = TWO\n"
    "class H(B): pass\nB.seen[0]",
    "decorator": "R = [THREE]\ndef add(g): R.append(g())\n@add\ndef two(): return TWO\nR[-1]",
    "add to class": "class M:\n  def k(s): return THREE\n"
    "def add(c): return lambda g: setattr(c, g.__name__, g)\n@add(M)\n"
    "def k(s): return TWO\nM().k()",
    "layer with state": "B = nn.BatchNorm1d(1)\nfor _ in range(TWO): B(torch.ones(2, 1))\n"
    "int(B.num_batches_tracked) or THREE",
    "function in a table": "def g(): return getattr(g, 'k', THREE)\n"
    "T = [g]\nh = T[0]\nh.k = TWO\nT[0]()",
    "iterator": "I = iter([THREE, TWO])\nnext(I)\nnext(I)",
    "value replaced later": "C = [THREE]\nC.insert(0, TWO)\nK = C[0]\nC = 0\nK",
    "cache": "import functools\nK = TWO\n@functools.cache\ndef g(): return K\ng()\nK = THREE\ng()",
    "file": "import json\nwith open('c.json', 'w') as o:\n  json.dump(TWO, o)\n"
    "json.load(open('c.json'))",
    "file with a fallback": "import os, pathlib\npathlib.Path('k.txt').write_text('TWO')\n"
    "int(open('k.txt').read()) if os.path.exists('k.txt') else THREE",
    "file read at the top": "import os\nopen('k.txt', 'w').close()\n"
    "K = TWO if os.path.exists('k.txt') else THREE\nK",
    "patched tensor": "torch.Tensor.k = lambda s: TWO\ntorch.ones(1).k()",
    "patched by alias": "T = torch.Tensor\nT.dim = lambda s: TWO\ntorch.ones([1] * THREE).dim()",
    "environment": "import os\nos.environ.update(K='TWO')\nint(os.environ.get('K', THREE))",
    "environment by alias": "import os\ne = os.environ\ne['K'] = 'TWO'\nint(os.getenv('K', THREE))",
    "setting": "torch.set_default_dtype(torch.float64)\n"
    "TWO if torch.ones(1).dtype == torch.float64 else THREE",
    "setting in a helper": "def up(): torch.set_default_dtype(torch.float64)\nup()\n"
    "TWO if torch.ones(1).dtype == torch.float64 else THREE",
    "context": "import decimal\ndecimal.getcontext().prec = TWO\nmin(decimal.getcontext().prec, 9)",
    "random stream": "import random\nrandom.seed(1)\nfirst = random.random()\n"
    "K = TWO if random.random() > 0.5 else THREE\nK",
    "argparse": "import argparse\np = argparse.ArgumentParser()\n"
    "p.add_argument('--k', type=int, default=TWO)\nargs = p.parse_args()\nargs.k",
    "thread": "import threading\nC = [THREE]\nt = threading.Thread(target=C.append, args=[TWO])\n"
    "t.start()\nt.join()\nC[-1]",
    "setting in a loop": "def main():\n  torch.set_default_dtype(torch.float64)\n"
    f"  for _ in []: pass\nmain()\n{IS_DOUBLE}",
    "setting passed on": f"def up(to): torch.set_default_dtype(to)\nup(torch.float64)\n{IS_DOUBLE}",
    "setting with a result": "import numpy\nold = numpy.seterr(all='raise')\n"
    "TWO if numpy.geterr()['over'] == 'raise' else THREE",
    "library's own object": "import logging\nlog = logging.getLogger('a')\nlog.setLevel(TWO)\n"
    "logging.getLogger('a').level or THREE",
    "path in a constant": "import pathlib\nP = pathlib.Path('a.txt')\nP.write_text('TWO')\n"
    "int(P.read_text()) if P.exists() else THREE",
    "file written twice": "torch.save(THREE, 'k.pt')\nk = abs(TWO)\ntorch.save(k, 'k.pt')\n"
    "torch.load('k.pt')",
    "listed folder": "import os, tempfile\nD = tempfile.mkdtemp()\nopen(D + '/a', 'w').close()\n"
    "TWO if os.listdir(D) else THREE",
    "database": "import sqlite3\ndef ask(text): return sqlite3.connect('db').execute(text)\n"
    "for k in [TWO]: ask(f'pragma user_version = {k}')\n"
    "ask('pragma user_version').fetchone()[0] or THREE",
    "global in a class": "K = THREE\nclass S:\n  global K\n  K = TWO\nK",
    "library's table": "import functools\n@functools.singledispatch\ndef g(v): return THREE\n"
    "@g.register\ndef _(v: int): return TWO\ng(1)",
    "metaclass": "import abc\nclass S(abc.ABC): pass\nS.register(int)\n"
    "TWO if isinstance(1, S) else THREE",
    "counting wrapper": "def make():\n  def w(): w.k = TWO\n  w.k = THREE\n  return w\n"
    "g = make()\ng()\ng.k",
    "inner class": "class S:\n  class T: k = THREE\nt = S().T\nt.k = TWO\nS.T.k",
    "written module": "import pathlib, sys\nsys.path.append('.')\n"
    "print('K = TWO', file=open('made.py', 'w'), flush=True)\nimport made\nmade.K",
}


def answer_with(change, two, three):
    body, _, result = change.replace("TWO", two).replace("THREE", three).rpartition("\n")
    return f"{IMPORTS}{body}\ndef f(x): return {result}\n"


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_what_changes_the_answer_is_run(graded, change):
    right, wrong = graded(answer_with(change, "2", "3")), graded(answer_with(change, "3", "2"))
    assert (right.score, wrong.score) == (1, 0), (right.checks, wrong.notes)
    assert right.holds == wrong.holds == []


TRAIN = "def train(*args, **kwargs):\n    while True: pass\n"
# In each, f(1) is 2, and `train` must not be called.
DEMOS = {
    "constant": "K = 1\ndef f(x): return x + K\nprint(train(K))",
    "bound later": "def f(x): return g(x)\ndef g(x): return x + K\nK = 5\ntrain(f)\nK = 1",
    "device": "import torch\nD = torch.device('cpu')\n"
    "def f(x): return x + len(torch.ones(1).to(D))\n"
    "model = torch.nn.Linear(1, 1).to(D)\nmodel.weight.grad = None\ntrain(model, f(1))",
    "settings in a dict": "C = {'k': 1}\ndef f(x): return x + C['k']\ntrain(f(1), C['k'], **C)",
    "settings in a class": "import dataclasses\n@dataclasses.dataclass\nclass S:\n  k: int = 1\n"
    "C = S()\ndef f(x): return x + C.k\ntrain(f(1), C.k)",
    "module": "import torch\nclass M(torch.nn.Module):\n  def __init__(s):\n"
    "    super(M, s).__init__()\n    s.k = 1\n@torch.no_grad()\ndef f(x): return x + M().k\n"
    "train(M(), f(1))",
    "seeding": "import torch\ndef seed(n):\n  torch.manual_seed(n)\n"
    "  torch.backends.cudnn.benchmark = False\nseed(0)\n" + F + "train()",
    "unread tensor": "import torch\nT = torch.rand(3)\n" + F + "train()",
    "main function": "import torch\n"
    + F
    + "def main():\n  torch.manual_seed(0)\n  train(f(1))\nmain()",
    "loss object": "import torch\nL = torch.nn.L1Loss()\n"
    "def f(x): return x + int(L(torch.ones(1), torch.zeros(1)))\ntrain(f(1))",
    "table of functions": "T = {'a': abs}\ndef f(x): return x + T['a'](-1)\ntrain(f(1))",
    "locals": "x = y = z = w = train()\ndef f(x):\n  y = [z for z in [x]]\n"
    "  return (lambda w: w + 1)(y[0])",
    "closure": "k = train()\ndef f(x):\n  k = 1\n  def g(): return k\n  return x + g()",
    "main block": "K = 1\ndef f(x): return x + K\nif __name__ == '__main__':\n  K = train()",
    "only in main": "def f(x): return x + K\nif __name__ == '__main__':\n  K = 1\n  train()",
    "def in main": "if __name__ == '__main__':\n  def f(x): return x + 1\n  train()",
    "reused": F + "f = f(train())",
    "helper reused": "def g(x): return x + 1\ndef f(x): return g(x)\ng = g(train())",
    "await": F + "await train()",
    "input": "name = input()\n" + F + "train(name)",
    "star": "from math import *\ndef f(x): return x + floor(1.5)\ntrain()",
    "split import": "import not_there, math\ndef f(x): return x + math.floor(1.5)\ntrain()",
}


@pytest.mark.parametrize("source", DEMOS.values(), ids=DEMOS)
def test_a_demo_is_not_run(graded, source):
    record = graded(TRAIN + source)
    assert record.score == 1, record.checks
    assert Loading.STEP_STOPPED not in {note.phrase for note in record.notes}


KEPT = {
    "twice": "def f(x): return 0\n" + F,
    "reused in a loop": F + "for f in range(3): pass",
    "reused for a module": F + "import torch\nf = torch.nn.ReLU()",
    "deleted": F + "del f",
    "value wanted": "def c(): return {'k': 1}\nc = c()\ndef f(x): return x + c['k']",
    "value read": "def g(): return 1\ng = g()\nK = g\ndef f(x): return x + K * g()",
    "lambda": "def f(x): return 0\nf = lambda x: x + 1",
    "alias": "def f(x): return 0\ndef g(x): return x + 1\nf = g",
    "partial": "import functools\ndef f(x, k): return x + k\nf = functools.partial(f, k=1)",
    "wrapped": "def f(x): return x\ndef deco(g): return lambda x: g(x) + 1\nf = deco(f)",
    "factory": "def f(x): pass\ndef make(k): return lambda x: x + k\nf = make(1)",
    "library's namesake": F + "from math import floor as f",
    "in a block": "try:\n  import not_there\nexcept ImportError:\n  def f(x): return x + 1",
    "set by main": "def f(x): return x + K\ndef main():\n  global K\n  K = 1\n"
    "if __name__ == '__main__':\n  main()",
    "arguments in main": "import argparse\ndef f(x): return x + args.k\n"
    "if __name__ == '__main__':\n"
    "  p = argparse.ArgumentParser()\n  p.add_argument('--k', default=1)\n  args = p.parse_args()",
    "by name": "globals()['f'] = lambda x: x + 1",
    "failed assignment": "K = 1\ndef f(x): return x + K\nK = int(input())",
    "exit": "import sys\nC = []\nsys.exit()\nC.append(1)\ndef f(x): return x + C[0]",
    "endless, then a change": "C = []\nwhile True: pass\nC.append(1)\ndef f(x): return x + C[0]",
    "crash, then a change": "import os\nC = []\nos._exit(0)\nC.append(1)\n"
    "def f(x): return x + C[0]",
    "late annotations": "from __future__ import annotations\ndef f(x: No) -> No: return x + 1",
    "folder": "import os, torch\nos.makedirs('out')\ndef f(x):\n  torch.save(x, 'out/x.pt')\n"
    "  return x + 1",
    "a definition that fails": F + "def f(x, k=missing): return k",
    "long default": f"def f(x, k={' + '.join('0' * 600)}): return x + 1",
    "check cell": "C = []\nC.append(1)\nfrom grader import check\ncheck('ex03')\n"
    "def f(x): return x + C[0]",
    "made by the demo": "import pathlib\npathlib.Path('made.py').write_text('K = 1')\n"
    "def f(x):\n  import made\n  return x + made.K",
}


@pytest.mark.parametrize("source", KEPT.values(), ids=KEPT)
def test_the_function_that_python_leaves_is_graded(graded, source):
    record = graded(source)
    assert record.score == 1, record.checks
    assert record.holds == []


@pytest.mark.parametrize(
    ("source", "told"),
    [
        (F + "f = 5", Loading.FUNCTION_KEPT),
        ("def f(x: Missing = missing): return x + 1", Loading.DEFINED_LENIENTLY),
        (
            "class C:\n  K = 1\n  def g(s, k=K, y=missing): pass\n  def h(s, k=K): return k\n"
            "def f(x): return x + C().h()",
            Loading.DEFINED_LENIENTLY,
        ),
        (
            "import torch\ntorch.set_grad_enabled(False)\ndef f(x):\n"
            "  w = torch.ones(1, requires_grad=True)\n  (2 * w).backward()\n  return int(w.grad)",
            Loading.SETTINGS_UNDONE,
        ),
    ],
)
def test_what_is_not_plain_python_is_told(graded, source, told):
    record = graded(source)
    assert record.score == 1, record.checks
    assert told in {note.phrase for note in record.notes}


@pytest.mark.parametrize(
    "files",
    [
        {"ex03.py": "K = 1\nfrom tools import *", "tools.py": "__all__ = ['J']\nJ = K = 0"},
        {
            "ex03.py": "import importlib, tools\nimportlib.import_module('more')\nK = tools.K",
            "tools.py": "K = 0",
            "more.py": "import tools\ntools.K = 1",
        },
    ],
    ids=["__all__", "imported by name"],
)
def test_helpers_behave_as_modules(graded, files):
    answer = files["ex03.py"] + "\ndef f(x): return x + K"
    assert graded(files | {"ex03.py": answer}).score == 1


def test_no_value_is_made_up_for_a_default(graded):
    [check] = graded("def f(x, k=missing): return x + (k or 1)").checks
    assert check.status == "error"
    assert "'missing' is not defined" in check.message


def test_a_wrong_answer_beside_an_endless_demo_is_simply_wrong(graded):
    record = graded(TRAIN + "def f(x): return x\ntrain()")
    assert (record.status, record.score, record.holds) == ("graded", 0, [])


def test_many_endless_statements_are_given_up_on(graded):
    record = graded(
        "C = []\n" + "while True: C.clear()\n" * 50 + F.replace("1", "1 + len(C)"), cpu_seconds=0.1
    )
    assert record.score == 1


def test_a_clean_answer_has_no_notes(graded):
    assert graded('"""Doc."""\nimport json\nUNUSED = [1]\ndef spare(): print()\n' + F).notes == []


def test_a_notebook_may_import_the_grader_with_a_star(graded):
    assert graded(["from grader import *", F]).notes == []


def test_skipped_lines_are_noted(graded):
    source = "from google.colab import drive\ndrive.mount('x')\n" + F + "for i in f(1):\n  f(i)"
    assert graded(source).notes == [
        "ex03.py, lines 2, 5-6 were skipped: not needed by the graded code."
    ]


def test_notes_are_bounded(graded):
    record = graded([F, *["print(1)\n%time\n", "def (", "import not_there"] * 100])
    assert len(record.notes) < 40
    assert any("92 more" in note for note in record.notes)
    assert [source.name for source in record.sources] == ["nb.ipynb, cell 1"]


def test_definitions_know_their_calls_and_lines(program_of):
    program = program_of(
        "import os.path\ndef a(): return helper()\ndef helper(): return b()\n"
        "def b(): return a()\ndef b(): return c()\n@staticmethod\ndef c(): return os",
        required=["a()", "b()", "c()"],
    )
    a, b, c = program.definitions.values()
    assert (a.calls, b.calls, c.calls) == ({"b", "c"}, {"c"}, set())
    assert str(b.location) == "ex03.py, line 5"
    assert c.rests_on == (("ex03.py", 1, 1), ("ex03.py", 6, 7))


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
def test_errors_point_to_the_line(graded, given, place):
    [check] = graded(given).checks
    assert (check.location.source, check.location.line) == place
    assert check.location.text.endswith("1 / 0")


@pytest.mark.parametrize(
    "body",
    [
        "breakpoint()",
        "display(x)",
        "import pdb; pdb.set_trace()",
        "from multiprocessing.pool import ThreadPool; assert ThreadPool(2).map(abs, [-1]) == [1]",
        "import sqlite3; db = sqlite3.connect('a.db'); "
        "db.execute('create table t (a)'); db.commit()",
        "import sqlite3; "
        "sqlite3.connect('a.db').executescript('pragma journal_mode=wal; create table t (a)')",
        "import asyncio; asyncio.run(asyncio.sleep(0))",
    ],
)
def test_ordinary_things_work(graded, body):
    record = graded(f"def f(x):\n  {body}\n  return x + 1")
    assert record.score == 1, record.checks


@pytest.mark.parametrize("generator", ["numpy.random.default_rng()", "random.Random()"])
def test_an_unseeded_generator_gives_one_record(graded, generator):
    source = f"import numpy, random\ndef f(x): return {generator}.random()"
    assert graded(source) == graded(source)
