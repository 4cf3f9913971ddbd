"""The student's code, highlighted, with the lines that failures point at marked."""

from collections.abc import Iterable
from functools import cache, lru_cache
from html import escape
from typing import NamedTuple

from markupsafe import Markup
from pygments.lexers.python import PythonLexer
from pygments.token import (
    Comment,
    Keyword,
    Name,
    Number,
    Operator,
    String,
    _TokenType,
    is_token_subtype,
)

from grader.core.record import Location, Source
from grader.core.wording.report import Label
from grader.report.text import printable, source_lines

# Pygments reads about 200 kB a second. Past these limits only marked lines and their
# surroundings are listed.
_MAX_LINES = 1500
_MAX_CHARS = 50_000
_MAX_LINE_CHARS = 400
_CONTEXT = 8

_CLASSES = [
    (Comment, "c"),
    (String, "s"),
    (Number, "n"),
    (Keyword, "k"),
    (Operator.Word, "k"),
    (Name.Function, "f"),
    (Name.Class, "f"),
    (Name.Decorator, "f"),
    (Name.Builtin, "b"),
]


class Row(NamedTuple):
    number: int
    code: Markup
    anchor: str | None  # set on a marked line


class Listing(NamedTuple):
    name: str
    passages: list[list[Row]]  # lines were left out between them
    line_count: int


class Code(NamedTuple):
    listings: list[Listing]
    anchors: dict[tuple[str, int], str]  # by source name and line
    lines_left_out: int


def list_code(sources: list[Source], marks: Iterable[Location]) -> Code:
    marked: dict[str, set[int]] = {}
    for mark in marks:
        marked.setdefault(mark.source, set()).add(mark.line)
    listings = []
    anchors = {}
    lines_left, chars_left, left_out = _MAX_LINES, _MAX_CHARS, 0
    for index, source in enumerate(sources, 1):
        lines = source_lines(source.text)
        every = range(1, len(lines) + 1)
        shown = {}
        for number in every:
            if lines_left <= 0 or chars_left <= 0:
                break
            shown[number] = _tidy(lines[number - 1])
            lines_left -= 1
            chars_left -= len(shown[number])
        for line in marked.get(source.name, ()):
            if line in every:
                anchors[source.name, line] = f"source-{index}-line-{line}"
                around = every[max(line - 1 - _CONTEXT, 0) : line + _CONTEXT]
                shown.update((number, _tidy(lines[number - 1])) for number in around)
        left_out += len(lines) - len(shown)
        passages = []
        for numbers in _consecutive(sorted(shown)):
            texts = highlight(tuple(shown[number] for number in numbers))
            coloured = zip(numbers, texts, strict=True)
            passages.append([Row(n, code, anchors.get((source.name, n))) for n, code in coloured])
        if passages:
            listings.append(Listing(source.name, passages, len(lines)))
    return Code(listings, anchors, left_out)


def _consecutive(numbers: list[int]) -> list[list[int]]:
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    return runs


def _tidy(line: str) -> str:
    extra = len(line) - _MAX_LINE_CHARS
    if extra > 0:
        line = f"{line[:_MAX_LINE_CHARS]} {Label.MORE_CHARACTERS(count=extra)}"
    return printable(line).rstrip()


@lru_cache(64)  # the same code is listed for the student and for the staff
def highlight(lines: tuple[str, ...]) -> list[Markup]:
    """One piece of HTML a line; a token that spans lines is closed and reopened."""
    rows = [""]
    for _, token, text in PythonLexer().get_tokens_unprocessed("\n".join(lines) + "\n"):
        name = _class_of(token)
        for index, piece in enumerate(escape(text, quote=False).split("\n")):
            if index:
                rows.append("")
            rows[-1] += f'<span class="{name}">{piece}</span>' if name and piece else piece
    return [Markup(row) for row in rows[:-1]]


@cache
def _class_of(token: _TokenType) -> str:
    return next((name for family, name in _CLASSES if is_token_subtype(token, family)), "")
