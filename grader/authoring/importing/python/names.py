"""Which global names a piece of code uses, and calling them something else."""

import ast
import re
from collections.abc import Iterator, Mapping

from grader.authoring.importing.python.editing import Code, rewritten
from grader.course.solution_marks import bound_names

STUDENT = "student"
REFERENCE = "reference"
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def global_uses(node: ast.AST, local: frozenset[str] = frozenset()) -> Iterator[ast.Name]:
    """Each place where a name of the outermost scope is read, set or deleted."""
    if isinstance(node, ast.Name) and node.id not in local:
        yield node
    body: list[ast.AST] = []
    own: set[str] = set()
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
        body = [*node.body] if isinstance(node.body, list) else [node.body]
        own = {part.arg for part in ast.walk(node.args) if isinstance(part, ast.arg)}
        own |= {name for part in body for name in bound_names(part)}
        own -= {name for part in body if isinstance(part, ast.Global) for name in part.names}
    elif isinstance(node, ast.ClassDef):
        body = [part for part in node.body if isinstance(part, ast.Assign | ast.AnnAssign)]
        own = {name for part in body for name in bound_names(part)}
    elif isinstance(node, _COMPREHENSIONS):
        body = list(ast.iter_child_nodes(node))
        own = {name for loop in node.generators for name in bound_names(loop.target)}
    elif isinstance(node, ast.ExceptHandler) and node.name:
        body, own = [*node.body], {node.name}
    for child in ast.iter_child_nodes(node):
        yield from global_uses(child, local | own if child in body else local)


def needs(statements: list[ast.stmt]) -> set[str]:
    """The names that must have a value before these statements run."""
    wanted: set[str] = set()
    bound: set[str] = set()
    for node in statements:
        wanted |= _needs_of(node) - bound
        bound.update(bound_names(node))
    return wanted


def _needs_of(node: ast.stmt) -> set[str]:
    read = {use.id for use in global_uses(node) if not isinstance(use.ctx, ast.Store)}
    match node:
        case ast.AugAssign(ast.Name(name)):
            return read | {name}
        case ast.For(target, items, body, others):
            return needs([ast.Expr(items)]) | (needs(body + others) - set(bound_names(target)))
        case ast.With(items, body):
            targets = {name for item in items for name in bound_names(item)}
            return needs([ast.Expr(item.context_expr) for item in items]) | (needs(body) - targets)
        case ast.If(test, body, others) | ast.While(test, body, others):
            return needs([ast.Expr(test)]) | needs(body) | needs(others)
        case ast.Try(body, handlers, others, last):
            caught = {use.id for handler in handlers for use in global_uses(handler)}
            return needs(body + others + last) | (caught - set(bound_names(node)))
    return read


def renamed(text: str, new_names: Mapping[str, str]) -> str:
    """`text` with each of these global names replaced, as `relu` by `student.relu`."""
    code = Code(rewritten(text, _plain_f_string))
    uses = [use for use in global_uses(code.tree) if use.id in new_names]
    return code.replaced({use: new_names[use.id] for use in uses})


def _plain_f_string(code: Code, node: ast.AST) -> str | None:
    """Writes an f-string afresh if Python does not know where its names stand."""
    if not isinstance(node, ast.JoinedStr) or code.of(node) == ast.unparse(node):
        return None
    names = [part for part in ast.walk(node) if isinstance(part, ast.Name)]
    return ast.unparse(node) if any(code.of(name) != name.id for name in names) else None


def respelled(text: str, old: str, new: str) -> str:
    """Gives another name to every variable, parameter and definition that is called `old`."""
    if old not in text:
        return text
    code = Code(rewritten(text, _plain_f_string))
    edits: dict[ast.AST, str] = {}
    for node in ast.walk(code.tree):
        match node:
            case ast.Name(name) | ast.arg(name) if name == old:
                edits[node] = new
    return re.sub(rf"(?m)^(def|class) {old}\b", rf"\1 {new}", code.replaced(edits))


def with_student_free(text: str) -> str:
    """Renames a variable that is called `student`, since the checks need that name."""
    return respelled(text, STUDENT, f"{STUDENT}_")


def taken_from_student(text: str) -> list[str]:
    """The `relu` of each `student.relu` or `reference.relu`."""
    return [
        node.attr
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) in (STUDENT, REFERENCE)
    ]


def strings(text: str) -> set[str]:
    constants = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant))
    return {node.value for node in constants if isinstance(node.value, str)}
