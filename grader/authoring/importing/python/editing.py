"""Changes to source text, by way of its syntax tree. What is not changed stays as written."""

import ast
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import Any

INDENT = "    "
_LOOSE = (ast.Compare, ast.BoolOp, ast.IfExp, ast.Lambda, ast.NamedExpr)


class Code:
    """Some statements, as text and as a tree."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tree = ast.parse(text)
        self._bytes = text.encode()  # the tree counts columns in bytes
        self._starts = [0, *accumulate(len(line) + 1 for line in self._bytes.split(b"\n"))]

    def _span(self, node: Any) -> tuple[int, int]:
        start = self._starts[node.lineno - 1] + node.col_offset
        if decorators := getattr(node, "decorator_list", None):
            start = self._bytes.rindex(b"@", 0, self._span(decorators[0])[0])
        return start, self._starts[node.end_lineno - 1] + node.end_col_offset

    def of(self, node: ast.AST) -> str:
        start, end = self._span(node)
        return self._bytes[start:end].decode(errors="replace")

    def operand(self, node: ast.expr) -> str:
        """An expression, in brackets if it needs them to stand beside an operator."""
        text = self.of(node)
        is_negation = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
        is_bare_tuple = isinstance(node, ast.Tuple) and not text.startswith("(")
        if isinstance(node, _LOOSE) or is_negation or is_bare_tuple:
            return f"({text})"
        return self.alone(node)

    def alone(self, node: ast.expr, edits: dict[Any, str] | None = None) -> str:
        """An expression, in brackets if only those around it let it span lines."""
        text = self.of(node)
        if edits:
            start, end = self._span(node)
            whole = self.replaced(edits).encode()
            text = whole[start : end + len(whole) - len(self._bytes)].decode()
        try:
            ast.parse(text, mode="eval")
        except SyntaxError:
            return f"({text})"
        return text

    def statement(self, node: ast.stmt) -> str:
        """A statement at the left margin, with the comments above and beside it."""
        start, end = self._span(node)
        *above, margin = self._bytes[:start].decode().split("\n")
        beside = self._bytes[end:].decode().partition("\n")[0]
        text = _shifted(self.of(node), lambda line: line.removeprefix(margin))
        if beside.lstrip().startswith("#"):
            text += beside
        while not margin.strip() and above and above[-1].lstrip().startswith("#"):
            if above[-1].rstrip().endswith(('"""', "'''")):
                break  # the end of a string, not a comment
            text = f"{above.pop().strip()}\n{text}"
        return text

    def block(self, statements: Iterable[ast.stmt]) -> str:
        return "\n".join(map(self.statement, statements))

    def replaced(self, edits: dict[Any, str]) -> str:
        """The text with each node's own replaced. The nodes must not hold each other."""
        content = self._bytes
        for node in sorted(edits, key=self._span, reverse=True):
            start, end = self._span(node)
            text = edits[node]
            if isinstance(node, ast.stmt):
                margin = self._bytes[self._starts[node.lineno - 1] : start].decode()
                text = indented(text, margin[: len(margin) - len(margin.lstrip())]).lstrip()
            content = content[:start] + text.encode() + content[end:]
        return content.decode()


Change = Callable[[Code, ast.AST], str | None]


def rewritten(text: str, change: Change) -> str:
    """Replaces each node for which `change` has a text, until it has none for any."""
    while True:
        code = Code(text)
        edits = dict(_edits(code, code.tree, change))
        if not edits:
            return text
        text = code.replaced(edits)


def _edits(code: Code, node: ast.AST, change: Change) -> Iterator[tuple[ast.AST, str]]:
    for child in ast.iter_child_nodes(node):
        if (text := change(code, child)) is not None:
            yield child, text
        elif not isinstance(child, ast.JoinedStr):  # Python 3.11 misplaces the parts of some
            yield from _edits(code, child, change)


def indented(text: str, margin: str = INDENT) -> str:
    return margin + _shifted(text, lambda line: margin + line if line.strip() else "")


def _shifted(text: str, shift: Callable[[str], str]) -> str:
    """Shifts every line but the first, and but those that lie inside a string."""
    first, *others = text.split("\n")
    lines = [first]
    quote = _open_quote(first, "")
    for line in others:
        lines.append(line if quote else shift(line))
        quote = _open_quote(line, quote)
    return "\n".join(lines)


def _open_quote(line: str, quote: str) -> str:
    """The quote that is open after `line`, given the one that was open before it."""
    position = 0
    while position < len(line):
        step = 1
        if line[position] == "\\":
            step = 2
        elif quote and line.startswith(quote, position):
            step, quote = len(quote), ""
        elif not quote and line[position] == "#":
            break
        elif not quote and line[position] in "'\"":
            is_long = line.startswith(line[position] * 3, position)
            quote = line[position] * (3 if is_long else 1)
            step = len(quote)
        position += step
    return quote


def literal(text: str) -> str:
    """`text` as a string in source, in double quotes where that needs no escapes."""
    source = repr(text)
    return source if '"' in text or "'" in text else f'"{source[1:-1]}"'


def function(
    name: str, parameters: Iterable[str], body: str, decorators: Iterable[str] = ()
) -> str:
    lines = [f"@{decorator}" for decorator in decorators]
    lines.append(f"def {name}({', '.join(parameters)}):")
    lines.append(indented(body if ast.parse(body).body else f"{body}\npass".strip()))
    return "\n".join(lines)


def called(node: ast.AST) -> str:
    """The last name of what a call or a decorator refers to: `weight` for `utils.weight(2)`."""
    match node:
        case ast.Call(func) | ast.Expr(func):
            return called(func)
        case ast.Attribute(attr=name) | ast.Name(id=name):
            return name
    return ""
