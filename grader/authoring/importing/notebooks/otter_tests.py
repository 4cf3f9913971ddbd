"""The two kinds of Otter test, a doctest and a function that raises, as plain statements."""

import ast
import re
from typing import Any

from grader.authoring.importing.python.assertions import is_assertion
from grader.authoring.importing.python.editing import Code, called, indented, literal, rewritten

_TRUE = ("True", "np.True_", "tensor(True)")
_FALSE = ("False", "np.False_", "tensor(False)")
_PREDICATE = re.compile(r"(is|has)\w*|all|any|callable|\w*(close|equal)|(starts|ends)with")
_NUMPY_SCALAR = re.compile(r"np\.(?:float|u?int)\d+\(([^()]*)\)")


def as_statements(text: str, outputs: list[dict[str, Any]], advice: object) -> tuple[str, str]:
    """The test's statements, and what keeps it from being carried over, if anything does."""
    code = Code(text)
    match code.tree.body:
        case [ast.FunctionDef() as test] if test.name.startswith("test"):
            return _function_body(code, test, advice), ""
        case [ast.FunctionDef() as test, ast.Expr(ast.Call() as call)] if not _shown(outputs):
            names = [ast.unparse(argument) for argument in call.args]
            parameters = [parameter.arg for parameter in test.args.args]
            if called(call) == test.name and (names == parameters or test.name.startswith("test")):
                return _function_body(code, test, advice), ""
    return _doctest(code, outputs, advice)


def _function_body(code: Code, test: ast.FunctionDef, advice: object) -> str:
    """Otter fills each parameter with the notebook's name of the same spelling."""
    body = code.block(test.body[1:] if ast.get_docstring(test) else test.body)

    def change(code: Code, node: ast.AST) -> str | None:
        match node:
            case ast.Subscript(ast.Name("env"), ast.Constant(str(name))) | ast.Call(
                ast.Attribute(ast.Name("env"), "get"), [ast.Constant(str(name)), *_]
            ):
                return name
            case ast.Compare(ast.Constant(str(name)), [ast.In()], [ast.Name("env")]):
                return f"{name} is not None"
        return None

    return _with_advice(rewritten(body, change), advice)


def _with_advice(body: str, advice: object) -> str:
    def change(code: Code, node: ast.AST) -> str | None:
        if isinstance(node, ast.Assert) and node.msg is None:
            return f"{code.of(node)}, {literal(str(advice))}"
        return None

    return rewritten(body, change) if advice else body


def _shown(outputs: list[dict[str, Any]]) -> str:
    pieces = [o.get("text") or o.get("data", {}).get("text/plain") or "" for o in outputs]
    return "".join(pieces).strip("\n")


def _doctest(code: Code, outputs: list[dict[str, Any]], advice: object) -> tuple[str, str]:
    """A doctest expects of its last statement what the cell showed when its author ran it."""
    printed = _shown([output for output in outputs if "text" in output])
    value = _shown([output for output in outputs if "data" in output])
    *steps, last = code.tree.body or [ast.Pass()]
    if not isinstance(last, ast.Expr) or is_assertion(last) or isinstance(last.value, ast.Constant):
        check = code.block(code.tree.body[-1:])
    elif called(last) == "print" and len(arguments := getattr(last.value, "args", [])) == 1:
        check, printed = f"assert str({code.of(arguments[0])}) == {literal(printed)}", ""
    elif value in _TRUE + _FALSE or (not value and _is_condition(last.value)):
        check = _truth(code, last.value, value not in _FALSE)
    elif value:
        expected = _NUMPY_SCALAR.sub(r"\1", value)  # such a number reaches a check as Python's
        check = f"assert repr({code.of(last.value)}) == {literal(expected)}"
    elif isinstance(last.value, ast.Call):
        check = code.statement(last) if printed else f"assert {code.operand(last.value)} is None"
    else:
        return code.text, "The cell has no saved output to expect. Run the notebook, and save it."
    if printed:
        check = f"with contextlib.redirect_stdout(io.StringIO()) as printed:\n{indented(check)}"
        check += f'\nassert printed.getvalue().strip("\\n") == {literal(printed)}'
    return _with_advice("\n".join([*map(code.statement, steps), check]), advice), ""


def _truth(code: Code, value: ast.expr, expected: bool) -> str:
    """A student's own value must be the Boolean itself: an unanswered `...` is true as well."""
    if not _is_condition(value):
        return f"assert {code.operand(value)} == {expected}"
    return f"assert {code.alone(value)}" if expected else f"assert not {code.operand(value)}"


def _is_condition(node: ast.expr) -> bool:
    match node:
        case ast.Compare() | ast.UnaryOp(ast.Not()):
            return True
        case ast.BoolOp(_, values):
            return all(map(_is_condition, values))
        case ast.Call(ast.Name("bool"), [value]) | ast.Call(ast.Attribute(value, "item")):
            return _is_condition(value)
        case ast.Call(ast.Name(name)):
            return name in ("isinstance", "issubclass", "hasattr", "callable", "all", "any")
        case ast.Call(ast.Attribute(_, name)):
            return bool(_PREDICATE.fullmatch(name))
    return False
