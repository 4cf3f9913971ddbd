"""Parts a test into steps that yield what they see, and assertions about what was seen."""

import ast
import re
from collections.abc import Collection

from grader.authoring.importing.python.assertions import is_assertion
from grader.authoring.importing.python.editing import Code, called, indented, literal
from grader.authoring.importing.python.names import needs

NEXT = "next(seen)"
_COMPARING = re.compile(r"\w*(close|equal)\w*|approx|abs|assert\w*")
_BLOCKS = ("body", "orelse", "finalbody")


class Splitter:
    def __init__(
        self, code: Code, remote: set[str], helpers: set[str], kept: Collection[ast.stmt]
    ) -> None:
        """Only the steps know the `remote` names. `helpers` assert, and `kept` are no steps."""
        self.assertions: list[str] = []
        self._code = code
        self._remote = remote
        self._helpers = helpers
        self._kept = kept
        self._nested: list[str] = []  # the assertions of the loop or branch at hand
        steps = (self._step(node, is_nested=False) for node in code.tree.body)
        self.steps = "\n".join(filter(None, steps))

    def _is_assertion(self, node: ast.AST) -> bool:
        return is_assertion(node) or (isinstance(node, ast.Expr) and called(node) in self._helpers)

    def _step(self, node: ast.stmt, is_nested: bool) -> str:
        if node in self._kept:
            self.assertions.append(self._code.statement(node))
            return ""
        if self._is_assertion(node):
            steps, assertion = self._split(node)
            if not is_nested:
                self.assertions.append(assertion)
                return steps
            self._nested.append(assertion)
            return f"yield {len(self._nested)}\n{steps}".strip()
        if not any(map(self._is_assertion, ast.walk(node))):
            return self._code.statement(node)
        if is_nested or isinstance(node, ast.With):
            return self._compound(node, is_nested)
        steps = self._compound(node, is_nested=True)
        self._close_branches()
        return f"{steps}\nyield 0"

    def _compound(self, node: ast.stmt, is_nested: bool) -> str:
        """A loop or another block, with the assertions inside it replaced."""
        for owner in [node, *getattr(node, "handlers", []), *getattr(node, "cases", [])]:
            for field in _BLOCKS:
                if block := getattr(owner, field, None):
                    text = "\n".join(self._step(part, is_nested) or "pass" for part in block)
                    setattr(owner, field, ast.parse(text).body)
        return ast.unparse(node)

    def _close_branches(self) -> None:
        """In a loop or a branch, the steps say which assertion comes next, and 0 at the end."""
        if len(self._nested) == 1:
            self.assertions.append(f"while {NEXT}:\n{indented(self._nested[0])}")
        else:
            cases = [f"if which == {n}:\n{indented(a)}" for n, a in enumerate(self._nested, 1)]
            self.assertions.append(f"while which := {NEXT}:\n" + indented("\n".join(cases)))
        self._nested = []

    def _split(self, node: ast.stmt) -> tuple[str, str]:
        """The steps for an assertion, and what the check asserts."""
        code = self._code
        if isinstance(node, ast.With):
            return self._raising(node)
        if isinstance(node, ast.Raise) or called(node) == "fail":
            texts = (part.value for part in ast.walk(node) if isinstance(part, ast.Constant))
            return "", f"pytest.fail({literal(str(next(texts, 'The test failed.')))})"
        assert isinstance(node, ast.Assert | ast.Expr)
        subject = node.test if isinstance(node, ast.Assert) else node.value
        if isinstance(node, ast.Expr) and self._is_remote(getattr(subject, "func", subject)):
            # Such as a mock's `assert_called_once()`, which only its own process can judge.
            return f"{code.statement(node)}\nyield True", f"assert {NEXT}"
        parts = self._observed(subject, is_comparing=isinstance(node, ast.Expr))
        steps = "\n".join(f"yield {code.alone(part)}" for part in parts)
        text = code.alone(subject, dict.fromkeys(parts, NEXT))
        if not isinstance(node, ast.Assert):
            return steps, text
        if node.msg and not self._is_remote(node.msg):
            return steps, f"assert {text}, {code.alone(node.msg)}"
        return steps, f"assert {text}"

    def _raising(self, node: ast.With) -> tuple[str, str]:
        call = node.items[0].context_expr
        assert isinstance(call, ast.Call)
        kind = self._code.of(call.args[0]) if call.args else "Exception"
        steps = f"try:\n{indented(self._code.block(node.body))}\n"
        steps += f"except {kind} as error:\n    yield str(error)\nelse:\n    yield None"
        for keyword in call.keywords:
            if keyword.arg == "match":
                return steps, f"assert re.search({self._code.of(keyword.value)}, {NEXT})"
        return steps, f"assert {NEXT} is not None, {literal(f'{kind} was not raised.')}"

    def _is_remote(self, node: ast.expr) -> bool:
        return bool(needs([ast.Expr(node)]) & self._remote)

    def _observed(self, node: ast.expr, is_comparing: bool = False) -> list[ast.expr]:
        """The parts of a condition that the steps compute, in Python's order."""
        if not self._is_remote(node):
            return []
        parts = self._operands(node, is_comparing)
        return [seen for part in parts for seen in self._observed(part)] if parts else [node]

    def _operands(self, node: ast.expr, is_comparing: bool) -> list[ast.expr]:
        """Nothing, unless the check can do this operation on copies of them."""
        match node:
            case ast.Compare(_, [ast.Is() | ast.IsNot() | ast.In() | ast.NotIn()]):
                return []
            case ast.Compare(left, _, others):
                is_of_types = re.search(r"type\(|__class__", ast.unparse(node))
                return [] if is_of_types else [left, *others]
            case ast.UnaryOp(ast.Not(), operand):
                return [operand]
            case ast.BinOp(left, ast.Sub(), right):
                return [left, right]
            case ast.Call(func, arguments, keywords) if not self._is_remote(func):
                if is_comparing or _COMPARING.fullmatch(called(node)):
                    values = [
                        part.value if isinstance(part, ast.Starred) else part for part in arguments
                    ]
                    return [*values, *(keyword.value for keyword in keywords)]
        return []
