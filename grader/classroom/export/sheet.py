"""An instructor's own grade sheet, and what they ask to have put into it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grader.classroom.export.assignments import Assignment
from grader.classroom.sheets.table import Table


@dataclass(frozen=True, kw_only=True)
class Request:
    """What the user asks of an export."""

    sheet: Path
    assignment: Assignment | None = None
    exercises: Sequence[str] = ()
    column: str | None = None
    scale: bool = False
    zero_missing: bool = False
    overwrite: bool = False
    encoding: str | None = None


@dataclass
class Column:
    index: int
    id: str  # the same in every download of the sheet
    assignment: Assignment
    maxima: Sequence[str]  # what the sheet says each row's grade is out of, if anything


@dataclass
class Sheet:
    """A platform's sheet, and where the grades go."""

    platform: str
    table: Table
    separator: str  # which the platform takes
    own_ids: list[str]  # the platform's id for each row
    columns: list[Column]
    notes: list[str] = field(default_factory=list)


def number_in(cell: str) -> float | None:
    """The last comma or dot is the decimal mark. None also for 1,000, which could be either."""
    text = re.sub(r"[\s']", "", unicodedata.normalize("NFKC", cell))
    plain = re.sub(r"[.,](?=.*[.,])", "", text).replace(",", ".")
    if re.fullmatch(r"[1-9]\d{0,2}([.,]\d{3})+", text):
        return None
    return float(plain) if re.fullmatch(r"\d+(\.\d+)?([eE][-+]?\d\d?)?", plain) else None
