"""Findings through real judges and workers."""

import json

import pytest
from support import grade, job, reference_source
from tiny import RIGHT, SECRET, answer, notebook, write_course

from grader.core.student_view import for_student
from grader.core.wording.findings import Change, Evidence, Slip
from grader.diagnosis.edits.snippet import apply_edits
from grader.judging.jobs import Settings
from grader.judging.pool import JudgePool

TRAINING = """\
import torch


def predict(x, weight, bias):
    return x @ weight + bias  # one row, one prediction


def evaluate(x, y, weight, bias):
    error = (predict(x, weight, bias) - y).abs() / y.abs()
    return 1 - error.mean().item()


def train_batched(train_x, train_y, val_x, val_y, lr=0.01, target=0.99, max_epochs=10000):
    w = train_x.new_ones(train_x.shape[1], 1, requires_grad=True)
    b = train_x.new_zeros((), requires_grad=True)
    losses = []
    for epoch in range(max_epochs):
        loss = ((predict(train_x, w, b) - train_y) ** 2).mean()
        losses.append(loss.item())
        loss.backward()
        with torch.no_grad():
            w -= lr * w.grad
            b -= lr * b.grad
        w.grad = b.grad = None
        if evaluate(val_x, val_y, w, b) > target:
            break
    return w, b, losses
"""


@pytest.fixture(scope="module")
def tiny(tiny_course, cache_folder):
    with JudgePool(Settings(course_root=str(tiny_course), cache_folder=str(cache_folder))) as pool:
        yield pool


def searched(pool, name, source, **fields):
    return pool.grade(job(name, source, search=True, **fields))


def lines(record):
    return [finding.location.text for finding in record.findings]


def fixed(record):
    """Each source with the record's fixes."""
    return {
        source.name: apply_edits(
            source.text,
            [f.fix for f in record.findings if f.fix and f.location.source == source.name],
        )
        for source in record.sources
    }


def test_a_fault_in_a_helper_is_not_blamed_on_its_caller(pool):
    source = TRAINING.replace("x @ weight + bias", "x @ weight")
    verdicts = []
    record = pool.grade(job("ex03", source, search=True), on_verdict=verdicts.append)
    [finding] = record.findings
    assert (finding.evidence, finding.location.line) == ("repair", 5)
    assert fixed(record) == {"ex03.py": TRAINING}
    assert record.mistakes == verdicts[0].mistakes == []
    assert record.score == verdicts[0].score
    shown = next(check for check in record.checks if check.id == finding.check)
    assert shown.location == finding.location and not shown.passes_once_repaired
    blocked = [check for check in record.checks if check.status == "blocked"]
    assert any(check.hidden for check in blocked)
    assert all(check.passes_once_repaired for check in blocked)


def test_an_exception_is_blamed_on_the_caller_of_a_sound_function(pool):
    source = TRAINING.replace("evaluate(val_x, val_y,", "evaluate(val_y, val_x,")
    record = pool.grade(job("ex03", source, hidden=False, search=False))
    [finding] = record.findings
    assert (finding.evidence, finding.location.line) == ("exception", 25)
    assert finding.message == Evidence.CALLED_FROM(callee="evaluate")
    assert {c.location.line for c in record.checks if c.status == "error"} == {25}


def test_a_misspelt_name_comes_first(pool):
    record = searched(pool, "ex03", TRAINING.replace("def evaluate", "def evalute"), hidden=False)
    [finding] = record.findings
    assert finding.message.startswith("Rename") and record.mistakes == []
    assert fixed(record) == {"ex03.py": TRAINING}
    assert all(c.passes_once_repaired for c in record.checks if c.subject == "train_batched")


