"""A .py file or a notebook, as one list of top-level statements."""

import ast
import posixpath
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from grader.core import limits
from grader.core.errors import BadSyntax, Unreadable
from grader.core.phrase import Message, verbatim
from grader.core.record import Location, Source
from grader.core.source import cells, magics
from grader.core.wording.source import Reading

COMPILE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)
_CELL_MAGIC = re.compile(r"(?:[ \t]*+(?:#.*)?\n)*+[ \t]*%%(\w+)(.*)\n?")


class Unparsed(ast.stmt):
    """Stands for a cell, or a helper file, with a syntax error at `lineno`."""

    text: str
    message: Message
    column: int


@dataclass(frozen=True)
class Cell:
    source: Source
    text: str
    offset: int = 0  # lines of the source above the text


@dataclass
class Parsed:
    statements: list[tuple[Source, ast.stmt]] = field(default_factory=list)
    magics: list[tuple[Source, int]] = field(default_factory=list)  # lines that were dropped
    written: dict[str, list[Cell]] = field(default_factory=dict)  # by %%writefile
    prose: list[Source] = field(default_factory=list)  # a notebook's text cells
    size: int = 0


def parse_file(
    name: str, data: bytes, *, is_helper: bool = False, edited: Mapping[str, str] | None = None
) -> Parsed:
    """A syntax error makes a .py answer Unreadable. Elsewhere it yields an Unparsed.

    `edited` has texts that stand in for the file or for its cells, by the name of their Source.
    """
    edited = edited or {}
    cells.refuse_other_formats(name, data)
    if cells.is_notebook(name, data):
        code, prose = cells.read_cells(name, data)
        code = [Source(cell.name, edited.get(cell.name, cell.text)) for cell in code]
        _check_size(name, sum(len(source.text) + 1 for source in code))
        parsed = parse_cells([Cell(source, source.text) for source in code])
        parsed.prose = prose
        return parsed
    _check_size(name, len(data))
    with warnings.catch_warnings(action="ignore"):
        source = Source(name, edited.get(name) or cells.python_text(name, data))
        parsed = Parsed(size=len(data))
        error = _add_python(parsed, Cell(source, magics.restore_colab(source.text)), is_cell=False)
    if error and not is_helper:
        message = Reading.SYNTAX_ERROR(name=name, line=error.lineno, error=error.message)
        raise BadSyntax(message, source, locate(source, error.lineno, error.column))
    return parsed


def locate(source: Source, line: int, column: int = 0) -> Location:
    """The line as the student wrote it. A number past either end is taken as that end."""
    lines = _lines_of(source.text)
    line = max(1, min(line, len(lines)))
    return Location(source.name, line, lines[line - 1][:400].strip(), column)


@lru_cache(maxsize=2)
def _lines_of(text: str) -> list[str]:
    return text.split("\n")


def parse_cells(found: list[Cell]) -> Parsed:
    parsed = Parsed(size=sum(len(cell.text) for cell in found))
    with warnings.catch_warnings(action="ignore"):
        for cell in found:
            _add_cell(parsed, cell)
    return parsed


def describe(error: Exception) -> Message:
    """One of COMPILE_ERRORS, in Python's words where it has some."""
    if isinstance(error, RecursionError | MemoryError):
        return Reading.TOO_DEEP()
    if isinstance(error, SyntaxError):
        return verbatim(f"{type(error).__name__}: {error.msg}")
    return verbatim(f"SyntaxError: {error}")


def _check_size(name: str, size: int) -> None:
    if size > limits.SOURCE_BYTES:
        limit = limits.megabytes(limits.SOURCE_BYTES)
        raise Unreadable(Reading.TOO_MUCH_CODE(name=name, limit=limit))


def _add_cell(parsed: Parsed, cell: Cell) -> None:
    position, offset = 0, cell.offset
    while magic := _CELL_MAGIC.match(cell.text, position):
        position = magic.end()
        offset += magic[0].rstrip("\n").count("\n") + 1
        if magic[1] in magics.PYTHON_MAGICS:
            continue
        words = magic[2].split()
        if magic[1] in ("writefile", "file") and words and words[-1].strip("'\"").endswith(".py"):
            parts = parsed.written.setdefault(posixpath.normpath(words[-1].strip("'\"")), [])
            if not {"-a", "--append"} & set(words):
                parts.clear()
            parts.append(Cell(cell.source, cell.text[position:], offset))
        else:
            parsed.magics.append((cell.source, offset))
        return
    _add_python(parsed, Cell(cell.source, cell.text[position:], offset), is_cell=True)


def _add_python(parsed: Parsed, cell: Cell, is_cell: bool) -> Unparsed | None:
    try:
        text, tree = _parse(cell.text, is_cell)
        if cell.offset:
            ast.increment_lineno(tree, cell.offset)
        if "get_ipython" in text:
            _add_without_magics(parsed, cell.source, tree)
        else:
            parsed.statements += [(cell.source, node) for node in tree.body]
    except COMPILE_ERRORS as error:
        line = getattr(error, "lineno", None)
        line = line or cell.text.count("\n", 0, max(0, cell.text.find("\0"))) + 1
        node = Unparsed()
        node.lineno = node.end_lineno = cell.offset + line
        node.text, node.message = cell.text, describe(error)
        node.column = getattr(error, "offset", None) or 0
        parsed.statements.append((cell.source, node))
        return node
    return None


def _parse(text: str, is_cell: bool) -> tuple[str, ast.Module]:
    try:
        return text, ast.parse(text)
    except SyntaxError:
        if is_cell and re.match(r"\n*+([ \t]|>>>|In \[)|(#.*\n)++[ \t]", text):
            text = magics.without_prompts(text)
        text = magics.translate(text)
        return text, ast.parse(text)


def _add_without_magics(parsed: Parsed, source: Source, tree: ast.Module) -> None:
    remover = magics.MagicRemover()
    lines: list[str] = []
    for node in tree.body:
        match magics.magic_call(node.value) if isinstance(node, ast.Expr) else None:
            case ("run_cell_magic", [name, arguments, body]):
                lines = lines or source.text.split("\n")
                text = f"%%{name} {arguments}\n{body}".encode(errors="replace").decode()
                if name not in (*magics.PYTHON_MAGICS, "writefile", "file"):
                    remover.lines.append(node.lineno)
                elif "".join(lines[node.lineno - 1 : node.lineno]).startswith("#"):
                    _add_cell(parsed, Cell(source, text, node.lineno - 1))
                else:  # nbconvert packs the cell into one line, so it is shown by itself
                    unpacked = Source(f"{source.name}, cell at line {node.lineno}", text)
                    _add_cell(parsed, Cell(unpacked, text))
            case _:
                kept = remover.visit(ast.Module([node], [])).body
                parsed.statements += [(source, statement) for statement in kept]
    parsed.magics += [(source, line) for line in remover.lines]
