"""A few lines of the student's code: those round a fault, or those that a fix changes."""

import textwrap
from typing import Literal, NamedTuple

from rich.cells import cell_len

from grader.core.record import Finding, Location, Source
from grader.report.text import printable, source_lines

_MAX_LINE_CHARS = 400
_MAX_FIX_LINES = 40

Role = Literal["context", "marked", "removed", "added"]


class CodeLine(NamedTuple):
    number: int | None  # None for a line that a fix adds
    text: str
    role: Role = "context"
    caret: int | None = None  # how many cells of the text lie before the faulty character


def around(location: Location, sources: list[Source], context: int) -> list[CodeLine]:
    """The marked line, and up to `context` lines on each side of it."""
    lines = _lines_of(location.source, sources)
    if not 1 <= location.line <= len(lines):
        return [CodeLine(location.line, _tidy(location.text.strip()), "marked")]
    text = lines[location.line - 1]
    caret = None
    if location.column and location.column <= _MAX_LINE_CHARS:
        caret = cell_len(printable(text[: location.column - 1]).expandtabs(4))
    marked = CodeLine(location.line, _tidy(text), "marked", caret)
    before = _numbered(lines, location.line - context, location.line - 1)
    after = _numbered(lines, location.line + 1, location.line + context)
    return _trimmed([*before, marked, *after])


def changed_by(finding: Finding, sources: list[Source]) -> list[CodeLine]:
    """The finding's fix as a diff, with a line on each side. Empty if it has no fix."""
    fix = finding.fix
    if fix is None:
        return []
    lines = _lines_of(finding.location.source, sources)
    new_lines = source_lines(fix.text)[:_MAX_FIX_LINES] if fix.text.strip() else []
    return _trimmed(
        [
            *_numbered(lines, fix.start - 1, fix.start - 1),
            *_numbered(lines, fix.start, fix.end, "removed")[:_MAX_FIX_LINES],
            *(CodeLine(None, _tidy(text), "added") for text in new_lines),
            *_numbered(lines, fix.end + 1, fix.end + 1),
        ]
    )


def _lines_of(name: str, sources: list[Source]) -> list[str]:
    return next((source_lines(source.text) for source in sources if source.name == name), [])


def _numbered(lines: list[str], first: int, last: int, role: Role = "context") -> list[CodeLine]:
    numbers = range(max(first, 1), min(last, len(lines)) + 1)
    return [CodeLine(number, _tidy(lines[number - 1]), role) for number in numbers]


def _tidy(text: str) -> str:
    return printable(text[:_MAX_LINE_CHARS]).replace("\n", " ").expandtabs(4).rstrip(" ")


def _trimmed(lines: list[CodeLine]) -> list[CodeLine]:
    """Drop the blank lines at both ends, and the indentation that all lines share."""
    filled = [n for n, line in enumerate(lines) if line.text or line.role != "context"]
    if not filled:
        return []
    lines = lines[filled[0] : filled[-1] + 1]
    texts = textwrap.dedent("\n".join(line.text for line in lines)).split("\n")
    trimmed = []
    for line, text in zip(lines, texts, strict=True):
        caret = line.caret
        if caret is not None:
            caret = max(caret - (len(line.text) - len(text)), 0)
        trimmed.append(line._replace(text=text, caret=caret))
    return trimmed
