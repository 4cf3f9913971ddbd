"""Seeded property tests of the loader. LOADER_EXAMPLES sets how many programs are tried."""

import os
import random
import subprocess
import sys

from hypothesis import given, settings
from hypothesis import strategies as st

from grader.core.errors import Unreadable

EXAMPLES = int(os.environ.get("LOADER_EXAMPLES", 100))

PRELUDE = """\
import functools, json, math, os, random
a, b, c = 1, 2, 3
T = [0]
D = {"k": 0}
N = {"part": [0]}
class S:
  k = 0
  def put(self, k): self.k = k
  @classmethod
  def put_all(cls, k): cls.k = k
s = S()
def g(): return 0
def fill(box, k): box[0] = k
def counter():
  count = 0
  def step():
    nonlocal count
    count += 1
    return count
  return step
random.seed(0)"""
# {0}, {1} and {2} are variables, and {n} is a number.
STATEMENTS = [
    # Names
    *("{0} = {1} + {n}", "{0} += {1}", "{0}, {1} = {2}, {n}", "del {0}", "print({0} := {n})"),
    "for {0} in range(3):\n  {1} = {2} + 1\n  if {1} % 3 == 0: break",
    "try:\n  {0} = 9 // ({1} % 2)\nexcept ZeroDivisionError:\n  {2} = {n}",
    *("{0} = sum(T) + g()", "{0} = sum([{1} for {1} in T])", "{0} = 1 // 0"),
    *("globals()['{0}'] = {n}", "exec('{0} = {n}')"),
    # Aliases
    *("T.append({0})", "T = [{n}]", "T[0] = {0}", "U = T", "U = N['part']", "U = N.get('part')"),
    *("U[0] = {n}", "U += [{n}]", "for U in (T, N['part']): U.append({n})", "D.update(k={n})"),
    *("add = T.append", "add({n})", "print(D['k'], len(T))", "E = D", "E['k'] = {n}"),
    # Helpers
    *("def g(): return {0}", "def g(k={0}): return k + {1}", "g = lambda: {0} * 2", "h = g"),
    *("fill(T, {n})", "fill(N['part'], {n})", "functools.partial(fill, T)({n})", "g()", "h()"),
    *("def h():\n  global {0}\n  {0} = {n}", "def h(): fill(T, {n})", "def h(): return T"),
    *("h().append({n})", "def g(seen=[]):\n  seen.append(1)\n  return len(seen)"),
    *("h.k = {n}", "def g(): return getattr(g, 'k', 0)"),
    # Methods and classes
    *("s.put({n})", "print(s.put({0}))", "S().put({n})", "S.put_all({n})", "S().put_all({n})"),
    *("S.k = {n}", "R = S", "R = type(s)", "R.k = {n}", "setattr(S, 'k', {n})", "s = S()"),
    "class R(S):\n  k = {0}\n  T.append(k)",
    # Decorators and closures
    *("@T.append\ndef d(): pass\nT[-1] = {n}", "@lambda f: fill(T, f())\ndef d(): return {n}"),
    *("g = functools.cache(g)", "g = counter()", "g = (lambda box: lambda: box[0])(T)"),
    # Files
    "with open('k.json', 'w') as out:\n  json.dump({n}, out)",
    *("os.remove('k.json')", "{0} = json.load(open('k.json'))", "{0} = os.path.exists('k.json')"),
    # Libraries
    *("math.k = {n}", "import math as m", "m = math", "m.k = {n}", "setattr(math, 'k', {0})"),
    *(
        "os.environ['K'] = str({0})",
        "os.environ.update(K='{n}')",
        "E = os.environ",
        "E['K'] = '{n}'",
    ),
    *("random.random()", "r = random.random()", "{0} = random.randrange(99)", "random.seed({n})"),
]
RESULTS = [
    *("a", "b", "list(T)", "D['k']", "list(N['part'])", "S.k", "s.k", "S().k", "g()", "h()"),
    *("getattr(math, 'k', 0)", "os.environ.get('K')"),
    "json.load(open('k.json')) if os.path.exists('k.json') else None",
]


def random_program(seed):
    """Its statements, and an expression for the graded function to work out."""
    rng = random.Random(seed)
    body = [
        rng.choice(STATEMENTS).format(*rng.choices("abc", k=3), n=rng.randint(4, 99))
        for _ in range(rng.randint(2, 25))
    ]
    return [PRELUDE, *body], ", ".join(rng.sample(RESULTS, rng.randint(1, 3)))


# Reads programs, and gives each a process and a folder of its own.
PLAIN_PYTHON = """
import ast, contextlib, os, sys, tempfile
for cells, result in eval(sys.stdin.read()):
    if os.fork():
        os.wait()
        continue
    names = {"__name__": "answer"}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        with contextlib.redirect_stdout(None):
            for node in ast.parse("\\n".join(cells)).body:
                with contextlib.suppress(Exception):
                    exec(ast.unparse(node), names)
        try:
            value = repr(eval(result, names))
        except Exception:
            value = "an exception"
    print(value, flush=True)
    os._exit(0)
"""


def test_the_graded_function_is_plain_pythons(graded):
    programs = [random_program(seed) for seed in range(EXAMPLES)]
    command = [sys.executable, "-c", PLAIN_PYTHON]
    values = subprocess.check_output(command, input=repr(programs), text=True).splitlines()
    skipped = 0
    for (cells, result), value in zip(programs, values, strict=True):
        if " at 0x" in value:
            continue
        # A second look can rescue a right answer, so the one that must fail tells more.
        for test, score in (("==", 1), ("!=", 0)):
            function = (
                f"def f(x):\n  try: value = repr(({result}))\n"
                f"  except Exception: value = 'an exception'\n  return 1 + (value {test} {value!r})"
            )
            source = "\n".join([*cells, function])
            record = graded([*cells, function] if score else source)
            assert record.score == score, source
        skipped += any("not needed" in note for note in record.notes)
    assert skipped > EXAMPLES / 10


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


@settings(max_examples=EXAMPLES, derandomize=True, deadline=None, database=None)
@given(st.lists(texts, max_size=5), texts, st.booleans())
def test_any_text_gives_a_program_or_a_refusal(program_of, cells, helper, as_notebook):
    answer = {"a.ipynb": cells} if as_notebook else {"ex03.py": "\n".join(cells)}
    try:
        program = program_of(answer | {"h.py": helper})
    except Unreadable as error:
        assert ".py" in str(error)
    else:
        assert {step.module for step in program.steps} <= set(program.modules)
        assert {step.location.source for step in program.steps} <= {s.name for s in program.sources}
        assert not any(".." in path for path in program.files)


def test_the_program_is_the_same_under_any_hash_seed_and_imports_are_light(exercise_with):
    text = "import a, b\nS = {'x', 'y'}\nu = v = w = 1\ndef f(x): return x in {'p'}, S, u, b\nf(v)"
    script = f"""
import pathlib, sys
from grader.core.submission import Answer
from grader.course.exercise import Exercise
from grader.loading.prepare import prepare
exercise = Exercise(pathlib.Path({str(exercise_with().folder)!r}))
program = prepare(Answer({{"ex03.py": {text.encode()!r}}}, "ex03.py"), exercise)
assert not {{"torch", "IPython", "nbformat"}} & set(sys.modules)
print([step.code for step in program.steps], program.assumptions, program.skip_notes)
"""
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(outputs) == 1
