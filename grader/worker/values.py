"""Notes the values that a program's expressions have as it runs."""

import ast
import math
from collections import Counter
from typing import Any, Literal

import numpy as np
import torch
from msgspec import Struct

Kind = Literal[
    "tensor",
    "array",
    "int",
    "float",
    "sequence",
    "model",
    "optimizer",
    "generator",
    "code",
    "other",
]
Trait = Literal["single", "several", "flat", "column", "table", "tracked", "untracked", "leaf"]
Span = tuple[int, int, int, int]  # first line and column, last line and column

MAX_NOTES = 3000
_NOTES_PER_EXPRESSION = 12
_MAX_NUMBERS = 100_000
HOOK = "__note__"
_NOTED = ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.BinOp | ast.UnaryOp | ast.IfExp
_KINDS: list[tuple[Any, Kind]] = [
    (torch.Tensor, "tensor"),
    (np.ndarray, "array"),
    (int | np.integer, "int"),
    (float | np.floating, "float"),
    (list | tuple | range | str, "sequence"),
    (torch.nn.Module, "model"),
    (torch.optim.Optimizer, "optimizer"),
    (torch.Generator, "generator"),
]


class Note(Struct, frozen=True, array_like=True):
    statement: int  # the number of the top-level statement
    span: Span  # within that statement
    kind: Kind
    digest: float | None  # None unless it holds fractions
    traits: tuple[Trait, ...]


class Notebook:
    def __init__(self) -> None:
        self.notes: list[Note] = []
        self._counts: Counter[tuple[int, Span]] = Counter()

    def clear(self) -> None:
        self.notes = []
        self._counts.clear()

    def note(self, site: tuple[int, Span], value: object) -> object:
        self._counts[site] += 1
        if self._counts[site] <= _NOTES_PER_EXPRESSION and len(self.notes) < MAX_NOTES:
            self.notes.append(Note(*site, _kind_of(value), _digest(value), _traits_of(value)))
        return value


def instrument(tree: ast.Module, number: int, first_line: int) -> ast.Module:
    """Make each expression of a top-level statement pass its value through the global `HOOK`."""
    _Wrapper(number, first_line - 1).visit(tree)
    return ast.fix_missing_locations(tree)


class _Wrapper(ast.NodeTransformer):
    def __init__(self, number: int, lines_above: int) -> None:
        self._number = number
        self._lines_above = lines_above

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.pattern | ast.JoinedStr):  # these allow no call inside
            return node
        self.generic_visit(node)
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        if not (isinstance(node, _NOTED | ast.ListComp) and is_read):
            return node
        first, last = node.lineno, node.end_lineno or node.lineno
        above = self._lines_above
        span = (first - above, node.col_offset, last - above, node.end_col_offset)
        site: Any = (self._number, span)
        call = ast.Call(ast.Name(HOOK, ast.Load()), [ast.Constant(site), node], [])
        return ast.copy_location(call, node)


def _kind_of(value: object) -> Kind:
    for types, kind in _KINDS:
        if isinstance(value, types):
            return kind
    return "code" if callable(value) else "other"


def _traits_of(value: object) -> tuple[Trait, ...]:
    if not isinstance(value, torch.Tensor | np.ndarray):
        return ()
    traits: list[Trait] = ["several" if value.ndim else "single"]
    if value.ndim == 1:
        traits.append("flat")
    elif value.ndim:
        traits.append("column" if value.shape[-1] == 1 else "table")
    traits.append("tracked" if getattr(value, "requires_grad", False) else "untracked")
    if "tracked" in traits and getattr(value, "is_leaf", False):
        traits.append("leaf")
    return tuple(traits)


def _digest(value: Any) -> float | None:
    """One number that stays the same whatever the shape, order, sign, dtype or library."""
    try:
        if isinstance(value, torch.Tensor) and value.numel() <= _MAX_NUMBERS:
            value = value.numpy(force=True)
        if not isinstance(value, np.ndarray | np.floating | float | list | tuple):
            return None
        numbers = np.asarray(value)
        if numbers.dtype.kind != "f" or numbers.size > _MAX_NUMBERS:
            return None
        digest = float(np.sqrt(np.abs(numbers, dtype=np.float64)).sum())
    except Exception:  # a ragged list, say
        return None
    # Zeros and ones are what any answer may start from.
    return None if math.isfinite(digest) and digest % 1 == 0 else digest
