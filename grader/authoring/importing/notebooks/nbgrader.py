"""A notebook of an nbgrader source folder."""

import ast
import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from grader.authoring.importing.assignment import Assignment, Case
from grader.authoring.importing.notebooks.walk import Walk
from grader.authoring.importing.python.assertions import is_assertion
from grader.authoring.importing.python.editing import Code, called
from grader.core.errors import UsageError
from grader.course.master_notebook import Cell
from grader.course.solution_marks import regions, without_regions

_DELIMITER = re.compile(
    r"""(?m)^c\.\w+\.(begin|end)_(solution|test|mark_scheme)_delimeter\s*=\s*["'](.+)["']"""
)
_STANDARD = {"solution": "SOLUTION", "test": "HIDDEN TESTS", "mark_scheme": "MARK SCHEME"}
_AUTOTEST = re.compile(r"(?m)^\s*#+ *(HASHED +)?AUTOTEST\b")


def read_nbgrader(path: Path, cells: list[Cell], assignment: Assignment) -> None:
    cells = [replace(cell, text=_with_standard_marks(cell.text, path)) for cell in cells]
    walk = Walk(assignment, cells)
    for cell in cells:
        if cell.role == "test":
            _add_test(walk, cell)
            continue
        if cell.kind == "code":
            walk.add_code(cell)
        else:
            walk.add_text(cell)
        if cell.nbgrader.get("grade") or cell.nbgrader.get("task"):
            assignment.add_manual(_id(cell), walk.heading or _id(cell), _points(cell))


def _with_standard_marks(text: str, notebook: Path) -> str:
    """A course can choose its own marks, in the nbgrader_config.py above its source folder."""
    for folder in notebook.resolve().parents[:3]:
        config = folder / "nbgrader_config.py"
        settings = config.read_text("utf-8", "replace") if config.is_file() else ""
        for end, kind, mark in _DELIMITER.findall(settings):
            standard = f"### {end.upper()} {_STANDARD[kind]}"
            text = re.sub(rf"(?m)^([ \t]*).*{re.escape(mark)}.*", rf"\g<1>{standard}", text)
    return text


def _id(cell: Cell) -> str:
    return str(cell.nbgrader.get("grade_id") or cell.place.rpartition(", ")[2])


def _id_in_words(cell: Cell) -> str:
    """Nothing, if it is one that nbgrader made up."""
    is_made_up = re.fullmatch(r"cell-\w+", _id(cell))
    return "" if is_made_up else re.sub("[_-]", " ", _id(cell)).capitalize()


def _points(cell: Cell) -> float:
    try:
        return max(float(cell.nbgrader.get("points") or 0), 0)
    except (TypeError, ValueError) as error:
        raise UsageError(f"{cell.place}: its points are not a number.") from error


def _add_test(walk: Walk, cell: Cell) -> None:
    """A cell earns all of its points or none. So where a part is hidden, the points go with it."""
    visible = without_regions(cell.python, cell.place, ("hidden test", "solution"))
    lines = cell.python.split("\n")
    blocks = [region.lines for region in regions(cell.python, cell.place)]
    marks = {index for block in blocks for index in (block[0], block[-1])}
    whole = "\n".join(line for index, line in enumerate(lines) if index not in marks)
    hidden = "\n".join(lines[index] for block in blocks for index in block[1:-1])
    title = _title(visible) or _id_in_words(cell) or walk.heading or _id(cell)
    case = Case(_id(cell), title, cell.place, _points(cell), False, "")
    if not blocks:
        walk.add_test(cell, _with_body(case, whole))
    else:
        if _has_code(visible):
            walk.add_test(cell, _with_body(replace(case, points=0), visible))
        title = f"{case.title.removesuffix('.')}, with hidden tests"
        case = replace(case, name=f"{case.name}_hidden", title=title, hidden=True)
        walk.add_test(cell, _with_body(case, whole))
    walk.remember(visible, is_hidden=False)
    walk.remember(hidden, is_hidden=True)


def _statements(text: str) -> list[ast.stmt]:
    """All but a docstring. Code that is not Python is reported where it becomes a check."""
    try:
        tree = ast.parse(text)
    except SyntaxError:
        return []
    return tree.body[1:] if ast.get_docstring(tree) else tree.body


def _has_code(text: str) -> bool:
    return any(not isinstance(node, ast.Import | ast.ImportFrom) for node in _statements(text))


def _title(visible: str) -> str:
    docstring = re.match(r"""(?s)\s*("{3}|'{3})(.+?)\1""", visible)
    return " ".join(docstring[2].strip().partition("\n\n")[0].split()) if docstring else ""


def _with_body(case: Case, text: str) -> Case:
    if _AUTOTEST.search(text):
        obstacle = "nbgrader has yet to write its AUTOTEST lines out. Run `nbgrader "
        obstacle += "generate_assignment --source_with_tests`, and import the folder that it makes."
        return replace(case, body=text, obstacle=obstacle)
    statements = _statements(text)
    if not statements:
        return replace(case, body=text)
    code, last = Code(text), statements[-1]
    body = code.block(_unwrapped(statements))
    if isinstance(last, ast.Expr) and _is_score(last, text):
        score = f"assert_score({code.of(last.value)}, {case.points:g})"
        body = "\n".join([*map(code.statement, statements[:-1]), score])
    return replace(case, body=body)


def _unwrapped(statements: list[ast.stmt]) -> list[ast.stmt]:
    """A test function that the cell defines and then calls, as the statements in it."""
    for index, (first, second) in enumerate(pairwise(statements)):
        if isinstance(first, ast.FunctionDef) and ast.unparse(second) == f"{first.name}()":
            is_plain = not (first.decorator_list or ast.unparse(first.args))
            if is_plain and not re.search(r"\b(return|global|nonlocal)\b", ast.unparse(first)):
                steps = first.body[bool(ast.get_docstring(first)) :]
                return [*statements[:index], *steps, *_unwrapped(statements[index + 2 :])]
    return statements


def _is_score(last: ast.Expr, text: str) -> bool:
    """nbgrader takes the number that a cell ends with as the points earned."""
    if isinstance(last.value, ast.Call):
        returns = re.search(rf"(?s)def {called(last)}\(.*\breturn \S", text)
        is_rounding = called(last) in ("round", "float", "int", "min", "max", "sum")
        return not is_assertion(last) and (bool(returns) or is_rounding)
    if isinstance(last.value, ast.Name):
        return bool(re.search(rf"(?m)^\s*{last.value.id} *= *[\d.]+\s*(#|$)", text))
    return isinstance(last.value, ast.BinOp | ast.IfExp)
