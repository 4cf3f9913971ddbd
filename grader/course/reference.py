"""The source of an exercise's reference, and of its stub, which may be made from it."""

import ast
from importlib.util import decode_source

from grader.core.errors import UsageError
from grader.course.exercise import Exercise
from grader.course.master_notebook import read_cells
from grader.course.solution_marks import bound_names, cleared, lines_of, outline, solution_lines


def reference_source(exercise: Exercise) -> str:
    """Plain Python. Of a notebook, that is its code cells but the tests."""
    path = exercise.reference
    if path.suffix == ".ipynb":
        cells = [c for c in read_cells(path) if c.kind == "code" and c.role != "test"]
        return "\n\n\n".join(cell.marked_python for cell in cells if cell.text) + "\n"
    try:
        return decode_source(path.read_bytes())
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from error
    except (SyntaxError, ValueError) as error:
        raise UsageError(f"{path} is not UTF-8 text. Save it with that encoding.") from error


def stub_source(exercise: Exercise) -> bytes | None:
    """The stub's file, or else the reference without its marked solution. None without either."""
    if exercise.stub.is_file():
        return exercise.stub.read_bytes()
    stub = cleared_reference(exercise)
    try:
        ast.parse(stub)
    except SyntaxError as error:
        raise UsageError(
            f"{_place(exercise)}: without its solution the code is not Python ({error.msg}, at "
            f"`{(error.text or '').strip()}`). Put the marks around whole statements."
        ) from error
    return stub.encode() or None


def cleared_reference(exercise: Exercise) -> str:
    """What students may see of the reference. That is nothing unless it marks its solution."""
    lines = reference_source(exercise).split("\n") if exercise.reference.is_file() else []
    statements, marked = _marked_statements(exercise)
    if not marked:
        return ""
    # Marks that were forgotten must not give a required name away.
    forgotten = exercise.signatures.keys() - _names(marked) - given_names(exercise)
    for node in reversed(statements):
        if forgotten.intersection(bound_names(node)):
            blank = outline([node], forgotten, documented=True)
            lines[min(lines_of(node)) - 1 : node.end_lineno] = [blank]
    return cleared("\n".join(lines), _place(exercise), exercise.signatures)


def given_names(exercise: Exercise) -> set[str]:
    """The names that a marked reference leaves unmarked, and that the stub's file defines alike."""
    statements, marked = _marked_statements(exercise)
    if not (marked and exercise.stub.is_file()):
        return set()
    in_stub = set(map(ast.dump, _statements(exercise.stub.read_bytes(), str(exercise.stub))))
    return _names([node for node in statements if ast.dump(node) in in_stub]) - _names(marked)


def _marked_statements(exercise: Exercise) -> tuple[list[ast.stmt], list[ast.stmt]]:
    """The reference's statements, and those of them that hold some of the solution."""
    source = reference_source(exercise) if exercise.reference.is_file() else ""
    marked = solution_lines(source, _place(exercise))
    statements = _statements(source, _place(exercise))
    return statements, [node for node in statements if lines_of(node) & marked]


def _statements(source: str | bytes, place: str) -> list[ast.stmt]:
    try:
        return ast.parse(source).body
    except SyntaxError as error:
        raise UsageError(f"{place}, line {error.lineno}: {error.msg}") from error


def _names(statements: list[ast.stmt]) -> set[str]:
    return {name for node in statements for name in bound_names(node)}


def _place(exercise: Exercise) -> str:
    path = exercise.reference
    return f"The code of {path}" if path.suffix == ".ipynb" else str(path)
