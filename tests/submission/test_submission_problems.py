"""Names that are not written, misspelt, broken, forbidden, or take the wrong arguments."""

import pytest

from grader.core.submission import Submission
from grader.loading.prepare import prepare

LOSSES = {"names": ["torch.nn.*Loss", "torch.nn.functional.*_loss"], "reason": "Write it out."}
OPTIM = {"names": ["torch.optim"], "reason": "By hand."}
BASE_ONLY = OPTIM | {"except": ["torch.optim.Optimizer"]}


@pytest.fixture
def problems(exercise_with):
    """Without running anything, since these answers import torch."""

    def find(text, *rules, required=("f(x)",), **helpers):
        files = {f"{name}.py": t.encode() for name, t in {"ex03": text, **helpers}.items()}
        program = prepare(Submission(files, "ex03.py"), exercise_with(required, rules))
        return {name: d.problem for name, d in program.definitions.items() if d.problem}

    return find


@pytest.mark.parametrize(
    "text",
    [
        "",
        "def f(x): pass",
        "def f(x):\n  'Doc.'\n  ...\n  raise NotImplementedError('later')",
        "def f(x): return 1\ndef f(x): raise NotImplementedError",
        "def f(x): pass\nf = f(1)",
        "class f(nn.Module):\n  def __init__(s): super().__init__()\n  def forward(s): pass",
        "class f(Optimizer):\n  def step(s): raise NotImplementedError\nf.step(None)",
    ],
)
def test_stubs_are_todo(problems, text):
    assert problems(text)["f"].kind == "todo"


@pytest.mark.parametrize(
    "text",
    [
        "def f(x):\n  if x: return 1\n  raise NotImplementedError",
        "class f(TensorDataset): pass",
        "class f(Module): pass\nf.forward = lambda self: 1",
        "class f(Linear):\n  def __init__(s, x): super().__init__(x, 1)",
    ],
)
def test_short_answers_are_not_todo(problems, text):
    assert problems(text) == {}


@pytest.mark.parametrize(
    ("text", "named", "line"),
    [
        ("\ndef trainBatched(x): return 1", "`trainBatched`", 2),
        ("def train_bacthed(x): return 1", "`train_bacthed`", 1),
        ("def other():\n  def train_batched(x): return 1", "inside `other`", 2),
    ],
)
def test_a_close_name_is_pointed_out(load, text, named, line):
    loaded = load(text, required=["train_batched(x)"])
    problem = loaded.problems["train_batched"]
    assert (problem.kind, problem.location.line) == ("misspelt", line)
    assert named in problem.message
    assert [source.name for source in loaded.program.sources] == ["ex03.py"]


def test_another_required_name_is_no_misspelling(problems):
    found = problems("def l1_loss(): return 1", required=["l1_loss()", "l2_loss()"])
    assert found["l2_loss"].kind == "todo"


def test_code_that_does_not_compile_costs_only_its_names(load):
    loaded = load("class A:\n  return 1\ndef f(x): return 2\nreturn", required=["A()", "f(x)"])
    assert list(loaded.problems) == ["A"]
    assert loaded.problems["A"].kind == "syntax"
    assert "line 2: SyntaxError: 'return' outside function" in loaded.problems["A"].message
    assert loaded.f(1) == 2


def test_a_broken_cell_costs_the_names_that_rest_on_it(load):
    cells = [
        "def a(): pass",
        "def a():\n  return (",
        "def helper()\n  return 1",
        "def b(): return helper()\ndef c(:",
        "def b(): return helper()",
        "K = 3\ndef c(): return K",
        "K = 4 4",
    ]
    loaded = load(cells, required=["a()", "b()", "c()"])
    assert {name: (p.kind, str(p.location)) for name, p in loaded.problems.items()} == {
        "a": ("syntax", "nb.ipynb, cell 2, line 2"),
        "b": ("syntax", "nb.ipynb, cell 3, line 1"),
    }
    assert loaded.c() == 3
    assert "nb.ipynb, cell 7 was skipped: SyntaxError" in loaded.notes


