"""What a test's decorators say about it: its points, who sees it, and its cases."""

import ast
import operator
import re
from collections.abc import Callable

from grader.authoring.importing.assignment import Case
from grader.authoring.importing.python.context import Statement
from grader.authoring.importing.python.editing import Code, called, function, indented, literal
from grader.authoring.importing.python.names import STUDENT, strings

WEIGHTS = ("weight", "partial_credit", "points", "score", "max_score")
_WITHOUT_EFFECT = ("number", "tags", "timeout", "leaderboard", "graded")
_KEPT_MARKS = ("parametrize", "skipif", "filterwarnings")
_NOT_RUN = ("skip", "xfail", "expectedFailure")
_HIDING = re.compile(r"(?i)(hidden|private|hide_errors|after_due|after_publ)(?!\s*=\s*False)")
_KEEPING_THE_LAST_SCORE = """\
{scoring}

scores = []
try:
    score(scores.append)
except Exception:
    if not scores or not scores[-1]:
        raise
assert_score(scores[-1] if scores else {points:g}, {points:g})"""
_ARITHMETIC: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


def apply_decorators(case: Case, decorators: list[str]) -> None:
    """They come innermost first, and those of its class and its file after a test's own."""
    settled: set[str] = set()
    for text in decorators:
        code = Code(text)
        statement = code.tree.body[0]
        assert isinstance(statement, ast.Expr)
        name, node = called(statement), statement.value
        if name in WEIGHTS and isinstance(node, ast.Call):
            if "points" not in settled:
                _weigh(case, node, name)
            settled.add("points")
        elif name == "visibility":
            if "visibility" not in settled:
                case.hidden = strings(text) != {"visible"}
            settled.add("visibility")
        else:
            _apply(case, code, node, name)


def _apply(case: Case, code: Code, node: ast.expr, name: str) -> None:
    arguments = node.args if isinstance(node, ast.Call) else []
    if name == "parametrize" and arguments:
        case.decorators.insert(0, _by_names(case, code, arguments))
    elif name == "expand" and arguments:
        names = literal(", ".join(case.parameters))
        case.decorators.insert(0, f"pytest.mark.parametrize({names}, {code.of(arguments[0])})")
    elif name in _NOT_RUN:
        case.obstacle, case.points = f"It is marked `{name}`, so it earned no points.", 0
        case.points_per_case = False
    elif name in ("skipIf", "skipUnless") and len(arguments) == 2:
        condition = ("not " if name == "skipUnless" else "") + code.operand(arguments[0])
        case.decorators.insert(
            0, f"pytest.mark.skipif({condition}, reason={code.of(arguments[1])})"
        )
    elif name == "usefixtures":
        case.parameters += sorted(strings(code.text) - set(case.parameters))
    elif re.match(r"[\w.]*\bpatch\b", code.text):
        _as_with(case, code.text, makes_mock=len(arguments) == 1 + (name == "object"))
    elif name not in _KEPT_MARKS and _HIDING.search(code.text):
        case.hidden = True
    elif name == "leaderboard":
        _replace_parameter(case, "set_leaderboard_value", "_ = ")
    elif name in _KEPT_MARKS or not (name in _WITHOUT_EFFECT or "mark." in code.text):
        case.decorators.insert(0, code.text)


def _weigh(case: Case, node: ast.Call, name: str) -> None:
    values = [*node.args, *(keyword.value for keyword in node.keywords)]
    points = _number(values[0], case.context) if values else None
    case.points_per_case = False
    if points is None or points < 0:
        case.obstacle, case.points = f"Its points, `{ast.unparse(node)}`, are no plain number.", 0
        return
    case.points = points
    if name == "partial_credit":
        _replace_parameter(case, "set_score", "set_score")
        case.body = _with_partial_credit(case.body, points)


def _with_partial_credit(body: str, points: float) -> str:
    """The last score that a test has set counts, even if the test then fails."""
    code = Code(body)
    idle = [node for node in code.tree.body if isinstance(node, ast.Try) and _changes_nothing(node)]
    code = Code(code.replaced({node: code.block(node.body) for node in idle}))
    match code.tree.body:
        case [*_, ast.Expr(ast.Call(ast.Name("set_score"), [score])) as last]:
            if code.text.count("set_score") == 1:
                ending = f"assert_score({code.of(score)}, {points:g})"
                return code.replaced({last: "" if _number(score, []) == points else ending}).strip()
    if "set_score" not in code.text:
        return body
    scoring = function("score", ["set_score"], body)
    return _KEEPING_THE_LAST_SCORE.format(scoring=scoring, points=points)


def _changes_nothing(node: ast.Try) -> bool:
    """Whether it only passes an error on, at most with a score of 0."""
    handling = [ast.unparse(part) for handler in node.handlers for part in handler.body]
    passes_on = bool(re.fullmatch(r"(set_score\(0(\.0)?\) )?raise( \w+)?", " ".join(handling)))
    return passes_on and not (node.orelse or node.finalbody)


def _number(node: ast.expr, context: list[Statement]) -> float | None:
    match node:
        case ast.Constant(int(value) | float(value)):
            return value
        case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
            first, second = _number(left, context), _number(right, context)
            if first is not None and second:
                return _ARITHMETIC[type(sign)](first, second)
        case ast.Name(name):
            for index, statement in reversed(list(enumerate(context))):
                if name in statement.binds and isinstance(statement.node, ast.Assign):
                    return _number(statement.node.value, context[:index])
    return None


def _replace_parameter(case: Case, name: str, spelling: str) -> None:
    """For the functions that gradescope-utils hands to a test."""
    case.parameters = [parameter for parameter in case.parameters if parameter != name]
    spellings = rf"""\b{name}(?=\()|kwargs\[['"]{name}['"]\]"""
    case.body = re.sub(spellings, spelling, case.body)


def _as_with(case: Case, patch: str, makes_mock: bool) -> None:
    """A patch as a decorator passes its mock as the first parameter."""
    makes_mock &= "new=" not in patch and ".dict(" not in patch and bool(case.parameters)
    target = f" as {case.parameters.pop(0)}" if makes_mock else ""
    case.body = f"with {patch}{target}:\n{indented(case.body)}"


def _by_names(case: Case, code: Code, arguments: list[ast.expr]) -> str:
    """Cases are listed before there is an answer, so a student's function goes by its name."""
    if len(arguments) < 2 or not isinstance(arguments[1], ast.List | ast.Tuple):
        return code.text
    listed = (part for part in ast.walk(arguments[0]) if isinstance(part, ast.Constant))
    names = re.findall(r"\w+", " ".join(str(part.value) for part in listed))
    rows = [[row] if len(names) == 1 else getattr(row, "elts", []) for row in arguments[1].elts]
    edits: dict[ast.AST, str] = {}
    for name, column in zip(names, zip(*rows, strict=False), strict=False):
        if all(re.fullmatch(rf"{STUDENT}\.\w+", ast.unparse(value)) for value in column):
            edits |= {value: literal(called(value)) for value in column}
            case.body = f"{name} = getattr({STUDENT}, {name})\n{case.body}"
    return code.replaced(edits)
