"""Make a record's strings and numbers fit to show."""

import re

from grader.core.wording.report import Label

# Controls but tab and newline, bidi marks and overrides, line separators, and what UTF-8 or XML
# cannot hold.
_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
    r"\ud800-\udfff\ufffe\uffff]"
)
_CARRIAGE_RETURN = re.compile(r"\r\n?")
_CODE_SPAN = re.compile(r"`([^`\n]+)`")
_GAP = " ... "


def printable(text: str) -> str:
    r"""Spell out the characters that could steer a terminal or reorder a line: ESC reads \x1b."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], _CARRIAGE_RETURN.sub("\n", text))


def shorten(text: str, max_lines: int, max_chars: int) -> str:
    """Drop the middle of a long text. Both ends matter: a log starts well and ends badly."""
    lines = _CARRIAGE_RETURN.sub("\n", text).rstrip().split("\n")
    if len(lines) > max_lines + 1:
        half = max_lines // 2
        lines[half:-half] = [Label.MORE_LINES(count=len(lines) - 2 * half)]
    text = "\n".join(lines)
    if len(text) > max_chars:
        half = max_chars // 2
        return f"{text[:half]} [...] {text[-half:]}"
    return text


def abridge(text: str, max_chars: int) -> str:
    """Make one line of it, without its middle if need be. No number is cut in two."""
    text = " ".join(text.split())
    if len(text) <= max_chars:
        return text
    room = max_chars - len(_GAP)
    head, tail = text[: room * 2 // 3 + 1], text[-(room // 3 + 1) :]
    head = head.rpartition(" ")[0] or head[:-1]
    tail = tail.partition(" ")[2] or tail[1:]
    return head + _GAP + tail


def source_lines(text: str) -> list[str]:
    """Split code where Python does; `str.splitlines` knows more line ends."""
    return _CARRIAGE_RETURN.sub("\n", text).rstrip().split("\n")


def code_spans(message: str) -> list[tuple[str, bool]]:
    """Split a message into (piece, whether it stood in `backticks`)."""
    return [(piece, index % 2 == 1) for index, piece in enumerate(_CODE_SPAN.split(message))]


def format_points(points: float) -> str:
    return f"{points:.2f}".rstrip("0").rstrip(".")


def format_number(value: float | None, digits: int = 4) -> str:
    if value is None:
        return Label.NOT_FINITE()
    return re.sub(r"e\+?(-?)0*", r"e\1", f"{value + 0.0:.{digits}g}")  # + 0.0 turns -0 into 0


def format_pair(first: float | None, second: float | None) -> tuple[str, str]:
    """Write two numbers that differ with enough digits to show it."""
    pairs = ((format_number(first, n), format_number(second, n)) for n in range(4, 18))
    return next((p for p in pairs if p[0] != p[1]), (format_number(first), format_number(second)))