@pytest.mark.parametrize(
    ("text", "rule", "used"),
    [
        ("import torch\ndef f(x): return torch.nn.MSELoss()", LOSSES, "torch.nn.MSELoss"),
        ("import torch.nn.functional as F\ndef f(x): F.l1_loss(x)", LOSSES, "functional.l1_loss"),
        ("def f(x):\n  from torch.nn import L1Loss as L\n  L()", LOSSES, "L1Loss"),
        ("from torch.nn import *\nfrom math import *\ndef f(x): L1Loss()", LOSSES, "L1Loss"),
        ("from torch.optim import *\ndef f(x): SGD(x)", OPTIM, "torch.optim.SGD"),
        ("import torch\nF = torch.nn.functional\ndef f(x): F.l1_loss(x)", LOSSES, "l1_loss"),
        ("import torch\ndef f(x):\n  n = torch.nn\n  m = n\n  m.L1Loss()", LOSSES, "L1Loss"),
        ("from torch import nn\nc = nn.MSELoss()\ndef f(x): c(x)", LOSSES, "MSELoss"),
        ("from torch import nn\ndef g(): nn.MSELoss()\ndef f(x): g()", LOSSES, "MSELoss"),
        ("from torch import nn\ndef f(x, c=nn.MSELoss()): c(x)", LOSSES, "MSELoss"),
        ("from torch import nn\ndef f(x): getattr(nn, 'MSELoss')()", LOSSES, "MSELoss"),
        ("import torch\ndef f(x): getattr(torch.optim, x)", OPTIM, "`torch.optim`"),
        ("from torch.nn.functional import l1_loss as f", LOSSES, "l1_loss"),
        ("import torch\ndef f(x): pass\nf = torch.nn.functional.l1_loss", LOSSES, "l1_loss"),
        ("import torch\nclass f(torch.optim.SGD): pass", BASE_ONLY, "torch.optim.SGD"),
        (
            "import torch\nclass f:\n  def a(self): self.n = torch.nn\n"
            "  def b(self): self.n.MSELoss()",
            LOSSES,
            "MSELoss",
        ),
    ],
)
def test_forbidden_names_are_found(problems, text, rule, used):
    problem = problems(text, rule)["f"]
    assert problem.kind == "forbidden"
    assert used in problem.message
    assert rule["reason"] in problem.message


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("from torch.optim import SGD\ndef f(x): return 'torch.optim.SGD'  # SGD", OPTIM),
        ("import torch\n@torch.no_grad()\ndef f(x: torch.optim.SGD): return 1", OPTIM),
        ("import torch\ndef f(x): return torch.ones(1)\no = torch.optim.SGD(f(1))", OPTIM),
        ("from torch.optim import SGD\nclass SGD: k = 1\ndef f(x): return SGD()", OPTIM),
        ("from torch import optim\ndef f(optim): return optim.step()", OPTIM),
        ("from torch.optim import *\nfrom math import *\ndef f(x): sqrt(len(x))", OPTIM),
        ("import torch\no = torch.optim\nclass f(o.Optimizer): k = 1", BASE_ONLY),
        ("import torch\ndef f(x): getattr(torch.optim, x)", BASE_ONLY),
        ("from torch.nn.functional import *\ndef l1_loss(): 1\ndef f(x): l1_loss()", LOSSES),
        ("from torch import nn\ndef f(x): nn.L1Loss()\ndef f(x): return 1", LOSSES),
        ("from torch import nn\ndef g(): return 1\ndef f(x): g()\ng = nn.L1Loss()", LOSSES),
    ],
)
def test_innocent_code_is_not_forbidden(problems, text, rule):
    assert problems(text, rule) == {}


def test_a_forbidden_call_costs_only_the_names_that_the_rule_holds_to_it(problems):
    text = "import torch\ndef a(): return b()\ndef b():\n  return torch.optim.SGD"
    found = problems(text, OPTIM, required=["a()", "b()"])
    assert {name: p.location.line for name, p in found.items()} == {"b": 4}
    assert list(problems(text, OPTIM | {"in": ["a"]}, required=["a()", "b()"])) == ["a"]


def test_forbidden_calls_are_followed_into_helper_modules(problems):
    helper = "import torch\ndef g(): return torch.optim.SGD\ndef fine(): return 1"
    found = problems("import tools\ndef f(x): tools.g()", OPTIM, tools=helper)
    assert str(found["f"].location) == "tools.py, line 2"
    assert problems("import tools\ndef f(x): tools.fine()", OPTIM, tools=helper) == {}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("def f(a, b=2): return 1", ""),
        ("def f(*args): return 1", ""),
        ("def f(a, b=2, c=3, *, d=4): return 1", ""),
        ("class f:\n  def __init__(self, a, b=2): self.a = a", ""),
        ("def f(a): return 1", "Yours is `f(a)`, but the task asks for `f(x, y=1)`: it takes 1"),
        ("def f(a, b): return 1", "it needs 2 arguments"),
        ("def f(a, b=1, *, c): return 1", "it needs `c`"),
        ("f = lambda: 1", "`f()`"),
        ("class f:\n  def __init__(self): self.a = 1", "`f()`"),
    ],
)
def test_signatures_are_compared(load, text, said):
    sentence = load(text, required=["f(x, y=1)"]).program.definitions["f"].signature_problem
    assert said in sentence
    assert bool(said) == bool(sentence)
