"""What students start from: the reference without its solution."""

import ast
from collections.abc import Collection, Iterable

from grader.authoring.importing.assignment import Assignment
from grader.authoring.importing.python.editing import Code
from grader.authoring.importing.python.names import needs
from grader.course.solution_marks import bound_names, cleared, lines_of, outline, solution_lines

_PLACE = "The solution"


def stub_of(assignment: Assignment, required: Collection[str]) -> str:
    if assignment.stub:
        stub = assignment.stub
    elif assignment.pieces:
        stub = "\n\n\n".join(cleared_piece(piece, required) for piece in assignment.pieces)
    elif solution_lines(assignment.reference, _PLACE):
        stub = cleared_piece(assignment.reference, required)
    else:
        stub = _outlined(assignment.reference, required)
    statements = ast.parse(assignment.reference).body
    if absent := set(required) - _names(ast.parse(stub).body):
        stub += f"\n\n\n{outline(statements, absent)}"
    return stub.strip("\n") + "\n"


def cleared_piece(text: str, required: Collection[str]) -> str:
    """Where what the marks leave is not Python, a statement with marks is only outlined."""
    stub = cleared(text, _PLACE, required)
    try:
        ast.parse(stub)
    except SyntaxError:
        code, marked = Code(text), solution_lines(text, _PLACE)
        solved = [node for node in code.tree.body if lines_of(node) & marked]
        given = [node for node in code.tree.body if node not in solved and not _is_text(node)]
        return "\n\n\n".join([*map(code.of, given), outline(solved, required)])
    return stub


def _is_text(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _names(statements: Iterable[ast.stmt]) -> set[str]:
    return {name for node in statements for name in bound_names(node)}


def _outlined(text: str, required: Collection[str]) -> str:
    """The imports, and the required names with what their signatures mention."""
    code = Code(text)
    imports = [node for node in code.tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    others = [node for node in code.tree.body if node not in imports]
    shown = set(required)
    while mentioned := (needs(ast.parse(outline(others, shown)).body) & _names(others)) - shown:
        shown |= mentioned
    # Such as a default value, which is no answer.
    helping = shown - set(required)
    values = [n for n in others if isinstance(n, ast.Assign) and _names([n]) & helping]
    parts = [
        dict.fromkeys(map(code.of, imports)),
        map(code.of, values),
        [outline(others, shown - _names(values), documented=True)],
    ]
    return "\n\n\n".join(filter(None, map("\n".join, parts)))


def marked_reference(assignment: Assignment) -> str:
    """Beside a stub of the author's, marks tell a release what is solution and what is given."""
    if not assignment.stub or solution_lines(assignment.reference, _PLACE):
        return assignment.reference
    code = Code(assignment.reference)
    given = set(map(ast.dump, ast.parse(assignment.stub).body))
    definitions = [n for n in code.tree.body if isinstance(n, ast.FunctionDef | ast.ClassDef)]
    solved = [node for node in definitions if ast.dump(node) not in given]
    if len(solved) == len(definitions):
        return assignment.reference
    return code.replaced({n: f"### BEGIN SOLUTION\n{code.of(n)}\n### END SOLUTION" for n in solved})
