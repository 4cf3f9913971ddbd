"""Edits of operators, comparisons, constants and brackets."""

import ast
import re
from collections.abc import Iterator
from itertools import pairwise

from grader.core.wording.findings import Change
from grader.diagnosis.edits.scope import Scope
from grader.diagnosis.edits.snippet import Edit, Snippet

# For each operator, what may have been meant, likeliest first.
_MEANT: dict[type, tuple[str, str]] = {
    ast.Add: ("+", "- *"),
    ast.Sub: ("-", "+ / *"),
    ast.Mult: ("*", "/ ** @ + -"),
    ast.Div: ("/", "* // -"),
    ast.FloorDiv: ("//", "* / %"),
    ast.Mod: ("%", "// /"),
    ast.Pow: ("**", "*"),
    ast.MatMult: ("@", "*"),
    ast.BitXor: ("^", "**"),
    ast.BitAnd: ("&", "| and"),
    ast.BitOr: ("|", "& or"),
    ast.And: ("and", "or"),
    ast.Or: ("or", "and"),
    ast.Lt: ("<", "<= > >= =="),
    ast.LtE: ("<=", "< >= > =="),
    ast.Gt: (">", ">= < <= =="),
    ast.GtE: (">=", "> <= < =="),
    ast.Eq: ("==", "!= <= >= < > in"),
    ast.NotEq: ("!=", "== < >"),
    ast.Is: ("is", "is_not =="),
    ast.IsNot: ("is not", "is !="),
    ast.In: ("in", "not_in =="),
    ast.NotIn: ("not in", "in !="),
}
_COMMUTATIVE = ast.Add | ast.Mult


def operator_edits(scope: Scope, node: ast.AST) -> Iterator[Edit]:
    snippet = scope.snippet
    match node:
        case ast.BinOp(left, op, right):
            yield from _other_operators(snippet, left, op, right, Change.OPERATOR)
            yield from _rearranged(snippet, node)
        case ast.AugAssign(target, op, value):
            yield from _other_operators(snippet, target, op, value, Change.OPERATOR)
        case ast.BoolOp(op, values):
            for left, right in pairwise(values):
                yield from _other_operators(snippet, left, op, right, Change.COMPARISON)
            for dropped in values:
                kept = [snippet.operand(value) for value in values if value is not dropped]
                text = f" {_MEANT[type(op)][0]} ".join(kept)
                yield snippet.replace(node, text, Change.COMPARISON, 3)
        case ast.Compare(first, comparisons, others):
            for left, test, right in zip([first, *others], comparisons, others, strict=False):
                yield from _other_operators(snippet, left, test, right, Change.COMPARISON)
        case ast.UnaryOp(op, operand):
            change = Change.COMPARISON if isinstance(op, ast.Not) else Change.SIGN
            yield snippet.replace(node, snippet.text_of(operand), change, 1)
        case ast.If(test) | ast.While(test) | ast.IfExp(test):
            cost = 1 if isinstance(node, ast.If) else 3
            yield snippet.replace(test, f"not {snippet.operand(test)}", Change.COMPARISON, cost)
            if isinstance(test, ast.Name | ast.Attribute):
                text = f"{snippet.text_of(test)} is not None"
                yield snippet.replace(test, text, Change.COMPARISON, 2)
        case ast.Constant():
            yield from _other_constants(scope, node)


def _other_operators(
    snippet: Snippet, left: ast.expr, op: ast.AST, right: ast.expr, change: Change
) -> Iterator[Edit]:
    symbol, others = _MEANT.get(type(op), ("", ""))
    start = snippet.end_of(left)
    gap = snippet.between(start, snippet.start_of(right))
    found = re.search(re.escape(symbol), gap)
    if not found or not gap.isascii():
        return
    for rank, other in enumerate(others.split()):
        span = (start + found.start(), start + found.end())
        yield snippet.splice(*span, other.replace("_", " "), change, 1 + min(rank, 3) * 0.7)


