"""A function as rows that can be compared with another's, whatever their layout."""

import ast
import copy
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from grader.diagnosis.edits.snippet import (
    Snippet,
    blocks_of,
    is_docstring,
    last_line,
    own_expressions,
)

Phrases = frozenset[tuple[str, ...]]

_TOKEN = re.compile(r"self\.\w+|\.[a-zA-Z_]\w*|[\w.]*\d[\w.]*|\w+|\*\*|//|[-+*/<>=!]=|[^\s'\"]")
_CLAUSE = re.compile(r"\s*(else|finally|except\b.*?)\s*:")


@dataclass(frozen=True)
class Row:
    """A simple statement, or the head of a block."""

    indent: str
    text: str  # in a standard layout
    first: int
    last: int
    node: ast.stmt | None  # None for `else:` and the like


@lru_cache(128)
def rows_of(snippet: Snippet, function: ast.AST) -> list[Row]:
    rows = [row for block in blocks_of(function) for row in _rows_in(snippet, block)]
    taken = {line for row in rows for line in range(row.first, row.last + 1)}
    for number in range(min(taken, default=0), max(taken, default=0)):
        line = snippet.lines[number - 1]
        if number not in taken and (clause := _CLAUSE.match(line)):
            rows.append(Row(line[: clause.start(1)], f"{clause[1]}:", number, number, None))
    return sorted(rows, key=lambda row: row.first)


def _rows_in(snippet: Snippet, block: list[ast.stmt]) -> Iterator[Row]:
    for node in block:
        if is_docstring(node):
            continue
        inner = blocks_of(node)
        indent = snippet.indent_of(node)
        if not inner or inner[0][0].lineno == node.lineno:
            text = re.sub(r"\n\s*", " ", ast.unparse(node))
            yield Row(indent, text, node.lineno, last_line(node), node)
            continue
        head = _head_of(node)
        if snippet.text_of(node).startswith("elif"):
            head = f"el{head}"
        last = max(map(last_line, own_expressions(node)), default=node.lineno)
        yield Row(indent, head, node.lineno, last, node)
        for each in inner:
            yield from _rows_in(snippet, each)


def _head_of(node: ast.stmt) -> str:
    bare = copy.copy(node)
    vars(bare).update(body=[], orelse=[], finalbody=[], handlers=[], decorator_list=[])
    return ast.unparse(bare).strip()


@lru_cache(8192)
def tokens_of(text: str) -> tuple[str, ...]:
    return tuple(token for token in _TOKEN.findall(text) if token not in "()")


@lru_cache(8192)
def phrases_of(text: str, longest: int = 3, masked: frozenset[str] = frozenset()) -> Phrases:
    """The runs of up to `longest` tokens in each line. Round brackets are left out.

    The names in `masked` all count as one.
    """
    found: set[tuple[str, ...]] = set()
    for line in text.split("\n"):
        tokens = ["?" if t in masked else t for t in tokens_of(line.partition("#")[0])]
        padded = ["", *tokens, ""] if tokens else []
        found.update((token,) for token in tokens)
        found.update(pairwise(padded))
        if longest > 2:
            found.update(zip(padded, padded[1:], padded[2:], strict=False))
    return frozenset(found)


def similarity(one: str, other: str) -> float:
    """From 0 to 1, for two pieces of code."""
    own, theirs = phrases_of(one, 2), phrases_of(other, 2)
    return 2 * len(own & theirs) / (len(own) + len(theirs)) if own or theirs else 1.0
