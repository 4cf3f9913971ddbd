"""The edits by themselves: nothing here runs a program."""

import ast
import random

import pytest
from support import reference_source

from grader.diagnosis.edits.borrowed import approaches, borrowed_edits
from grader.diagnosis.edits.generic import generic_edits, scopes_of
from grader.diagnosis.edits.renaming import models_for
from grader.diagnosis.edits.scope import Surroundings, imports_of, span_of
from grader.diagnosis.edits.snippet import Snippet, apply_edits
from grader.diagnosis.repair.draft import Draft, Part
from grader.worker.program import Span


def scopes(source, kind="tensor"):
    """As if each expression had been seen to be of that kind."""
    snippet = Snippet(source)
    imports = imports_of(snippet.tree)
    kinds = {span_of(node): kind for node in snippet.parents if isinstance(node, ast.expr)}
    traits = dict.fromkeys(kinds, ("several", "leaf") if kind == "tensor" else ())
    around = Surroundings(frozenset(imports), imports, kinds, traits=traits, uses_tensors=True)
    return list(scopes_of(snippet, around))


def edited(source, kind="tensor"):
    return {apply_edits(source, [e]) for s in scopes(source, kind) for e in generic_edits(s)}


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("return a + b", "return a - b"),
        ("return (a - b) ^ 2 / 2", "return (a - b) ** 2 / 2"),
        ("return a - b / c", "return (a - b) / c"),
        ("return (a - b).mean() ** 2", "return ((a - b) ** 2).mean()"),
        ("return (a - b).mean()", "return abs(a - b).mean()"),
        ("return a * b", "return a * b.grad"),
        ("return c * a", "return c * (1 - a)"),
        ("return g(b, a)", "return g(a, b)"),
        ("return a[:b]", "return a[b:]"),
        ("return a.sum(0, keepdim=True)", "return a.sum(0)"),
        ("a = b", "a += b"),
        ("return g('é', a * 3)", "return g('é', a * 2)"),
    ],
)
def test_a_slip_is_mended_and_its_comment_stays(wrong, right):
    template = "def f(a, b, c):\n\t# 平均\n\t{}   # why\n"
    assert template.format(right) in edited(template.format(wrong))


def test_statements_move_and_change_their_indentation():
    wrong = "def f(xs):\n  n = 0\n  for x in xs:\n    n += x\n    return n\n"
    assert wrong.replace("    return", "  return") in edited(wrong)
    reset_inside = "def f(xs):\n  for x in xs:\n    n = 0\n    n += x\n  return n\n"
    assert wrong.replace("    return", "  return") in edited(reset_inside)


def test_a_slip_that_was_copied_to_the_next_line_is_one_edit():
    wrong = "def f(w, b, r):\n    w += r * w.grad\n    b += r * b.grad\n"
    assert wrong.replace("+=", "-=") in edited(wrong)


RIGHT = Snippet(
    "from torch import nn\n"
    "def f(pred, target):\n"
    "    errors = nn.functional.relu(pred - target)\n"
    "    errors = errors / len(target)\n"
    "    return errors.cumsum(0)\n"
)


def test_a_borrowed_statement_has_the_students_names():
    source = (
        "import torch.nn.functional as F\ndef f(p, t):\n  gap = F.gelu(p)\n  return gap.cumsum(0)\n"
    )
    [scope] = scopes(source)
    models = list(models_for(scope, [RIGHT], "f"))
    texts = {edit.text for edit in borrowed_edits(scope, models, set(scope.snippet.statements))}
    assert {"  gap = F.relu(p - t)\n", "  gap = gap / len(t)\n"} <= texts


def test_no_approach_replaces_most_of_a_function():
    [scope] = scopes("def f(p, t):\n    a = p\n    b = t\n    c = 1\n    d = 2\n    return 3\n")
    [model] = models_for(scope, [RIGHT], "f")
    assert list(approaches(scope, model)) == []


@pytest.mark.parametrize("seed", range(20))
def test_edits_of_edited_text_become_fixes_of_the_original(seed):
    chance = random.Random(seed)
    source = reference_source("ex08").split("\n\n\n")[-1]
    part = Part(0, "answer", Span("ex08.py", 1, source.count("\n")), source)
    draft, text = Draft(), source
    for _ in range(3):
        [scope] = scopes(text, "other")
        edits = list(generic_edits(scope))
        edit = chance.choice([e for e in edits if not e.swap] if chance.random() < 0.7 else edits)
        draft, text = draft.with_edits(part, [edit]), apply_edits(text, [edit])
        assert draft.text_of(part) == text
        starts = [each.start for _, each in draft]
        assert len(set(starts)) == len(starts)
        try:
            ast.parse(text)
        except SyntaxError:
            break
