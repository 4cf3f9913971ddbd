"""An instructor's notebook, with the part that nbgrader or Otter Assign gives to each cell."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from grader.core.errors import UsageError
from grader.core.source import magics
from grader.course.solution_marks import has_solution_block

# "question" and "settings" cells hold YAML. A "prompt" is where a student writes an answer.
Role = Literal["given", "solution", "prompt", "test", "question", "settings"]

_BLOCK = re.compile(r"(?i)\s*#\s+(begin|end)\s+(question|prompt|solution|tests)\b")
_SETTINGS = re.compile(r"(?i)\s*#\s+assignment\s+config")
_FENCE = re.compile(r"(?ms)^[ \t]*```otter[ \t]*\n(.*?)^[ \t]*```[ \t]*$")
_IGNORED = re.compile(r"(?i)\s*(##\s*ignore\s*##|#\s*ignore)[ \t]*(\n|$)")
# Before version 4, Otter had no blocks: a question's settings stood in its Markdown.
_OLD_FENCE = re.compile(r"(?ms)^[ \t]*```\w*\s*BEGIN (QUESTION|ASSIGNMENT)[ \t]*\n(.*?)^[ \t]*```")
_OLD_TEST = re.compile(r"""(?i)\s*(\#+\s*(hidden\s*)?test\b|["']+\s*\#\s*begin\s*test\s*config)""")
_OLD_SOLUTION = re.compile(r"(?im)^\W*(<strong>|\*\*)solution:?(</strong>|\*\*)")
_ROLES: dict[str, Role] = {"prompt": "prompt", "solution": "solution", "tests": "test"}


@dataclass(frozen=True)
class Cell:
    place: str  # such as "hw1.ipynb, cell 3"
    kind: str  # "code", "markdown" or "raw"
    text: str
    role: Role = "given"
    nbgrader: dict[str, Any] = field(default_factory=dict)
    outputs: list[dict[str, Any]] = field(default_factory=list)
    attachments: dict[str, Any] = field(default_factory=dict)
    in_question: bool = False

    @property
    def python(self) -> str:
        """The code, with IPython's magics and shell lines turned into comments."""
        try:
            ast.parse(self.text)
        except SyntaxError:
            return _without_magics(self.text)
        return self.text

    @property
    def marked_python(self) -> str:
        """The same, with marks around all of it if nbgrader would clear the whole cell."""
        if self.nbgrader.get("solution") and not has_solution_block(self.text, self.place):
            return f"### BEGIN SOLUTION\n{self.python}\n### END SOLUTION"
        return self.python


def _without_magics(text: str) -> str:
    cell_magic = re.match(r"\s*%%(\w+)", text)
    if cell_magic and cell_magic[1] not in magics.PYTHON_MAGICS:
        return re.sub(r"(?m)^", "# ", text)
    text = re.sub(r"(?m)^([ \t]*)%time +", r"\1", text)
    lines = []
    for line, translated in zip(text.split("\n"), magics.translate(text).split("\n"), strict=False):
        indent = line[: len(line) - len(line.lstrip())]
        if line == translated:
            lines.append(line)
        elif indent and translated:
            lines.append(f"{indent}pass  # {line.strip()}")
        else:
            lines.append(f"# {line}")
    return "\n".join(lines)


def read_cells(path: Path) -> list[Cell]:
    """The cells in order, without Otter's boundary cells and those that it ignores."""
    cells = [piece for cell in _plain_cells(path) for piece in _unfenced(cell)]
    cells = [cell for cell in cells if not _IGNORED.match(cell.text)]
    if any(cell.kind == "raw" and _BLOCK.match(cell.text) for cell in cells):
        return list(_by_blocks(cells))
    if any(cell.kind == "markdown" and _OLD_FENCE.search(cell.text) for cell in cells):
        return list(_by_position(cells))
    return list(map(_by_metadata, cells))


def _plain_cells(path: Path) -> list[Cell]:
    import nbformat  # slow, and most references are scripts

    reader: Any = nbformat
    try:
        notebook = reader.convert(reader.reader.reads(path.read_text("utf-8-sig")), 4)
        return [
            Cell(
                place=f"{path}, cell {number}",
                kind=cell["cell_type"],
                text=re.sub(r"\r\n?", "\n", cell["source"]).rstrip(),
                nbgrader=dict(cell["metadata"].get("nbgrader") or {}),
                outputs=cell.get("outputs", []),
                attachments=cell.get("attachments", {}),
            )
            for number, cell in enumerate(notebook["cells"], 1)
        ]
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from error
    except (ValueError, LookupError, AttributeError, TypeError, reader.ValidationError) as error:
        raise UsageError(f"{path} is not a readable notebook: {error}") from error


def _unfenced(cell: Cell) -> Iterator[Cell]:
    """Where there are no raw cells, as on Colab, Otter takes a fence in Markdown for one."""
    if cell.kind != "markdown":
        yield cell
        return
    for index, piece in enumerate(_FENCE.split(cell.text)):
        if index % 2:
            yield replace(cell, kind="raw", text=piece.strip())
        elif piece.strip() or cell.nbgrader:
            yield replace(cell, text=piece.strip("\n"))


def _by_metadata(cell: Cell) -> Cell:
    if cell.nbgrader.get("solution"):
        return replace(cell, role="solution")
    if cell.nbgrader.get("grade") and cell.kind == "code":
        return replace(cell, role="test")
    return cell


def _by_blocks(cells: list[Cell]) -> Iterator[Cell]:
    blocks: list[str] = []
    for cell in cells:
        boundary = _BLOCK.match(cell.text) if cell.kind != "code" else None
        if cell.kind != "code" and _SETTINGS.match(cell.text):
            yield replace(cell, role="settings")
        elif not boundary:
            role = _ROLES.get(blocks[-1], "given") if blocks else "given"
            yield replace(cell, role=role, in_question=bool(blocks))
        elif boundary[1].lower() == "end":
            if not blocks or blocks.pop() != boundary[2].lower():
                raise UsageError(f"{cell.place}: `{boundary[0].strip()}` ends no open block.")
        else:
            blocks.append(boundary[2].lower())
            if blocks[0] != "question" or "question" in blocks[1:] or len(blocks) > 2:
                raise UsageError(f"{cell.place}: `{boundary[0].strip()}` cannot stand here.")
            if blocks == ["question"]:
                yield replace(cell, role="question", in_question=True)
    if blocks:
        raise UsageError(f"{cells[-1].place}: the notebook ends inside a {blocks[-1]} block.")


def _by_position(cells: list[Cell]) -> Iterator[Cell]:
    """The old format: after a question comes its solution, and then its tests."""
    previous: Role = "given"
    for cell in cells:
        fence = _OLD_FENCE.search(cell.text) if cell.kind == "markdown" else None
        role: Role = "given"
        if fence:
            role = "question" if fence[1] == "QUESTION" else "settings"
            yield replace(cell, text=fence[2], role=role)
            yield replace(cell, text=_OLD_FENCE.sub("", cell.text).strip())
        else:
            if cell.kind == "code" and _OLD_TEST.match(cell.text):
                role = "test"
            elif previous == "question" or _OLD_SOLUTION.search(cell.text):
                role = "solution"
            yield replace(cell, role=role, in_question=role != "given")
        previous = role
