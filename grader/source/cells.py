"""The text of a Python file, and the code cells of a notebook."""

import json
import re
from importlib.util import decode_source

from grader.core.errors import Unreadable
from grader.core.record import Source

_OTHER_FORMATS = {
    rb"%PDF": "a PDF",
    rb"(?i)<(!doctype|html|head|body|\?xml)": "a web page",
    rb"\{\\rtf": "a rich-text document",
    rb"PK\x03\x04": "a zip file or an office document",
    rb"\xd0\xcf\x11\xe0": "an office document",
    rb"\x89PNG|\xff\xd8\xff": "a picture",
    rb"Rar!|7z\xbc\xaf|\x1f\x8b": "an archive other than a zip",
}


def refuse_other_formats(name: str, data: bytes) -> None:
    start = data[:1024].removeprefix(b"\xef\xbb\xbf").lstrip()
    for pattern, kind in _OTHER_FORMATS.items():
        if re.match(pattern, start):
            raise Unreadable(f"{name} is {kind}, not code. Hand in the .py or .ipynb file itself.")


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
            raise Unreadable(
                f"{name}, line {line}: the file is not UTF-8 text (byte 0x{data[bad.start]:02x}). "
                "Save it with the encoding UTF-8."
            ) from None
        raise Unreadable(f"{name}: its `coding` line cannot be used ({error}).") from None


def code_cells(name: str, data: bytes) -> list[Source]:
    """Reads the JSON itself: nbformat's validation refuses intact code over a damaged output."""
    damaged = f"{name} is not a readable notebook"
    try:
        notebook = json.loads(data)
    except json.JSONDecodeError as error:
        cause = f"its JSON breaks at line {error.lineno} ({error.msg})"
        raise Unreadable(f"{damaged}: {cause if data.strip() else 'it is empty'}.") from None
    except UnicodeDecodeError:
        raise Unreadable(f"{damaged}: it is not UTF-8 text.") from None
    except (ValueError, RecursionError):
        raise Unreadable(f"{damaged}: its JSON holds too large or too deep a value.") from None
    match notebook:
        case {"cells": list(cells)} | {"worksheets": [{"cells": list(cells)}, *_]}:
            pass
        case _:
            raise Unreadable(f"{damaged}: it has no list of cells.")
    sources = []
    for number, cell in enumerate(cells, 1):
        if not isinstance(cell, dict) or cell.get("cell_type", "code") != "code":
            continue
        text = cell.get("source") or cell.get("input") or cell.get("code") or ""  # formats 4 to 1
        lines = text if isinstance(text, list) else [text]
        if not all(isinstance(line, str) for line in lines):
            raise Unreadable(f"{damaged}: the code of cell {number} is not text.")
        # Format 2 stored lines without their endings.
        joint = "\n" if "input" in cell and not any("\n" in line for line in lines) else ""
        sources.append(Source(f"{name}, cell {number}", _tidy(joint.join(lines))))
    return sources


def _tidy(text: str) -> str:
    """One kind of line ending, and no lone surrogates, which no report could encode."""
    return re.sub(r"\r\n?", "\n", text).encode(errors="replace").decode()
