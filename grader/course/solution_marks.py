"""nbgrader's and Otter's marks around a solution, and the code that is left without it."""

import ast
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from grader.core.errors import UsageError

_KINDS = "SOLUTION|HIDDEN TESTS?|MARK SCHEME|IGNORE"
# In capitals a mark counts anywhere in a line, as in nbgrader. Otherwise it must stand alone.
_BOUNDARY = re.compile(
    rf"\b(BEGIN|END)[ _]+({_KINDS})\b|(?i:^\W*(begin|end)[ _]+({_KINDS})( no prompt)?\W*$)"
)
_SOLUTION_LINE = re.compile(r"\s*[^\s#].*?#+ ?SOLUTION\b(?P<silent> NO PROMPT)?")
_DROPPED_LINE = re.compile(r"# ?(BEGIN PROMPT|END PROMPT|SEED|IGNORE)\s*$")
_TARGET = re.compile(r"\s*[\w.]+(\[[^=]*\])?(\s*,\s*[\w.]+)*(\s*:[^=#]+)?\s*=(?!=)")
_Function = ast.FunctionDef | ast.AsyncFunctionDef
HERE = "# YOUR CODE HERE"


@dataclass(frozen=True)
class Region:
    """Lines that students do not get. They count from 0, and include the marks."""

    kind: str  # "solution", "hidden test", "mark scheme" or "ignore"
    lines: range


def regions(text: str, place: str) -> list[Region]:
    """The marked blocks. A mark without its partner is an error, since a guess could leak."""
    found = []
    open_kind, start = "", 0
    for index, line in enumerate(text.split("\n")):
        mark = _BOUNDARY.search(line)
        if not mark:
            continue
        begins = (mark[1] or mark[3]).lower() == "begin"
        kind = (mark[2] or mark[4]).lower().removesuffix("s")
        if begins and not open_kind:
            open_kind, start = kind, index
        elif not begins and kind == open_kind:
            found.append(Region(kind, range(start, index + 1)))
            open_kind = ""
        elif kind == open_kind or not open_kind:
            problem = "the block before it has not ended" if begins else "no block has begun"
            raise UsageError(f"{place}, line {index + 1}: there is `{mark[0]}`, but {problem}.")
    if open_kind:
        raise UsageError(f"{place}, line {start + 1}: this {open_kind} block has no END mark.")
    return found


def solution_lines(text: str, place: str) -> set[int]:
    """The lines, counted from 1, that are marked as the solution."""
    marked = {index for index, line in enumerate(text.split("\n")) if _SOLUTION_LINE.match(line)}
    for region in regions(text, place):
        if region.kind == "solution":
            marked.update(region.lines)
    return {index + 1 for index in marked}


def has_solution_block(text: str, place: str) -> bool:
    return any(region.kind == "solution" for region in regions(text, place))


def lines_of(node: ast.stmt) -> set[int]:
    """The lines of a statement, with its decorators, counted from 1."""
    first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
    return set(range(first, (node.end_lineno or first) + 1))


def without_regions(text: str, place: str, kinds: Collection[str], answer: str = "") -> str:
    """`text` without the blocks of these kinds. `answer` takes the place of a solution."""
    lines = text.split("\n")
    for region in reversed(regions(text, place)):
        if region.kind in kinds:
            stand_in = [answer] if answer and region.kind == "solution" else []
            lines[region.lines.start : region.lines.stop] = stand_in
    return "\n".join(lines)


def cleared(code: str, place: str, required: Collection[str]) -> str:
    """The code as students get it. Of a block at the top level, only required names are left."""
    tree = ast.parse(code)
    lines = code.split("\n")
    kept = [_cleared_line(line) for line in lines]
    for region in regions(code, place):
        for index in region.lines:
            kept[index] = None
        first = lines[region.lines.start]
        if region.kind == "solution" and "NO PROMPT" not in first.upper():
            indent = first[: len(first) - len(first.lstrip())]
            kept[region.lines.start] = _placeholder(tree, region, indent, required)
    return "\n".join(line for line in kept if line is not None)


def _cleared_line(line: str) -> str | None:
    mark = _SOLUTION_LINE.match(line)
    if _DROPPED_LINE.search(line) or (mark and mark["silent"]):
        return None
    if not mark:
        return line
    if target := _TARGET.match(line):
        return f"{target[0]} ..."
    return line[: len(line) - len(line.lstrip())] + "..."


def _placeholder(tree: ast.Module, region: Region, indent: str, required: Collection[str]) -> str:
    inside = [node for node in tree.body if node.lineno - 1 in region.lines]
    if inside:
        return outline(inside, required)
    for node in ast.walk(tree):
        if isinstance(node, _Function) and _holds(node, region, indent):
            return f"{indent}{HERE}\n{indent}raise NotImplementedError"
    return f"{indent}{HERE}\n{indent}..."


def _holds(function: _Function, region: Region, indent: str) -> bool:
    starts_above = function.lineno <= region.lines.start
    reaches_it = (function.end_lineno or 0) > region.lines.start
    return starts_above and reaches_it and function.col_offset < max(len(indent), 1)


def outline(statements: list[ast.stmt], required: Collection[str], documented: bool = False) -> str:
    """The required names among these statements, each with nothing written yet.

    Without `documented` they lose their docstrings, which inside a solution may explain it.
    """
    pieces: dict[str, str] = {}
    for node in statements:
        for name in filter(required.__contains__, bound_names(node)):
            is_definition = isinstance(node, _Function | ast.ClassDef)
            pieces[name] = _blank(node, documented) if is_definition else f"{name} = ..."
    return "\n\n\n".join(pieces.values()) or HERE


def _blank(node: ast.stmt, documented: bool, indent: str = "") -> str:
    """A definition with its decorators and its signature, and a class's public methods."""
    assert isinstance(node, _Function | ast.ClassDef)
    header = type(node)(**{**vars(node), "body": [ast.Pass()]})
    lines = [indent + line for line in ast.unparse(header).strip().split("\n")[:-1]]
    inner = indent + "    "
    docstring = ast.get_docstring(node, clean=False)
    if docstring and documented:
        lines.append(inner + quoted(docstring))
    methods = [part for part in node.body if _is_public_method(part)]
    if isinstance(node, _Function):
        lines.append(f"{inner}raise NotImplementedError")
    elif methods:
        lines.append("\n\n".join(_blank(method, documented, inner) for method in methods))
    else:
        lines.append(f"{inner}{HERE}\n{inner}...")
    return "\n".join(lines)


def _is_public_method(node: ast.stmt) -> bool:
    return isinstance(node, _Function) and (node.name[0] != "_" or node.name.endswith("__"))


def quoted(text: str) -> str:
    """`text` as a docstring."""
    escaped = text.replace("\\", "\\\\").replace('"""', r"\"\"\"")
    return f'"""{escaped} """' if escaped.endswith('"') else f'"""{escaped}"""'


def bound_names(node: ast.AST) -> Iterator[str]:
    """The names that a statement gives a value to, in the scope in which it stands."""
    match node:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            yield name
        case ast.Name(name, ast.Store()):
            yield name
        case ast.alias(name, asname):
            yield asname or name.partition(".")[0]
        case ast.Lambda() | ast.comprehension():
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from bound_names(child)
