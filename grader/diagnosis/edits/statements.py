"""Edits that delete, move, insert or recast a whole statement."""

import ast
from collections.abc import Iterator

from grader.core.wording.findings import Change
from grader.diagnosis.edits.gaps import has_its_lines
from grader.diagnosis.edits.scope import Scope, variable_name
from grader.diagnosis.edits.snippet import (
    Edit,
    Function,
    Loop,
    Snippet,
    blocks_of,
    last_line,
    own_expressions,
)

_FARTHEST_MOVE = 9  # lines
_STEP = "    "
_SYMBOLS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_DROPPABLE = ast.Expr | ast.Assign | ast.AugAssign | ast.Break | ast.Continue | ast.Raise


def statement_edits(scope: Scope, node: ast.stmt) -> Iterator[Edit]:
    yield from _recast(scope, node)
    if has_its_lines(scope.snippet, node) and not isinstance(node, Function | ast.ClassDef):
        yield from _deleted(scope, node)
        yield from _moved(scope, node)
        yield from _in_other_gradient_mode(scope, node)


def _block_of(snippet: Snippet, node: ast.stmt) -> list[ast.stmt]:
    return next((b for b in blocks_of(snippet.parents[node]) if node in b), [node])


def _shifted(snippet: Snippet, first: ast.stmt, last: ast.stmt, indent: str) -> str:
    """The lines of these statements, with `indent` in the place of their own."""
    old = snippet.indent_of(first)
    lines = snippet.lines[first.lineno - 1 : last_line(last)]
    return "".join(indent + line.removeprefix(old) if line.strip() else line for line in lines)


def _deleted(scope: Scope, node: ast.stmt) -> Iterator[Edit]:
    snippet = scope.snippet

    def edit(text: str, change: Change, cost: float) -> Edit:
        return Edit(node.lineno, last_line(node), text, node.lineno, change, cost)

    indent = snippet.indent_of(node)
    rest = f"{indent}pass\n" if len(_block_of(snippet, node)) == 1 else ""
    if not isinstance(node, Loop):
        yield edit(rest, Change.EXTRA_STATEMENT, 1 if isinstance(node, _DROPPABLE) else 3)
    if isinstance(node, ast.With):
        yield edit(_shifted(snippet, node.body[0], node.body[-1], indent), Change.GRADIENT_MODE, 1)
    if isinstance(node, ast.If):
        for block in blocks_of(node):
            yield edit(_shifted(snippet, block[0], block[-1], indent), Change.COMPARISON, 3.5)


def _moved(scope: Scope, node: ast.stmt) -> Iterator[Edit]:
    snippet = scope.snippet
    first, last = node.lineno, last_line(node)
    leaves = _taken_out(snippet, node)
    if leaves is None:
        return
    for gap in scope.gaps:
        is_inside = first <= gap.neighbour.lineno <= last
        if is_inside or abs(gap.start - first) > _FARTHEST_MOVE:
            continue
        text = _shifted(snippet, node, node, gap.indent)
        if gap.start <= first:
            passed = snippet.lines[gap.start - 1 : leaves - 1]
            start, end, text = min(gap.start, leaves), last, text + "".join(passed)
        else:
            passed = snippet.lines[last : gap.start - 1]
            start, end, text = leaves, gap.start - 1, "".join(passed) + text
        if "".join(passed).strip():
            yield Edit(start, end, text, first, Change.PLACE, 2.6 + len(passed) / 4)
        elif gap.indent != snippet.indent_of(node):
            yield Edit(start, end, text, first, Change.INDENTATION, 2)
    yield from _reindented_with_followers(snippet, node)


def _taken_out(snippet: Snippet, node: ast.stmt) -> int | None:
    """The first line that goes when `node` is moved: a lone statement takes its `else:` along."""
    if len(_block_of(snippet, node)) > 1:
        return node.lineno
    return node.lineno - 1 if snippet.lines[node.lineno - 2].strip() == "else:" else None