def test_two_mistakes_in_one_function_are_both_found_and_both_cost_their_checks(pool):
    right = reference_source("ex08")
    source = right.replace(" / batch_size\n            p.grad = None", "")
    record = searched(pool, "ex08", source, hidden=False)
    assert {finding.change for finding in record.findings} >= {Change.MISSING_STATEMENT()}
    assert len(record.findings) == 2
    assert pool.grade(job("ex08", fixed(record), search=False)).all_passed
    showing = {finding.check for finding in record.findings}
    assert len(showing) == 2
    assert not any(c.passes_once_repaired for c in record.checks if c.id in showing)


def test_a_named_mistake_gets_its_line(tiny):
    record = tiny.grade(answer(RIGHT.replace("2 * x", "x**2"), search=True))
    [mistake], [finding] = record.mistakes, record.findings
    assert finding.mistake == mistake.id == "squared"
    assert mistake.location == finding.location and finding.location.line == 5


def test_one_function_is_repaired_while_another_is_still_to_do(tiny):
    source = RIGHT.replace("2 * x", "2 + x").replace("return -x", "raise NotImplementedError")
    assert lines(tiny.grade(answer(source, search=True))) == ["return 2 + x"]


def test_a_notebook_and_a_package_are_searched(tiny):
    cells = notebook("%matplotlib inline\nFACTOR = 3", RIGHT.replace("2 * x", "x * (FACTOR - 0)"))
    record = tiny.grade(answer({"ex01.ipynb": cells}, search=True))
    assert record.findings[0].location.source.startswith("ex01.ipynb, cell")
    assert record.findings[0].fix
    files = {
        "ex01.py": "from lib.ops import flip\n" + RIGHT.replace("-x", "flip(x)"),
        "lib/__init__.py": "",
        "lib/ops.py": "def flip(t):\n    zero = t * 0\n    return zero + t\n",
    }
    [finding] = tiny.grade(answer(files, search=True)).findings
    assert (finding.location.source, finding.location.line) == ("lib/ops.py", 3)


def test_an_endless_loop_in_a_helper_is_located(tiny):
    helper = (
        "def count(n):\n    i = 0\n    while i < n:\n        for _ in 'ab':\n            n += 0\n"
    )
    source = helper + RIGHT.replace(
        "return 2 * x", "for k in (1, 2):\n        count(k)\n    return 2 * x"
    )
    finding = tiny.grade(answer(source, only="test_double", search=True)).findings[0]
    assert (finding.evidence, finding.location.text) == ("timeout", "while i < n:")
    assert finding.fix.text == "        i += 1\n"


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("x ^ 2", Slip.CARET()),
        ("torch.mlu(x, 2)", Slip.MISSPELT(typed="mlu", meant="mul")),
        ("（2 * x）", Slip.WIDE_CHARACTER(typed="（", meant="(")),
        ("2 *\u3000x", Slip.WIDE_SPACE(code="U+3000")),
    ],
)
def test_a_typing_slip_gets_advice_and_a_fix(tiny, typed, advice):
    record = tiny.grade(answer(RIGHT.replace("2 * x", typed), search=True))
    assert (record.findings[0].message, record.findings[0].location.line) == (advice, 5)
    assert tiny.grade(answer(fixed(record), search=False)).all_passed


def test_wide_characters_are_mended_in_a_cell_but_not_in_its_text(tiny):
    cell = 'def double(x)：\n\u3000\u3000note = "好，好"  # （注）\n    return 2 * x\n'
    files = {"ex01.ipynb": notebook(cell, "def negate(x):\n    return -x")}
    record = tiny.grade(answer(files, search=True))
    mended = 'def double(x):\n    note = "好，好"  # （注）\n    return 2 * x\n'
    assert fixed(record)["ex01.ipynb, cell 1"] == mended


@pytest.mark.parametrize(
    ("name", "right", "typed", "advice"),
    [
        ("ex05", "def __init__(", "def _init_(", Slip.SPECIAL_METHOD),
        (
            "ex01",
            "_accuracy(pred: Tensor, target: Tensor)",
            "_accuracy(target, pred)",
            Slip.PARAMETER_ORDER,
        ),
    ],
)
def test_a_slip_in_a_def_gets_advice_and_a_fix(pool, name, right, typed, advice):
    record = searched(pool, name, reference_source(name).replace(right, typed, 1), hidden=False)
    [finding] = record.findings
    assert finding.message.phrase is advice and typed in finding.location.text
    assert pool.grade(job(name, fixed(record), search=False)).all_passed


