"""The places in a function where a statement could be put."""

import ast
from collections.abc import Iterator

from grader.core.wording.findings import Change
from grader.diagnosis.edits.snippet import Edit, Loop, Snippet, blocks_of, is_docstring, last_line


class Gap:
    """A place between two lines where a statement could stand."""

    def __init__(self, snippet: Snippet, neighbour: ast.stmt, *, after: bool) -> None:
        self.neighbour = neighbour
        self.after = after
        self.loops = [node for node in snippet.ancestors(neighbour) if isinstance(node, Loop)]
        blocks = blocks_of(snippet.parents[neighbour])
        self.ends_a_block = after and any(block[-1] is neighbour for block in blocks)
        self.indent = snippet.indent_of(neighbour)
        self.start = last_line(neighbour) + 1 if after else neighbour.lineno
        self.line = last_line(neighbour) if after else neighbour.lineno

    def insert(self, text: str, cost: float) -> Edit:
        lines = "".join(f"{self.indent}{line}\n" for line in text.split("\n"))
        return Edit(self.start, self.start - 1, lines, self.line, Change.MISSING_STATEMENT, cost)


def gaps_in(snippet: Snippet, root: ast.AST) -> Iterator[Gap]:
    for node in ast.walk(root):
        for block in blocks_of(node):
            if not has_its_lines(snippet, block[0]):
                continue
            statements = block[1:] if is_docstring(block[0]) and block[1:] else block
            yield Gap(snippet, statements[0], after=False)
            for statement in statements:
                if not isinstance(statement, ast.Return | ast.Break | ast.Continue | ast.Raise):
                    yield Gap(snippet, statement, after=True)


def has_its_lines(snippet: Snippet, node: ast.stmt) -> bool:
    """False for `elif`, and for a statement that shares a line with another."""
    rest = snippet.lines[last_line(node) - 1].encode()[node.end_col_offset :].strip()
    is_first = len(snippet.indent_of(node)) == node.col_offset
    return is_first and not rest.startswith(b";") and not snippet.text_of(node).startswith("elif")
