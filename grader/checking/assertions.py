"""Tells the student both values of a plain `assert` that failed."""

import ast
import traceback
from dataclasses import dataclass
from typing import Any

from grader.checking.display import leading_numbers, show
from grader.checking.failure import CheckFailed, Symptom
from grader.core.phrase import verbatim
from grader.core.wording.checking import Checking

_MAX_TEXT = 1000
_SYMPTOM_VALUES = 256
_TOLERANCE = 1e-4
_SIGNS = {
    ast.Eq: "",
    ast.Is: "",
    ast.NotEq: "!= ",
    ast.IsNot: "is not ",
    ast.Lt: "< ",
    ast.LtE: "<= ",
    ast.Gt: "> ",
    ast.GtE: ">= ",
    ast.In: "in ",
    ast.NotIn: "not in ",
}
_MIRRORED = {"": "", "!= ": "!= ", "< ": "> ", "<= ": ">= ", "> ": "< ", ">= ": "<= "}
_RIGHT_ANSWER_WORDS = ("reference", "expected", "approx(")
# No Python source can name these. The first holds the text and the sign of the last `assert`.
_ASSERTION, _ACTUAL, _EXPECTED = "@assertion", "@actual", "@expected"


@dataclass
class _Operand:
    """A place in the tree: `holder` is a list of nodes, or the attributes of a node."""

    holder: Any
    key: int | str

    @property
    def node(self) -> ast.expr:
        node: ast.expr = self.holder[self.key]
        return node

    def keep_as(self, name: str) -> None:
        self.holder[self.key] = ast.NamedExpr(ast.Name(name, ast.Store()), self.node)

    def looks_expected(self) -> bool:
        text = ast.unparse(self.node)
        is_literal = not any(isinstance(part, ast.Name) for part in ast.walk(self.node))
        return is_literal or any(word in text for word in _RIGHT_ANSWER_WORDS)


def _operands(test: ast.expr) -> tuple[list[_Operand], str]:
    """What an assertion compares, the student's value first, and the sign between them."""
    match test:
        case ast.Compare(ops=[operator]):
            operands = [_Operand(vars(test), "left"), _Operand(test.comparators, 0)]
            sign = _SIGNS[type(operator)]
        case ast.Call(func=ast.Name(id="isinstance"), args=[_, _]):
            operands, sign = [_Operand(test.args, 0)], ""
        case ast.Call(func=ast.Attribute(attr="all", value=inner), args=[]):
            return _operands(inner)
        case ast.Call(func=ast.Attribute(attr="all"), args=[inner]):
            return _operands(inner)
        case ast.Call(args=[_, _, *_]) if _compares_two(test):
            operands, sign = [_Operand(test.args, 0), _Operand(test.args, 1)], ""
        case _:
            return [], ""
    if any(isinstance(operand.node, ast.Starred) for operand in operands):
        return [], ""
    if sign in _MIRRORED and operands[0].looks_expected() and not operands[-1].looks_expected():
        return operands[::-1], _MIRRORED[sign]
    return operands, sign


def _compares_two(call: ast.Call) -> bool:
    name = ast.unparse(call.func)
    return name.endswith(("close", "equal")) and not name.startswith("student.")


class _KeepOperands(ast.NodeTransformer):
    def visit_Assert(self, node: ast.Assert) -> list[ast.stmt]:
        text = ast.unparse(node.test)
        operands, sign = _operands(node.test)
        for operand, name in zip(operands, (_ACTUAL, _EXPECTED), strict=False):
            operand.keep_as(name)
        facts: Any = (text, sign, len(operands), node.lineno, node.end_lineno)
        note = ast.Assign([ast.Name(_ASSERTION, ast.Store())], ast.Constant(facts))
        return [ast.copy_location(note, node), node]


def keeping_operands(module: ast.Module) -> ast.Module:
    """`module`, with each `assert` leaving what it compared among the local variables."""
    _KeepOperands().visit(module)
    return ast.fix_missing_locations(module)


def failure_of(error: BaseException) -> CheckFailed:
    """For an AssertionError, or for `pytest.fail`."""
    words = str(error)[:_MAX_TEXT]
    *_, (frame, line) = traceback.walk_tb(error.__traceback__)
    variables = frame.f_locals
    text, sign, count, first, last = variables.get(_ASSERTION, ("", "", 0, 0, -1))
    if not first <= line <= last:
        return CheckFailed(verbatim(words) if words else Checking.ASSERTION())
    failure = CheckFailed(verbatim(words) if words else Checking.NOT_TRUE(code=text[:_MAX_TEXT]))
    if count >= 1 and _ACTUAL in variables:
        actual = variables[_ACTUAL]
        failure.actual = show(actual)
        values = tuple(leading_numbers(actual, _SYMPTOM_VALUES))
        failure.symptom = Symptom(values=values, tolerance=_TOLERANCE)
    if count == 2 and _EXPECTED in variables:
        failure.expected = sign + show(variables[_EXPECTED])
    return failure