def test_a_repair_that_fits_one_seed_only_is_not_shown(tmp_path):
    root = write_course(tmp_path)
    checks = root / "exercises/ex02_window/test_ex02.py"
    checks.write_text(
        "import pytest\n@pytest.mark.points(1)\ndef test_draw(student, rng):\n"
        '    """Draws."""\n    drawn = rng.integer(2, 10**6)\n'
        "    assert student.attempt(drawn) == drawn, drawn\n"
    )
    (root / "solutions/ex02_window/ex02.py").write_text("attempt = int\n")
    with JudgePool(Settings(course_root=str(root))) as pool:

        def returning(result):
            source = f"def attempt(*_):\n    return {result}\n"
            return pool.grade(answer(source, "ex02_window", search=True))

        drawn = int(returning(0).checks[0].message)
        assert returning(drawn).all_passed
        assert returning(drawn + 1).findings == []


def test_nothing_of_a_right_answer_or_a_hidden_input_reaches_the_student(tmp_path):
    root = write_course(tmp_path)
    (root / "solutions/ex01_tiny/mistakes.py").unlink()
    borrowed = f"x * len({SECRET!r}) / {len(SECRET) / 2}"
    (root / "solutions/ex01_tiny/ex01.py").write_text(RIGHT.replace("2 * x", borrowed))
    source = """\
import sys

def tell(x):
    seen = repr((x, globals().get("__patches__"), double.__code__.co_consts))
    print(seen)
    print(seen, file=sys.stderr)
    if "kept" in seen and x.ndim == 0:
        raise RuntimeError(seen)

def double(x):
    tell(x)
    return x.cos()

def negate(x):
    tell(x)
    raise RuntimeError(repr((x, globals().get("__patches__"))))
"""
    with JudgePool(Settings(course_root=str(root), stand_by=True)) as pool:
        first, second = (pool.grade(answer(source, search=True)) for _ in range(2))
    assert SECRET in first.findings[0].fix.text
    assert first == second
    shown = json.dumps(json.loads(for_student(first, "kind").to_json()))
    assert "return x.cos()" in shown
    assert SECRET not in shown and "31337" not in shown


def test_a_students_copy_finds_repairs_and_wrong_values_without_solutions(tmp_path):
    root = write_course(tmp_path / "course")
    assert grade("init", "../copy", "--course", ".", "-j", "1", cwd=root).returncode == 0
    assert not (tmp_path / "copy/solutions").exists()
    source = RIGHT.replace("-x", "x").replace(
        "    return 2 * x",
        "    same = x + torch.zeros_like(x[0])\n"
        "    twice = torch.erf(same * 0.3)\n    return twice",
    )
    with JudgePool(Settings(course_root=str(tmp_path / "copy"))) as pool:
        by_value, repair = pool.grade(answer(source, search=True)).findings
    assert (by_value.evidence, by_value.location.line, by_value.fix) == ("values", 6, None)
    assert (repair.evidence, repair.fix.text) == ("repair", "    return -x\n")


def test_a_huge_function_is_not_searched_but_its_exception_is_located(tiny):
    table = f"    table = {list(range(3000))}\n    return x * table[3000]"
    [finding] = tiny.grade(answer(RIGHT.replace("    return 2 * x", table), search=True)).findings
    assert (finding.evidence, finding.location.line, finding.fix) == ("exception", 6, None)


def test_a_wrong_signature_is_a_finding(tiny):
    source = RIGHT.replace("double(x)", "double(x, factor)")
    [finding] = tiny.grade(answer(source, search=False)).findings
    assert finding.location.text == "def double(x, factor):"
