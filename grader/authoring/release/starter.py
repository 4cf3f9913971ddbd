"""An exercise's task and stub, as a notebook to work in."""

import ast
from collections.abc import Iterator
from importlib.util import decode_source
from typing import Any

import nbformat

from grader.course.exercise import Exercise
from grader.course.reference import stub_source

_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
_HOW = """\
## Your answer

Write your answer in the cells below instead of in `{stub}`, and run them. The last cell grades \
what you have run, so run a cell again after each change. It needs torch-grader in this kernel."""


def starter_notebook(exercise: Exercise) -> bytes:
    v4: Any = nbformat.v4
    cells = [
        v4.new_markdown_cell(exercise.task.read_text("utf-8-sig", "replace").strip()),
        v4.new_markdown_cell(_HOW.format(stub=exercise.stub.name)),
        *map(v4.new_code_cell, _pieces(decode_source(stub_source(exercise) or b""))),
        v4.new_code_cell(f'from grader import check\n\ncheck("{exercise.id}")'),
    ]
    for number, cell in enumerate(cells, 1):
        cell.id = f"cell-{number}"  # not random, so that an untouched starter is recognised
    notebook = v4.new_notebook(cells=cells, metadata={"kernelspec": _KERNEL})
    return f"{v4.writes(notebook)}\n".encode()


def _pieces(stub: str) -> Iterator[str]:
    """A cell for each function or class, with the comments above it. The docstring is left out."""
    tree, lines = ast.parse(stub), stub.split("\n")
    start = end = tree.body[0].end_lineno or 0 if ast.get_docstring(tree) else 0
    cuts = []
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            cuts += [end, node.end_lineno or end]
        end = node.end_lineno or end
    for first, last in zip([start, *cuts], [*cuts, len(lines)], strict=True):
        if piece := "\n".join(lines[first:last]).strip():
            yield piece
