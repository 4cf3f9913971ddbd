"""Names that are not written, misspelt, broken, or take the wrong arguments."""

import pytest


@pytest.fixture
def problems(program_of):
    def find(given, **manifest):
        definitions = program_of(given, **manifest).definitions
        return {name: each.problem for name, each in definitions.items() if each.problem}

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
def test_a_close_name_is_pointed_out(graded, text, named, line):
    record = graded(text, required=["train_batched(x)"])
    [check] = record.checks
    assert check.location.line == line
    assert named in check.message
    assert [source.name for source in record.sources] == ["ex03.py"]


def test_an_answer_in_a_text_cell_is_pointed_out(problems):
    task = {"cell_type": "markdown", "source": "def f(x): ..."}
    written = {"cell_type": "markdown", "source": "def f(x):\n    return x + 1"}
    assert problems([task, "def f(x): pass"])["f"].kind == "todo"
    assert "Make nb.ipynb, cell 2 a code cell" in problems([task, written])["f"].message


def test_another_required_name_is_no_misspelling(problems):
    found = problems("def l1_loss(): return 1", required=["l1_loss()", "l2_loss()"])
    assert found["l2_loss"].kind == "todo"


def test_code_that_does_not_compile_costs_only_its_names(graded):
    source = "class A:\n  return 1\ndef f(x): return 2\nreturn"
    broken, fine = graded(source, required=["A(x)", "f(x)"]).checks
    assert "line 2: SyntaxError: 'return' outside function" in broken.message
    assert fine.status == "passed"


def test_a_broken_cell_costs_the_names_that_rest_on_it(graded):
    cells = [
        "def a(x): return 2",
        "def a(x):\n  return (",
        "def helper()\n  return 1",
        "def b(x): return helper()\ndef c(:",
        "def b(x): return helper()",
        "K = 2\ndef c(x): return K",
        "K = 4 4",
    ]
    record = graded(cells, required=["a(x)", "b(x)", "c(x)"])
    assert [str(check.location) for check in record.checks] == [
        "nb.ipynb, cell 2, line 2",
        "nb.ipynb, cell 3, line 1",
        "None",
    ]
    assert any("cell 7, line 1 was skipped: SyntaxError" in note for note in record.notes)


def test_a_broken_cell_does_not_cost_a_name_that_a_test_cell_sets_aside(graded):
    test_cell = "kept = a\ndel a\ntry: b(1)\nfinally: a = kept"
    record = graded(["def a(x): return 2", "def b(", test_cell], required=["a(x)", "b(x)"])
    assert [check.status for check in record.checks] == ["passed", "error"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("def f(a, b=2): return 1", ""),
        ("def f(*args): return 1", ""),
        ("def f(a, b=2, c=3, *, d=4): return 1", ""),
        ("class f:\n  def __init__(self, a, b=2): self.a = a", ""),
        ("def f(a): return 1", "Yours is `f(a)`, but the task asks for `f(x, y=1)`: it takes 1"),
        ("def f(a, b): return 1", "it needs 2,"),
        ("def f(a, b=1, *, c): return 1", "it needs `c`"),
        ("f = lambda: 1", "`f()`"),
        ("class f:\n  def __init__(self): self.a = 1", "`f()`"),
    ],
)
def test_signatures_are_compared(program_of, text, said):
    problem = program_of(text, required=["f(x, y=1)"]).definitions["f"].signature_problem
    assert said in (problem or "")
    assert bool(said) == bool(problem)
