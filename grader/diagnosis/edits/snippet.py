"""A piece of source with its syntax tree, and the edits that can be made to it."""

import ast
import pickle
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from grader.core.record import Fix
from grader.core.wording.findings import Change

Function = ast.FunctionDef | ast.AsyncFunctionDef
Loop = ast.For | ast.While

PLAIN_SLIP = 1  # the cost of the plainest edits, with which `grade validate` also makes mutants

_LOOSE = ast.BinOp | ast.UnaryOp | ast.BoolOp | ast.Compare | ast.IfExp | ast.Lambda
_PRODUCT = 2
_SYMBOLS = {"+": 1, "-": 1, "*": _PRODUCT, "/": _PRODUCT}
_BINDING = {ast.Add: 1, ast.Sub: 1, ast.Pow: 3} | dict.fromkeys(
    (ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.MatMult), _PRODUCT
)


@dataclass(frozen=True)
class Edit:
    """Replaces the lines from `start` to `end`. For an insertion, `end` is `start - 1`."""

    start: int
    end: int
    text: str
    line: int  # the one to point at
    change: Change
    cost: float  # from 0, for the likeliest of slips, to about 6
    swap: tuple[str, str] | None = None  # the old and new text, if only part of a line changes

    @property
    def is_insertion(self) -> bool:
        return self.end < self.start


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this counts lines as Python does."""
    return [line + "\n" for line in text.removesuffix("\n").split("\n")]


def apply_edits(text: str, edits: Iterable[Edit | Fix]) -> str:
    """The edits must not overlap."""
    lines = split_lines(text)
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end), reverse=True):
        lines[edit.start - 1 : edit.end] = [edit.text]
    return "".join(lines)


def is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def blocks_of(node: ast.AST) -> list[list[ast.stmt]]:
    """The lists of statements directly inside `node`."""
    blocks = [getattr(node, name, None) for name in ("body", "orelse", "finalbody")]
    blocks += [handler.body for handler in getattr(node, "handlers", ())]
    return [block for block in blocks if block and isinstance(block, list)]


def own_expressions(node: ast.AST) -> Iterator[ast.expr]:
    """The expressions of a statement, without those of the statements inside it."""
    for name, value in ast.iter_fields(node):
        if name in ("annotation", "returns", "exc", "msg"):  # these change no behaviour
            continue
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.expr):
                yield child
            if isinstance(child, ast.AST) and not isinstance(child, ast.stmt | ast.JoinedStr):
                yield from own_expressions(child)


def copy_of(node: ast.AST) -> Any:
    """A deep copy, in a fifth of the time that `copy.deepcopy` takes."""
    return pickle.loads(pickle.dumps(node))


def last_line(node: ast.stmt | ast.expr) -> int:
    return node.end_lineno or node.lineno


class Snippet:
    """Raises SyntaxError unless `text` is Python."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tree = ast.parse(text)
        self.lines = split_lines(text)
        self.parents = {
            child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)
        }
        found = [node for node in self.parents if isinstance(node, ast.stmt)]
        self.statements = sorted(found, key=lambda node: (node.lineno, node.col_offset))
        self._bytes = "".join(self.lines).encode()  # the tree counts columns in bytes
        self._starts = [0, *accumulate(len(line.encode()) for line in self.lines)]

    def start_of(self, node: Any) -> int:
        return int(self._starts[node.lineno - 1] + node.col_offset)

    def end_of(self, node: Any) -> int:
        return int(self._starts[node.end_lineno - 1] + node.end_col_offset)

    def between(self, start: int, end: int) -> str:
        return self._bytes[start:end].decode()

    def text_of(self, node: ast.AST) -> str:
        return self.between(self.start_of(node), self.end_of(node))

    def operand(self, node: ast.AST, before: str = "") -> str:
        """The text of `node`, in brackets if an operator or a dot could tear it apart.

        `before` is the operator that will follow it, if that is known.
        """
        text = self.text_of(node)
        if isinstance(node, ast.BinOp) and before in _SYMBOLS:
            holds_together = _BINDING.get(type(node.op), 0) >= _SYMBOLS[before]
            return text if holds_together else f"({text})"
        return f"({text})" if isinstance(node, _LOOSE) else text

    def indent_of(self, node: ast.stmt) -> str:
        line = self.lines[node.lineno - 1]
        return line[: len(line) - len(line.lstrip())]

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """Innermost first."""
        while node in self.parents:
            node = self.parents[node]
            yield node

    def function_of(self, node: ast.AST) -> Function | None:
        """The outermost function that `node` is, or lies in."""
        functions = [each for each in (node, *self.ancestors(node)) if isinstance(each, Function)]
        return functions[-1] if functions else None

    def splice(self, start: int, end: int, new: str, change: Change, cost: float) -> Edit:
        """Replace the bytes from `start` to `end`."""
        first = self._bytes.count(b"\n", 0, start) + 1
        last = self._bytes.count(b"\n", 0, end) + 1
        before = self.between(self._starts[first - 1], start)
        after = self.between(end, self._starts[last])
        swap = (self.between(start, end), new)
        return Edit(first, last, before + new + after, first, change, cost, swap)

    def replace(self, node: ast.AST, new: str, change: Change, cost: float) -> Edit:
        """Put `new` in the place of `node`, in brackets if it needs them there."""
        start, end = self.start_of(node), self.end_of(node)
        is_enclosed = self._bytes[start - 1 : start] + self._bytes[end : end + 1] == b"()"
        needs_brackets = isinstance(node, ast.expr) and self._needs_brackets(node, new)
        is_operand = isinstance(self.parents[node], ast.BinOp | ast.Attribute)
        if needs_brackets and not is_enclosed:
            new = f"({new})"
        elif is_enclosed and is_operand and not needs_brackets and "\n" not in new:
            start, end = start - 1, end + 1
        return self.splice(start, end, new, change, cost)

    def _needs_brackets(self, node: ast.expr, new: str) -> bool:
        parent = self.parents[node]
        is_receiver = node in (getattr(parent, "value", None), getattr(parent, "func", None))
        is_receiver &= isinstance(parent, ast.Attribute | ast.Subscript | ast.Call)
        if new.isidentifier() or not (is_receiver or isinstance(parent, _LOOSE)):
            return False
        try:
            inner = ast.parse(new, mode="eval").body
        except SyntaxError:
            return True
        if isinstance(inner, ast.BinOp) and isinstance(parent, ast.BinOp):
            lead = _BINDING.get(type(inner.op), 0) - _BINDING.get(type(parent.op), _PRODUCT)
            goes_first = node is parent.left and not isinstance(parent.op, ast.Pow)
            return lead < 0 or (lead == 0 and not goes_first)
        if isinstance(inner, ast.BinOp | ast.UnaryOp | ast.Compare) and not is_receiver:
            is_compared = isinstance(parent, ast.Compare) and isinstance(inner, ast.BinOp)
            return not (is_compared or isinstance(parent, ast.BoolOp | ast.IfExp | ast.Lambda))
        return isinstance(inner, _LOOSE)
