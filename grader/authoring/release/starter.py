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
    stub = decode_source(stub_source(exercise) or b"")
    cells = [
        ("markdown", exercise.task.read_text("utf-8-sig", "replace").strip()),
        ("markdown", _HOW.format(stub=exercise.stub.name)),
        *(("code", piece) for piece in _pieces(stub)),
    ]
    return notebook_of(cells, exercise.id)


def notebook_of(texts: list[tuple[str, str]], id: str) -> bytes:
    """These cells, each a kind and a text, and then one that checks the answer."""
    v4: Any = nbformat.v4
    makers = {"code": v4.new_code_cell, "markdown": v4.new_markdown_cell}
    checking = ("code", f'from grader import check\n\ncheck("{id}")')
    cells = [makers[kind](text) for kind, text in [*texts, checking]]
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
