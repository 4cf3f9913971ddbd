"""A score that rests on a guess, or on the grading machine, is held or left ungraded."""

import pytest

from grader.core.wording.loading import Holding

F = "def f(x):\n    return x + 1\n"
WRONG = "def f(x):\n    return x\n"
HELD = {
    "import": ("from not_there import g\ndef f(x): return g(x)", "library", "not_there"),
    "import in a call": ("def f(x):\n  import not_there.sub", "library", "not_there"),
    "optional package": (
        "def f(x):\n  try: import no\n  except ImportError: raise ImportError('Install it.')",
        "library",
        "no",
    ),
    "base class": ("import no\nclass C(no.B): pass\ndef f(x): return C()", "library", "no"),
    "star": ("from not_there import *\ndef f(x): return g(x)", "library", "not_there"),
    "caught": (
        "try: import no\nexcept ImportError: no = 0\ndef f(x): return no.g(x)",
        "library",
        "no",
    ),
    "absolute path": ("def f(x): open('/usr/x.pt', 'w')", "sandbox", ""),
    "saved there": ("import torch\ndef f(x): torch.save(x, '/content/drive/x.pt')", "sandbox", ""),
    "saved in /usr": ("import torch\ndef f(x): torch.save(x, '/usr/x.pt')", "sandbox", ""),
    "saved above": ("import torch\ndef f(x): torch.save(x, '../models/x.pt')", "sandbox", ""),
    "a drive": ("import numpy\ndef f(x): numpy.loadtxt('D:/my data/x.csv')", "sandbox", ""),
    "process": ("import subprocess\ndef f(x): subprocess.run(['true'])", "sandbox", ""),
    "stopped": ("K = 0\nwhile True: K = 1\ndef f(x): return x + K", "stopped", ""),
    "stopped change": ("C = [0]\nwhile True: C.sort()\ndef f(x): return x + C[0]", "stopped", ""),
    "other name": (F.replace("f(", "add_one("), "other-names", ""),
    "lambda": ("add_one = lambda n: n + 1", "other-names", ""),
    "beside the stub": ("def f(x): pass\ndef mine(x): return x + 1", "other-names", ""),
    "script": ("x = 1\nfor _ in range(1):\n  x += 1", "other-names", ""),
    "text cell": ([{"cell_type": "markdown", "source": f"```\n{F}```"}], "other-names", ""),
}


@pytest.mark.parametrize(("given", "cause", "subject"), HELD.values(), ids=HELD)
def test_the_cause_and_its_line_are_given(graded, given, cause, subject):
    record = graded(given, cpu_seconds=0.3)
    [hold] = record.holds
    assert (record.score, hold.cause, hold.subject) == (0, cause, subject)
    assert hold.location.source in {source.name for source in record.sources}


@pytest.mark.parametrize(
    "source",
    [
        "import not_there\nnot_there.plot()\n" + WRONG,
        "import not_there\ndef f(x): return x + 1 if x else not_there",
        WRONG + "open('/usr/x.pt', 'w')",
        "def f(x): open('forgotten.txt')",
        "def f(x): raise NotImplementedError",
        "def f(x): pass\ndef mean(a, b): return (a + b) / 2",
        "import torch\ndef set_seed(n): torch.manual_seed(n)",
        "import torch.nn.Functional as N\ndef f(x): return N.relu(x)",
        "from not_there import *\n" + WRONG,
        "try: import no\nexcept ImportError: no = 0\ndef f(x):\n  print(no)\n  return 1 / 0",
        "",
    ],
)
def test_what_does_not_bear_on_the_score_holds_nothing(graded, source):
    assert graded(source, cpu_seconds=0.3).holds == []


def test_half_an_answer_is_held_only_for_code_that_may_be_the_other_half(graded):
    def causes(rest):
        return [hold.cause for hold in graded(F + rest, required=["f(x)", "g(x)"]).holds]

    assert causes("def g(x): pass\ndef make_data(n): return [n]") == []
    assert causes("def g(x): pass\ndef add_one(x): return x + 1") == ["other-names"]
    assert causes("def add_one(n): return n + 1") == ["other-names"]


def test_two_answers_are_held_only_if_their_scores_differ(graded):
    [hold] = graded({"a.py": WRONG, "a_final.py": F}, choose=True).holds
    told = hold.message.parameters
    assert {told["taken"]: told["score"], told["other"]: told["other_score"]} == {
        "a.py": 0,
        "a_final.py": 1,
    }
    assert graded({"a.py": "f = lambda x: 2 * x", "a_final.py": F}, choose=True).holds == []


def test_a_wall_clock_timeout_is_no_grade(graded):
    record = graded("import time\ndef f(x): time.sleep(60)", cpu_seconds=0.1)
    assert (record.status, record.score, record.message.phrase) == (
        "ungraded",
        None,
        Holding.WAITED,
    )
