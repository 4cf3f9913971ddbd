"""Telling a definition that was written from one that was left as it came."""

import ast
import re

from grader.core.source.syntax import Function, dotted

_ABSTRACT = ("object", "Module", "Dataset", "IterableDataset", "Optimizer")
_SEEMS_DEFINED = re.compile(r"^([ \t]*+)(?:async +)?(?:def|class) +(\w+)", re.MULTILINE)
_SEEMS_BOUND = re.compile(r"^(?:from \S++ )?import (.*)|^([\w, ]++)(?::[^=\n]*+)?=", re.MULTILINE)


def is_stub(node: ast.stmt) -> bool:
    if isinstance(node, Function):
        return all(_is_filler(s) or _is_bare_super_call(s) for s in node.body)
    if not isinstance(node, ast.ClassDef):
        return False
    if not all(is_stub(s) or _is_filler(s) for s in node.body):
        return False
    # `class Rows(TensorDataset): pass` is a whole answer.
    inherits_nothing = all("".join(dotted(base)[-1:]) in _ABSTRACT for base in node.bases)
    return inherits_nothing or any(isinstance(n, ast.Raise) for n in ast.walk(node))


def _is_filler(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
        case ast.Raise(ast.Call(ast.Name(name)) | ast.Name(name)):
            return name in ("NotImplementedError", "NotImplemented")
    return False


def _is_bare_super_call(node: ast.stmt) -> bool:
    match node:
        case ast.Expr(ast.Call(ast.Attribute(ast.Call(ast.Name("super")), "__init__"), [], [])):
            return True
    return False


def seems_to_define(text: str) -> set[str]:
    """The top-level functions and classes of text that does not parse."""
    found = _SEEMS_DEFINED.findall(text)
    margin = min((len(indent) for indent, _ in found), default=0)
    return {name for indent, name in found if len(indent) == margin}


def seems_to_bind(text: str) -> list[str]:
    words = " ".join(" ".join(groups) for groups in _SEEMS_BOUND.findall(text))
    return [name for _, name in _SEEMS_DEFINED.findall(text)] + re.findall(r"\w+", words)