def _reindented_with_followers(snippet: Snippet, node: ast.stmt) -> Iterator[Edit]:
    """Several statements in a row that belong outside their block, or inside the one above."""
    block = _block_of(snippet, node)
    index = block.index(node)
    parent = snippet.parents[node]
    options = []
    if index and isinstance(parent, Loop | ast.If | ast.With):
        options.append((block[-1], snippet.indent_of(parent)))
    if index and isinstance(above := block[index - 1], Loop | ast.If | ast.With):
        inner = snippet.indent_of(blocks_of(above)[-1][0])
        options += [(last, inner) for last in block[index + 1 : index + 5]]
    for last, indent in options:
        text = _shifted(snippet, node, last, indent)
        yield Edit(node.lineno, last_line(last), text, node.lineno, Change.INDENTATION, 2.8)


def _in_other_gradient_mode(scope: Scope, node: ast.stmt) -> Iterator[Edit]:
    snippet = scope.snippet
    no_grad = scope.around.spelling_of("torch.no_grad")
    if not no_grad or node is scope.root:
        return
    indent = snippet.indent_of(node)
    block = _block_of(snippet, node)
    for count, last in enumerate(block[block.index(node) :][:4]):
        text = f"{indent}with {no_grad}():\n" + _shifted(snippet, node, last, indent + _STEP)
        cost = 3 + count / 3
        yield Edit(node.lineno, last_line(last), text, node.lineno, Change.GRADIENT_MODE, cost)


def _recast(scope: Scope, node: ast.stmt) -> Iterator[Edit]:
    snippet = scope.snippet
    text = snippet.text_of
    forms: list[tuple[str, float]] = []
    change = Change.ASSIGNMENT
    match node:
        case ast.Assign([target], value):
            is_set = scope.variables.get(text(target), 0) < node.lineno
            if is_set and not isinstance(target, ast.Tuple):
                forms = [(f"{text(target)} {symbol}= {text(value)}", 2.2) for symbol in "+-"]
            if is_set and isinstance(value, ast.BinOp) and type(value.op) in _SYMBOLS:
                symbol = _SYMBOLS[type(value.op)]
                forms.append((f"{text(target)} {symbol}= {text(value.right)}", 2))
            if is_set and isinstance(value, ast.Call):
                forms.append((text(value), 2.5))
        case ast.AugAssign(target, op, value):
            forms = [(f"{text(target)} = {text(value)}", 2)]
            if symbol := _SYMBOLS.get(type(op), ""):
                whole = f"{text(target)} {symbol} {snippet.operand(value)}"
                forms.append((f"{text(target)} = {whole}", 2.5))
                forms.append((f"{text(target)}.data {symbol}= {text(value)}", 3.5))
            forms.append((f"{text(target)}.append({text(value)})", 3))
        case ast.Expr(ast.Compare(left, [ast.Eq()], [right])):
            forms = [(f"{text(left)} = {text(right)}", 0)]
        case ast.Expr(ast.Yield(ast.expr() as value)):
            forms, change = [(f"return {text(value)}", 3)], Change.FLOW
        case ast.Expr(value):
            names = filter(None, map(variable_name, own_expressions(node)))
            forms = [(f"{name} = {text(value)}", 2.5) for name in names if name in scope.variables]
            forms = [*forms[:1], (f"return {text(value)}", 2.5)]
        case ast.Return(ast.expr() as value):
            forms, change = [(f"yield {text(value)}", 2.5), ("break", 3.5)], Change.FLOW
        case ast.Break() | ast.Continue() | ast.Pass():
            forms, change = [("continue", 2), ("break", 2)], Change.FLOW
    for form, cost in forms:
        yield snippet.replace(node, form, change, cost)
    if isinstance(node, ast.If) and snippet.text_of(node).startswith("if"):
        start = snippet.start_of(node)
        yield snippet.splice(start, start + 2, "elif", Change.COMPARISON, 3.5)
        yield snippet.splice(start, start + 2, "while", Change.FLOW, 4)
