"""The text of a Python file, and the cells of a notebook."""

import json
import re
from importlib.util import decode_source
from typing import Any

from grader.core.errors import Unreadable
from grader.core.record import Source
from grader.core.wording.source import Reading

_OTHER_FORMATS = {
    rb"%PDF": Reading.IS_PDF,
    rb"(?i)<(!doctype|html|head|body|\?xml)": Reading.IS_WEB_PAGE,
    rb"\{\\rtf": Reading.IS_RICH_TEXT,
    rb"PK\x03\x04": Reading.IS_ZIP,
    rb"\xd0\xcf\x11\xe0": Reading.IS_OFFICE,
    rb"\x89PNG|\xff\xd8\xff": Reading.IS_PICTURE,
    rb"Rar!|7z\xbc\xaf|\x1f\x8b": Reading.IS_ARCHIVE,
}


def refuse_other_formats(name: str, data: bytes) -> None:
    start = data[:1024].removeprefix(b"\xef\xbb\xbf").lstrip()
    for pattern, refusal in _OTHER_FORMATS.items():
        if re.match(pattern, start):
            raise Unreadable(refusal(name=name))


def is_notebook(name: str, data: bytes) -> bool:
    """By content where that is plain, since files get renamed."""
    if re.match(rb'(\xef\xbb\xbf)?\s*\{\s*"(cells|metadata|nbformat\w*|worksheets)"', data):
        return True
    return ".ipynb" in name.lower() and not name.lower().endswith(".py")


def python_text(name: str, data: bytes) -> str:
    try:
        return _tidy(decode_source(data))
    except (SyntaxError, ValueError, LookupError) as error:
        try:
            data.decode()
        except UnicodeDecodeError as bad:
            line = data.count(b"\n", 0, bad.start) + 1
            raise Unreadable(Reading.NOT_UTF8(name=name, line=line, byte=data[bad.start])) from None
        raise Unreadable(Reading.BAD_CODING_LINE(name=name, error=str(error))) from None


def code_cells(name: str, data: bytes) -> list[Source]:
    return read_cells(name, data)[0]


def read_cells(name: str, data: bytes) -> tuple[list[Source], list[Source]]:
    """A notebook's code cells, and its text cells."""
    code: list[Source] = []
    prose: list[Source] = []
    for number, cell in enumerate(_cell_list(name, data), 1):
        if not isinstance(cell, dict):
            continue
        is_code = cell.get("cell_type", "code") == "code"
        text = cell.get("source") or cell.get("input") or cell.get("code") or ""  # formats 4 to 1
        lines = text if isinstance(text, list) else [text]
        if not all(isinstance(line, str) for line in lines):
            if is_code:
                raise Unreadable(Reading.NOTEBOOK_BAD_CELL(name=name, cell=number))
            continue
        # Format 2 stored lines without their endings.
        joint = "\n" if "input" in cell and not any("\n" in line for line in lines) else ""
        source = Source(f"{name}, cell {number}", _tidy(joint.join(lines)))
        if is_code:
            code.append(source)
        else:
            prose.append(source)
    return code, prose


def _cell_list(name: str, data: bytes) -> list[Any]:
    """Reads the JSON itself: nbformat's validation refuses intact code over a damaged output."""
    if not data.strip():
        raise Unreadable(Reading.NOTEBOOK_EMPTY(name=name))
    try:
        notebook = json.loads(data)
    except json.JSONDecodeError as error:
        message = Reading.NOTEBOOK_BAD_JSON(name=name, line=error.lineno, error=error.msg)
        raise Unreadable(message) from None
    except UnicodeDecodeError:
        raise Unreadable(Reading.NOTEBOOK_NOT_UTF8(name=name)) from None
    except (ValueError, RecursionError):
        raise Unreadable(Reading.NOTEBOOK_TOO_DEEP(name=name)) from None
    match notebook:
        case {"cells": list(cells)} | {"worksheets": [{"cells": list(cells)}, *_]}:
            return cells
    raise Unreadable(Reading.NOTEBOOK_NO_CELLS(name=name))


def _tidy(text: str) -> str:
    """One kind of line ending, and no lone surrogates, which no report could encode."""
    return re.sub(r"\r\n?", "\n", text).encode(errors="replace").decode()
