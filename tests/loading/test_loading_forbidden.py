"""Forbidden calls are judged by what ran under the checks."""

import pytest

from grader.core.wording.loading import Loading

HEAD = "import torch\nfrom torch import nn\nT = torch.ones(2, 2)\n"
RULES = [
    {"names": ["torch.nn.*Loss", "torch.nn.functional.*_loss"], "reason": "Write it out."},
    {"names": ["torch.optim"], "except": ["torch.optim.Optimizer"], "reason": "By hand."},
    {"names": ["torch.softmax", "numpy.cumsum", "torch.autograd"], "reason": "Use exp."},
    {"names": ["torch.nn.functional.conv1d", "torch.nn.functional.linear"], "reason": "Loop."},
]
# The line to be blamed ends in a comment.
GUILTY = {
    "class": "def f(x):\n  nn.MSELoss() #\n  return 2",
    "local import": "def f(x):\n  from torch.nn import L1Loss as L\n  L() #\n  return 2",
    "star": "from torch.nn.functional import *\ndef f(x):\n  l1_loss(T, T) #\n  return 2",
    "attribute": "class C:\n  def __init__(s): s.F = nn.functional\n"
    "  def g(s): s.F.mse_loss(T, T) #\ndef f(x):\n  C().g()\n  return 2",
    "native function": "def f(x):\n  g = nn.functional.linear\n  g(T, T) #\n  return 2",
    "re-exported": "from torch.nn.functional import conv1d\n"
    "def f(x):\n  conv1d(T, T[None]) #\n  return 2",
    "tensor method": "def f(x):\n  T.softmax(1) #\n  return 2",
    "unbound method": "def f(x):\n  torch.Tensor.softmax(T, 1) #\n  return 2",
    "array method": "def f(x):\n  T.numpy().cumsum() #\n  return 2",
    "built name": "def f(x):\n  getattr(nn, 'MSE' + 'Loss')() #\n  return 2",
    "eval": "def f(x):\n  eval('nn.MSELoss()') #\n  return 2",
    "global object": "c = nn.MSELoss()\ndef f(x):\n  c(T, T) #\n  return 2",
    "its method": "c = nn.MSELoss()\ndef f(x):\n  c.forward(T, T) #\n  return 2",
    "partial": "import functools\ng = functools.partial(torch.softmax, dim=0)\n"
    "def f(x):\n  g(T) #\n  return 2",
    "mapped": "def f(x):\n  list(map(nn.functional.l1_loss, T, T)) #\n  return 2",
    "mapped alias": "g = nn.functional.l1_loss\ndef f(x):\n  list(map(g, T, T)) #\n  return 2",
    "caught": "def f(x):\n  try: torch.optim.SGD([]) #\n  except ValueError: return 2",
    "subclass": "class M(nn.MSELoss): pass\ndef f(x):\n  M() #\n  return 2",
    "the name itself": "from torch.nn.functional import l1_loss as f #",
    "alias of a stub": "def f(x): pass\nf = nn.functional.l1_loss #",
    "the name's base": "class f(torch.optim.SGD): pass #",
}
INNOCENT = {
    "dead branch": "DEBUG = False\ndef f(x):\n  if DEBUG: nn.MSELoss()\n  return 2",
    "uncalled helper": "def g(): nn.MSELoss()\ndef f(x): return 2 if x else g()",
    "demo that runs": "C = [2]\ndef f(x): return C[0]\nC.append(nn.MSELoss()(T, T))",
    "name reused": "def f(x): return 2\nnet = f\n"
    "net = nn.Sequential(nn.Linear(1, 1), nn.MSELoss())\n"
    "net[0].bias.data.fill_(0)",
    "own namesake": "from torch.optim import SGD\nclass SGD: pass\ndef f(x):\n  SGD()\n  return 2",
    "local namesake": "def f(x, torch=None):\n  class torch:\n    def softmax(): return 2\n"
    "  return torch.softmax()",
    "type test": "def f(x: nn.MSELoss): return 2 + isinstance(x, nn.MSELoss)",
    "allowed base": "class O(torch.optim.Optimizer):\n"
    "  def __init__(s): super().__init__([T], {})\ndef f(x):\n  O().zero_grad()\n  return 2",
    "library's own call": "def f(x):\n  nn.Linear(2, 2)(T).sum().backward()\n  return 2",
    "defined in a forbidden module": "def f(x):\n  with torch.no_grad(): return 2",
    "only shown": "def f(x):\n  print(torch.softmax, dict(g=torch.softmax))\n  return 2",
    "borrowed name": "import functools\n@functools.wraps(torch.softmax)\ndef g(): return 2\n"
    "def f(x): return g()",
    "eval of a local": "def f(x): return eval('abs(x) + 1')",
}


@pytest.mark.parametrize("source", GUILTY.values(), ids=GUILTY)
def test_a_forbidden_call_fails_with_its_line(graded, source):
    [check] = graded(HEAD + source, forbidden=RULES, cpu_seconds=9).checks
    assert (check.status, check.message.phrase) == ("failed", Loading.FORBIDDEN), check.message
    assert check.location.text.endswith("#")


@pytest.mark.parametrize("source", INNOCENT.values(), ids=INNOCENT)
def test_what_did_not_make_such_a_call_costs_nothing(graded, source):
    record = graded(HEAD + source, forbidden=RULES, cpu_seconds=9)
    assert record.score == 1, record.checks


@pytest.mark.parametrize(
    ("bound", "statuses"),
    [([], ["failed", "passed"]), (["a"], ["passed", "failed"]), (["b"], ["failed", "passed"])],
)
def test_the_innermost_name_that_the_rule_binds_answers(graded, bound, statuses):
    source = HEAD + "def a(x): return b(x)\ndef b(x):\n  T.softmax(0)\n  return 2"
    record = graded(source, forbidden=[RULES[2] | {"in": bound}], required=["b(x)", "a(x)"])
    assert [check.status for check in record.checks] == statuses


def test_calls_are_followed_into_helper_modules(graded):
    helper = HEAD + "def g(): nn.MSELoss()"
    files = {"ex03.py": "import tools\ndef f(x): tools.g()", "tools.py": helper}
    [check] = graded(files, forbidden=RULES, cpu_seconds=9).checks
    assert str(check.location) == "tools.py, line 4"
    assert "`torch.nn.MSELoss`" in check.message
    assert "Write it out." in check.message