def _rearranged(snippet: Snippet, node: ast.BinOp) -> Iterator[Edit]:
    left, right = node.left, node.right
    if isinstance(node.op, ast.Add | ast.Sub) and snippet.text_of(right) == "1":
        yield snippet.replace(node, snippet.text_of(left), Change.OFF_BY_ONE, 1.2)
    yield snippet.replace(node, snippet.text_of(left), Change.EXTRA_OPERATION, 2)
    yield snippet.replace(node, snippet.text_of(right), Change.EXTRA_OPERATION, 2.5)
    if type(node.op) not in _MEANT:
        return
    symbol = _MEANT[type(node.op)][0]
    first, second = snippet.operand(left), snippet.operand(right)
    if not isinstance(node.op, _COMMUTATIVE):
        yield snippet.replace(node, f"{second} {symbol} {first}", Change.ORDER, 2)
    if isinstance(right, ast.BinOp) and type(right.op) in _MEANT:
        inner = f"({first} {symbol} {snippet.operand(right.left)})"
        text = f"{inner} {_MEANT[type(right.op)][0]} {snippet.operand(right.right)}"
        yield snippet.replace(node, text, Change.BRACKETS, 2)
    if isinstance(left, ast.BinOp) and type(left.op) in _MEANT:
        inner = f"({snippet.operand(left.right)} {symbol} {second})"
        text = f"{snippet.operand(left.left)} {_MEANT[type(left.op)][0]} {inner}"
        yield snippet.replace(node, text, Change.BRACKETS, 2)
    # As in `(a + b).sqrt()` for `a.sqrt() + b`.
    outer = snippet.parents[node]
    call = snippet.parents[outer] if isinstance(outer, ast.Attribute) else outer
    if isinstance(call, ast.Call):
        head = snippet.between(snippet.start_of(call), snippet.start_of(node))
        tail = snippet.between(snippet.end_of(node), snippet.end_of(call))
        if outer is not call:
            head, tail = "", tail.removeprefix(")")
        yield snippet.replace(call, f"{head}{first}{tail} {symbol} {second}", Change.BRACKETS, 2.6)
    # As in `x.mean() ** 2` for `(x ** 2).mean()`, and `a - b.abs()` for `(a - b).abs()`.
    for side in (left, right):
        if isinstance(side, ast.Call) and isinstance(side.func, ast.Attribute):
            receiver = snippet.operand(side.func.value)
            method = snippet.between(snippet.end_of(side.func.value), snippet.end_of(side))
            parts = (receiver, second) if side is left else (first, receiver)
            text = f"({parts[0]} {symbol} {parts[1]}){method.lstrip(') ')}"
            yield snippet.replace(node, text, Change.BRACKETS, 3)


def _other_constants(scope: Scope, node: ast.Constant) -> Iterator[Edit]:
    snippet = scope.snippet
    others: list[tuple[object, float]] = []
    match node.value:
        case bool(flag):
            others = [(not flag, 1)]
        case int(number):
            others = [
                (number + 1, 1),
                (number - 1, 1.8 if number <= 3 else 3.5),
                (0, 2.5),
                (1, 2.5),
                (-number, 2.5),
            ]
            others += [(float(number), 3), (number * 10, 3), (number * 2, 3.5)]
        case float(real) if real:
            others = [(real / 2, 1), (real * 10, 2), (real / 10, 2), (real * 2, 2.5), (-real, 3)]
            others += [(0.0, 2.5), (1.0, 2.5), (1 - real, 3), (real / 100, 3), (real * 100, 3)]
        case float():
            others = [(1.0, 1)]
        case str(word):
            words = [
                n.value
                for n in ast.walk(scope.root)
                if isinstance(n, ast.Constant)
                and _holder_of(snippet, n) == _holder_of(snippet, node)
            ]
            words += [word.lower(), *{"mean": ["sum"], "sum": ["mean"]}.get(word, ())]
            others = [(w, 2) for w in words if isinstance(w, str) and w.isidentifier()]
        case None:
            others = [(0, 3)]
    for value, cost in others:
        value = float(f"{value:.12g}") if isinstance(value, float) else value
        if repr(value) != repr(node.value):
            text = f'"{value}"' if isinstance(value, str) else repr(value)
            yield snippet.replace(node, text, Change.CONSTANT, cost)
    for name in scope.variables_at(node, scope.kind_of(node), None):
        yield snippet.replace(node, name, Change.CONSTANT, 1.2 if name in scope.unused else 4)


def _holder_of(snippet: Snippet, node: ast.Constant) -> str:
    """The dictionary of which `node` is a key, if it is one."""
    parent = snippet.parents[node]
    return snippet.text_of(parent.value) if isinstance(parent, ast.Subscript) else ""
