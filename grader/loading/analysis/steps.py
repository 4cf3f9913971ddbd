"""Compiling the needed statements, one top-level statement a step."""

import __future__

import ast
import copy
import marshal
from collections.abc import Collection, Container
from dataclasses import dataclass, field

from grader.loading.analysis.locations import Locator
from grader.loading.statements import Statement, blocks
from grader.source.parse import Unparsed, describe
from grader.source.syntax import Function
from grader.worker.program import Step

_MARSHAL_VERSION = 2  # later ones record reference counts, so equal code could differ in bytes
_GUARD = "try:\n    {} = None\nexcept Exception:\n    {} = None"


@dataclass
class Compiled:
    steps: list[Step] = field(default_factory=list)
    step_of: dict[Statement, int] = field(default_factory=dict)
    errors: dict[Statement, tuple[int, str]] = field(default_factory=dict)  # line and message


def compile_steps(
    needed: Collection[Statement],
    first: Container[Statement],
    unused_defaults: set[ast.expr],
    required: Collection[str],
    locate: Locator,
) -> Compiled:
    groups: dict[Statement, list[Statement]] = {}
    for statement in sorted(needed, key=lambda s: (s not in first, s.index)):
        groups.setdefault(statement.top, []).append(statement)
    compiled = Compiled()
    rewriter = _Rewriter({statement.node for statement in needed}, unused_defaults, required)
    for top, members in groups.items():
        if isinstance(top.node, Unparsed):
            compiled.errors[top] = (top.node.lineno, top.node.message)
            continue
        try:
            tree = ast.Module(rewriter.block([top.node]), [])
            flags = __future__.annotations.compiler_flag
            code = marshal.dumps(
                compile(tree, top.source.name, "exec", flags, dont_inherit=True, optimize=0),
                _MARSHAL_VERSION,
            )
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            line = getattr(error, "lineno", None) or top.node.lineno
            compiled.errors |= dict.fromkeys(members, (line, describe(error)))
            continue
        compiled.step_of |= dict.fromkeys(members, len(compiled.steps))
        binds = frozenset(name for member in members for name in member.names.binds) - {"*"}
        compiled.steps.append(Step(top.module, code, locate(top.source, top.node.lineno), binds))
    return compiled


def _snippet(text: str, place: ast.AST) -> list[ast.stmt]:
    tree = ast.parse(text)
    for node in ast.walk(tree):
        ast.copy_location(node, place)
    return tree.body


@dataclass
class _Rewriter:
    needed: set[ast.stmt]
    unused_defaults: set[ast.expr]
    required: Collection[str]

    def block(self, body: list[ast.stmt]) -> list[ast.stmt]:
        return [part for node in body if node in self.needed for part in self.statement(node)]

    def statement(self, node: ast.stmt) -> list[ast.stmt]:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                return self.function(node)
            case ast.ClassDef(body=body):
                node.body = [part for inner in body for part in self.member(inner)]
            case ast.ImportFrom(names=[ast.alias("*")]):
                names = sorted(self.required)
                keep = f"__kept__ = {{k: v for k, v in globals().items() if k in {names}}}"
                return [*_snippet(keep, node), node, *_snippet("globals().update(__kept__)", node)]
            case ast.Delete(targets):
                node = copy.copy(node)
                node.targets = [target for target in targets if not isinstance(target, ast.Name)]
                return [node] if node.targets else []
        for block in filter(None, blocks(node)):
            block[:] = self.block(block) or [ast.copy_location(ast.Pass(), node)]
        return [node]

    def member(self, node: ast.stmt) -> list[ast.stmt]:
        return self.function(node) if isinstance(node, Function) else [node]

    def function(self, node: Function) -> list[ast.stmt]:
        """A default that cannot be evaluated becomes None, rather than cost the function."""
        before: list[ast.stmt] = []

        def guarded(default: ast.expr) -> ast.expr:
            if default in self.unused_defaults:
                return ast.copy_location(ast.Constant(None), default)
            if not any(isinstance(part, ast.Name) for part in ast.walk(default)):
                return default
            name = f"__default_{len(before)}__"
            match _snippet(_GUARD.format(name, name), default):
                case [ast.Try([ast.Assign() as assignment]) as attempt]:
                    assignment.value = default
                    before.append(attempt)
            return ast.copy_location(ast.Name(name, ast.Load()), default)

        node.args.defaults = [guarded(default) for default in node.args.defaults]
        node.args.kw_defaults = [default and guarded(default) for default in node.args.kw_defaults]
        return [*before, node]
