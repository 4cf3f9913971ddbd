"""Mechanical changes to a reference solution, one at a time."""

import ast
import copy
from collections.abc import Iterator
from dataclasses import dataclass

_OPERATORS: dict[type, type] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Mult,
    ast.Pow: ast.Mult,
    ast.And: ast.Or,
    ast.Or: ast.And,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
}
_NAMES = {
    "mean": "sum",
    "sum": "mean",
    "min": "max",
    "max": "min",
    "train": "eval",
    "eval": "train",
}
_DROPPABLE = ast.Expr | ast.Assign | ast.AugAssign | ast.Break | ast.Continue | ast.Raise


@dataclass(frozen=True)
class Mutant:
    line: int
    change: str
    source: str


def mutants_of(source: str) -> Iterator[Mutant]:
    tree = ast.parse(source)
    seen = {ast.unparse(tree)}
    for holder, field, index, node in _places(tree):
        for replacement in _replacements(node):
            _put(holder, field, index, replacement)
            mutated = ast.unparse(ast.fix_missing_locations(tree))
            _put(holder, field, index, node)
            if mutated not in seen:
                seen.add(mutated)
                yield Mutant(node.lineno, f"{_brief(node)} -> {_brief(replacement)}", mutated)


def _places(holder: ast.AST) -> Iterator[tuple[ast.AST, str, int | None, ast.expr | ast.stmt]]:
    for field, value in ast.iter_fields(holder):
        if field in ("annotation", "returns", "exc"):  # changing these changes no behaviour
            continue
        for index, node in enumerate(value) if isinstance(value, list) else [(None, value)]:
            if isinstance(node, ast.expr | ast.stmt):
                yield holder, field, index, node
            if isinstance(node, ast.AST):
                yield from _places(node)


def _put(holder: ast.AST, field: str, index: int | None, node: ast.AST) -> None:
    if index is None:
        setattr(holder, field, node)
    else:
        getattr(holder, field)[index] = node


def _replacements(node: ast.expr | ast.stmt) -> Iterator[ast.AST]:
    def changed(**fields: object) -> ast.AST:
        twin = copy.copy(node)
        vars(twin).update(fields)
        return twin

    match node:
        case ast.Expr(value=ast.Constant()):  # a docstring
            return
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.BoolOp(op=op) if type(op) in _OPERATORS:
            yield changed(op=_OPERATORS[type(op)]())
        case ast.Compare(ops=[comparison]):
            yield changed(ops=[_OPERATORS[type(comparison)]()])
        case ast.UnaryOp(operand=inner):
            yield inner
        case ast.Constant(value=bool(flag)):
            yield changed(value=not flag)
        case ast.Constant(value=int(number)):
            yield changed(value=number + 1)
        case ast.Constant(value=float(real)):
            yield changed(value=real / 2 if real else 1.0)
        case ast.Attribute(attr=name) if name in _NAMES:
            yield changed(attr=_NAMES[name])
        case ast.Name(id=name) if name in _NAMES:
            yield changed(id=_NAMES[name])
        case ast.Call(func=ast.Attribute(value=inner), args=[], keywords=[]):
            yield inner
        case ast.If(test=test):
            yield changed(test=ast.UnaryOp(ast.Not(), test))
        case ast.With(body=body):
            yield ast.If(ast.Constant(True), body, [])
    if isinstance(node, _DROPPABLE):
        yield ast.Pass()


def _brief(node: ast.AST) -> str:
    return f"`{ast.unparse(node).splitlines()[0]}`"
