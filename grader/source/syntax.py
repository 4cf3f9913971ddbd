"""Small questions about a syntax tree."""

import ast

Path = tuple[str, ...]  # ("torch", "nn", "Linear")
Function = ast.FunctionDef | ast.AsyncFunctionDef
Def = Function | ast.ClassDef


def split_chain(node: ast.expr) -> tuple[ast.expr, Path]:
    """`f().b.c` gives `f()` and ("b", "c"). `getattr(a, "b")` counts as `a.b`."""
    attributes = []
    while True:
        match node:
            case ast.Attribute(value, attribute):
                attributes.append(attribute)
            case ast.Call(ast.Name("getattr"), [value, ast.Constant(str(attribute)), *_]):
                attributes.append(attribute)
            case _:
                return node, tuple(reversed(attributes))
        node = value


def dotted(node: ast.expr) -> Path:
    """The path that `a.b.c` spells, or () for any other expression."""
    root, attributes = split_chain(node)
    return (root.id, *attributes) if isinstance(root, ast.Name) else ()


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
