"""Compiles top-level statements, each by itself, so that one can fail and the next still run."""

import __future__

import ast
import marshal
from collections.abc import Iterator

from grader.core.phrase import Message
from grader.core.record import Location
from grader.core.source.parse import COMPILE_ERRORS, Unparsed, describe, locate
from grader.core.source.syntax import Function
from grader.loading.statement import Statement
from grader.worker.leniency import DEFAULT, REQUIRE

_MARSHAL_VERSION = 2  # later ones record reference counts, so equal code could differ in bytes
_LATE_ANNOTATIONS = __future__.annotations.compiler_flag


class BadStatement(Exception):
    def __init__(self, location: Location, message: Message) -> None:
        self.location = location
        self.message = message


def compile_statement(statement: Statement, late_annotations: bool) -> bytes:
    """Raises BadStatement for what parses and still does not compile, such as a stray `return`."""
    node = statement.node
    if isinstance(node, Unparsed):
        raise BadStatement(statement.location, node.message)
    flags = _LATE_ANNOTATIONS if late_annotations else 0
    try:
        tree = ast.Module([node], [])
        code = compile(tree, statement.source.name, "exec", flags, dont_inherit=True, optimize=0)
        return marshal.dumps(code, _MARSHAL_VERSION)
    except COMPILE_ERRORS as error:
        line = getattr(error, "lineno", None) or node.lineno
        raise BadStatement(locate(statement.source, line), describe(error)) from None


def compile_leniently(statement: Statement) -> bytes:
    """A definition that survives a default or an annotation which cannot be evaluated.

    A call that needs such a default raises its error. Empty if there is nothing to survive.
    This rewrites the statement.
    """
    can_fail = False
    try:
        for function in _functions_of(statement.node):
            can_fail |= _guard_defaults(function) or _is_annotated(function)
    except RecursionError:  # a default that is too long to rewrite
        return b""
    return compile_statement(statement, late_annotations=True) if can_fail else b""


def asks_for_late_annotations(statement: Statement) -> bool:
    return ("annotations", ("__future__", "annotations")) in statement.effects.imports


def _functions_of(node: ast.stmt) -> Iterator[Function]:
    for part in node.body if isinstance(node, ast.ClassDef) else [node]:
        if isinstance(part, Function):
            yield part


def _is_annotated(function: Function) -> bool:
    annotations = (
        getattr(node, "annotation", None) for node in ast.iter_child_nodes(function.args)
    )
    return bool(function.returns) or any(annotations)


def _guard_defaults(function: Function) -> bool:
    """Rewrite `def f(x=data)` to `def f(x=DEFAULT("data"))`, which starts with `REQUIRE(x)`."""
    arguments = function.args
    positional = [*arguments.posonlyargs, *arguments.args]
    first_optional = len(positional) - len(arguments.defaults)
    guarded = []
    for parameters, defaults in (
        (positional[first_optional:], arguments.defaults),
        (arguments.kwonlyargs, arguments.kw_defaults),
    ):
        for index, (parameter, default) in enumerate(zip(parameters, defaults, strict=True)):
            if default and not isinstance(default, ast.Constant):
                defaults[index] = _parsed(f"{DEFAULT}({ast.unparse(default)!r})", default).value
                guarded.append(parameter.arg)
    if guarded:
        function.body.insert(0, _parsed(f"{REQUIRE}({', '.join(guarded)})", function))
    return bool(guarded)


def _parsed(expression: str, place: ast.AST) -> ast.Expr:
    statement = ast.Expr(ast.parse(expression, mode="eval").body)
    for node in ast.walk(statement):
        ast.copy_location(node, place)
    return statement
