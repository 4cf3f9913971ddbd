"""A CSV file with its header found, whatever its separator and whatever stands above it."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from grader.core.decoding import SHEET_ENCODINGS, is_utf8, likely_encoding
from grader.core.errors import UsageError
from grader.core.phrase import Message
from grader.core.wording.intake import Intake

_MAX_BYTES = 64 * 1024 * 1024
_ROWS_ABOVE_HEADER = 30


def heading(text: str) -> str:
    """`Student ID`, `student_id` and `studentID` are one heading."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


@dataclass
class Table:
    path: Path
    header: list[str]
    rows: list[list[str]]  # none is empty, or shorter than the header
    lines: list[int]  # where each row ends in the file
    separator: str
    newline: str
    has_bom: bool
    encoding: str = ""  # the one that was guessed; empty if the file is Unicode or one was given

    @property
    def notice(self) -> Message | None:
        """What to tell the user about how the file was read."""
        if not self.encoding:
            return None
        return Intake.ENCODING_GUESSED(path=str(self.path), encoding=self.encoding)

    def column(self, *headings: str) -> int | None:
        """The first of `headings` that the table has."""
        own = [heading(cell) for cell in self.header]
        return next((own.index(name) for name in map(heading, headings) if name in own), None)

    def to_bytes(self, separator: str) -> bytes:
        text = io.StringIO()
        writer = csv.writer(text, delimiter=separator, lineterminator=self.newline)
        writer.writerows([self.header, *self.rows])
        return text.getvalue().encode("utf-8-sig" if self.has_bom else "utf-8")


def read_table(
    path: Path, rate: Callable[[list[str]], int], expected: str, encoding: str | None = None
) -> Table:
    """The header is the row whose headings `rate` highest. If none counts, `expected` is said."""
    text, guessed = _read_text(path, encoding)
    has_bom = text.startswith("\ufeff")
    text = text.lstrip("\ufeff")
    csv.field_size_limit(_MAX_BYTES)  # Moodle puts whole typed answers into a cell
    best, separator, start = 0, ",", 0
    for candidate in ",;\t|":
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=candidate)
        for index, row in zip(range(_ROWS_ABOVE_HEADER), rows, strict=False):
            if (rating := rate([heading(cell) for cell in row])) > best:
                best, separator, start = rating, candidate, index
    if not best:
        raise UsageError(f"{path} has no header row with {expected}.")
    if text.count('"') % 2 and re.search(rf'(?m)(^|[{separator}]) *"[^"]*\n[^"]*\Z', text):
        raise UsageError(f"{path} has a quotation mark that is never closed.")
    # Some people type a space after each comma. Canvas's own leading spaces follow none.
    spaced = f'{separator} "' in text
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=spaced)
    (header, _), *body = [(row, reader.line_num) for row in reader][start:]
    body = [(row, line) for row, line in body if "".join(row).strip()]
    return Table(
        path,
        header,
        [row + [""] * (len(header) - len(row)) for row, _ in body],
        [line for _, line in body],
        separator,
        "\r\n" if "\r\n" in text else "\n",
        has_bom,
        guessed,
    )


def _read_text(path: Path, encoding: str | None) -> tuple[str, str]:
    """Also the encoding, if it is a guess. `encoding` may be meant for a zip, so Unicode wins."""
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise UsageError(f"{path} is larger than the limit of {_MAX_BYTES >> 20} MB.")
        data = path.read_bytes()
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UsageError(f"{path} is a workbook or a zip. Save the sheet as CSV UTF-8.")
    likely = "utf-8" if is_utf8(data) else likely_encoding(data, SHEET_ENCODINGS)
    try:
        if likely.startswith("utf"):
            return data.decode(likely), ""
        if encoding:
            return data.decode(encoding), ""
        return data.decode(likely), likely
    except UnicodeError:
        raise UsageError(
            f"{path} is not {encoding or likely} text. Save it as CSV UTF-8, or give --encoding."
        ) from None
