"""Small questions about a syntax tree."""

import ast

Path = tuple[str, ...]  # ("torch", "nn", "Linear")
Function = ast.FunctionDef | ast.AsyncFunctionDef
Def = Function | ast.ClassDef


def dotted(node: ast.expr) -> Path:
    """The path that `a.b.c` spells, or () for any other expression."""
    attributes: list[str] = []
    while isinstance(node, ast.Attribute):
        attributes.append(node.attr)
        node = node.value
    return (node.id, *reversed(attributes)) if isinstance(node, ast.Name) else ()


def makes_function(node: ast.stmt) -> bool:
    """A definition, or the assignment of a lambda."""
    return isinstance(node, Def) or isinstance(getattr(node, "value", None), ast.Lambda)


def definitions_in(node: ast.stmt, name: str) -> list[Def]:
    """At any depth."""
    return [inner for inner in ast.walk(node) if isinstance(inner, Def) and inner.name == name]


def assignments(node: ast.AST) -> list[tuple[ast.expr, ast.expr]]:
    """Each target with its value, also in `a, b = x, y`."""
    match node:
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
            return list(zip(targets, values, strict=True))
        case ast.Assign(targets, value):
            return [(target, value) for target in targets]
        case ast.AnnAssign(target, _, ast.expr() as value) | ast.NamedExpr(target, value):
            return [(target, value)]
    return []


def imported_as(node: ast.Import | ast.ImportFrom, alias: ast.alias) -> tuple[str, Path]:
    """The name that an import binds, and what it stands for."""
    if isinstance(node, ast.ImportFrom):
        return alias.asname or alias.name, (*(node.module or "").split("."), alias.name)
    path = tuple(alias.name.split("."))
    return (alias.asname, path) if alias.asname else (path[0], path[:1])
