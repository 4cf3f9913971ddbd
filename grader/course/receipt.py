"""What was put into a copy of a course, which tells a student's work from what is untouched."""

import hashlib
import re
from pathlib import Path
from typing import Literal

import msgspec

RECEIPT = "exercises/.receipt.json"


class Receipt(msgspec.Struct, frozen=True):
    format: Literal[1]
    builtin: bool  # whether it is a copy of the course that comes with the grader
    files: dict[str, str]  # digests, by POSIX path from the course's root


def digest(content: bytes) -> str:
    """Blind to line endings and a BOM, which Git and editors change unasked."""
    plain = re.sub(rb"\r+\n?", b"\n", content.removeprefix(b"\xef\xbb\xbf"))
    return hashlib.sha256(plain).hexdigest()


def read_receipt(root: Path) -> Receipt | None:
    """Without one, every file counts as someone's work, which is the safe side."""
    try:
        return msgspec.json.decode((root / RECEIPT).read_bytes(), type=Receipt)
    except (OSError, msgspec.DecodeError):
        return None


def copy_in_use(script: Path, root: Path) -> Path | None:
    """Of `script` and the notebook beside it, the one edited last; the notebook if neither was."""
    copies = [path for path in (script.with_suffix(".ipynb"), script) if path.is_file()]
    if len(copies) > 1 and (receipt := read_receipt(root)):
        untouched = set(receipt.files.values())
        copies = [p for p in copies if digest(p.read_bytes()) not in untouched] or copies[:1]
    return max(copies, key=lambda path: path.stat().st_mtime, default=None)
