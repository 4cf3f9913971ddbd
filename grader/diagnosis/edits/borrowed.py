"""Edits that take a statement or an expression from a right answer."""

import ast
import difflib
import re
from collections.abc import Container, Iterator, Sequence
from heapq import nlargest
from itertools import combinations

from grader.core.wording.findings import Change
from grader.diagnosis.edits.outline import Row, similarity, tokens_of
from grader.diagnosis.edits.renaming import Model
from grader.diagnosis.edits.scope import Scope
from grader.diagnosis.edits.snippet import Edit, blocks_of, copy_of, last_line, own_expressions

MAX_EDITS = 3
_PER_STATEMENT = 8
_PLACES_PER_INSERTION = 3
_LONGEST_INSERTION = 3  # lines
_LOOP = re.compile(r"^\s*(for|while) ", re.MULTILINE)
_BYPASS = 1.5
_MAX_DIFFERENCES = 8
_WORTH_BORROWING = ast.Call | ast.BinOp | ast.Subscript | ast.Compare | ast.ListComp | ast.IfExp


def borrowed_edits(
    scope: Scope, models: Sequence[Model], reached: Container[ast.stmt]
) -> Iterator[Edit]:
    statements: dict[str, None] = {}
    expressions: dict[str, float] = {}  # with what each adds to the cost
    for model in models:
        for node in _inlined_statements(scope, model):
            if not (blocks_of(node) or isinstance(node, ast.Return)) and _has_meaning(scope, node):
                statements[ast.unparse(node)] = None
            main = _main_expression(node)
            for part in own_expressions(node):
                if (part is main or isinstance(part, _WORTH_BORROWING)) and _has_meaning(
                    scope, part
                ):
                    text = ast.unparse(part)
                    text = (
                        text[1:-1] if isinstance(part, ast.Tuple) and len(part.elts) > 1 else text
                    )
                    expressions[text] = 0 if part is main else expressions.get(text, 0.7)
        yield from _insertions(scope, model)
    for row in scope.rows:
        if row.node in reached:
            yield from _replacements(scope, row, list(statements), expressions)


def _main_expression(node: ast.AST | None) -> ast.expr | None:
    found = (getattr(node, field, None) for field in ("value", "test", "iter"))
    return next(filter(None, found), None)


def _inlined_statements(scope: Scope, model: Model) -> Iterator[ast.stmt]:
    """Variables that the student lacks are replaced by what the right answer assigns to them."""
    known: dict[str, ast.expr] = {}
    for row in model.rows:
        if row.node is None:
            continue
        node = _Inliner(known).visit(copy_of(row.node))
        match node:
            case ast.Assign([ast.Name(name)], value) if not scope.is_defined(name):
                known[name] = value
        yield node


class _Inliner(ast.NodeTransformer):
    def __init__(self, known: dict[str, ast.expr]) -> None:
        self._known = known

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._known.get(node.id, node) if isinstance(node.ctx, ast.Load) else node


def _has_meaning(scope: Scope, code: ast.AST) -> bool:
    """Whether every name that it reads is the student's, or its own."""
    names = [node for node in ast.walk(code) if isinstance(node, ast.Name)]
    own = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return all(name.id in own or scope.is_defined(name.id) for name in names)


def _replacements(
    scope: Scope, row: Row, statements: list[str], expressions: dict[str, float]
) -> Iterator[Edit]:
    snippet, node = scope.snippet, row.node
    options: list[tuple[float, ast.AST, str]] = []
    if main := _main_expression(node):
        own = ast.unparse(main)
        for text, extra in expressions.items():
            options.append((4.5 * similarity(own, text) - extra, main, text))
    if node and not (blocks_of(node) or isinstance(node, ast.Return)):
        options += [(4.5 * similarity(row.text, text) - 0.3, node, text) for text in statements]
    likest = nlargest(_PER_STATEMENT, options, key=lambda option: option[0])
    for rank, (merit, old, text) in enumerate(likest):
        if text != ast.unparse(old):
            cost = min(5.5 - merit, 3 + rank / 4) + _BYPASS * _bypasses(scope, old, text)
            yield snippet.replace(old, text, Change.EXPRESSION, cost)


def _bypasses(scope: Scope, old: ast.AST, new: str) -> bool:
    """Whether some of the student's work would go unused, and with it perhaps the real fault."""
    dropped = {node.id for node in ast.walk(old) if isinstance(node, ast.Name)} - {*tokens_of(new)}
    own = {*scope.variables, *scope.around.names} - {*scope.around.imports}
    return any(scope.reads[name] == 1 for name in dropped & own)


def _insertions(scope: Scope, model: Model) -> Iterator[Edit]:
    """A statement that the student lacks, beside those which are like its neighbours."""
    own = [row.text for row in scope.rows]
    neighbours = []
    for gap in scope.gaps:
        count = sum(row.last < gap.start for row in scope.rows)
        neighbours.append((gap, "".join(own[:count][-1:]), "".join(own[count:][:1])))
    for index, row in enumerate(model.rows):
        node = row.node
        if node is None or row.text in own or row.text.startswith(("elif", "print")):
            continue
        is_short = last_line(node) - node.lineno < _LONGEST_INSERTION
        if not (is_short and not _is_second_loop(scope, row.text) and _has_meaning(scope, node)):
            continue
        above = model.rows[index - 1].text if index else ""
        below = next((r.text for r in model.rows if r.first > last_line(node)), "")
        merits = [
            (
                similarity(above, before)
                + similarity(below, after)
                + (gap.indent == row.indent) / 5,
                gap,
            )
            for gap, before, after in neighbours
            if gap.ends_a_block or not isinstance(node, ast.Return | ast.Break | ast.Continue)
        ]
        cost = (
            4.5 - 2 * model.closeness + 2 * max(similarity(row.text, text) for text in ["", *own])
        )
        cost += _doubt_about(scope, node)
        for merit, gap in nlargest(_PLACES_PER_INSERTION, merits, key=lambda pair: pair[0]):
            yield gap.insert(ast.unparse(node), cost - merit)


def _is_second_loop(scope: Scope, inserted: str) -> bool:
    """A right answer's loop, put before the student's, would do all the work and mend nothing."""
    return bool(_LOOP.search(inserted)) and any(_LOOP.match(row.text) for row in scope.rows)


def _doubt_about(scope: Scope, node: ast.stmt) -> float:
    """An assignment is of use only to a name that is read, and likely only if nothing sets it."""
    if not isinstance(node, ast.Assign) or isinstance(node.targets[0], ast.Attribute):
        return 0
    names = [part.id for part in ast.walk(node.targets[0]) if isinstance(part, ast.Name)]
    if not any(scope.reads[name] for name in names):
        return 5
    return 1.2 if all(map(scope.is_defined, names)) else -1


def approaches(scope: Scope, model: Model) -> Iterator[tuple[Edit, ...]]:
    """Ways to take over a few of a right answer's differences, and keep half of the function.

    They find mistakes of which none can be mended alone.
    """
    own_rows = scope.rows
    if not (own_rows and model.rows):
        return
    differences = [
        (edit, lost)
        for edit, lost in _differences(own_rows, model.rows)
        if _LOOP.search("".join(scope.snippet.lines[edit.start - 1 : edit.end]))
        or not _is_second_loop(scope, edit.text)
    ]
    if len(differences) > _MAX_DIFFERENCES:
        differences = sorted(differences, key=lambda pair: pair[0].cost)[:_MAX_DIFFERENCES]
    for count in range(1, MAX_EDITS + 1):
        for chosen in combinations(differences, count):
            if 2 * sum(lost for _, lost in chosen) <= len(own_rows) + 1:
                yield tuple(edit for edit, _ in chosen)


def _differences(own: list[Row], right: list[Row]) -> Iterator[tuple[Edit, int]]:
    """Each with the number of the student's rows that it replaces."""
    step = _step_of(own)
    theirs = [own[0].indent + step * (len(row.indent) // 4 - 1) + row.text for row in right]
    matcher = difflib.SequenceMatcher(None, [row.indent + row.text for row in own], theirs, False)
    for kind, start, end, right_start, right_end in matcher.get_opcodes():
        old, new = own[start:end], theirs[right_start:right_end]
        if kind == "equal":
            continue
        if len(old) == len(new):
            for row, text in zip(old, new, strict=True):
                cost = 2 - similarity(row.text, text)
                yield Edit(row.first, row.last, text + "\n", row.first, Change.REWRITE, cost), 1
            continue
        text = "".join(f"{line}\n" for line in new)
        cost = 0.5 + (len(old) + len(new)) / 2
        if old:
            change = Change.REWRITE if new else Change.EXTRA_STATEMENT
            yield Edit(old[0].first, old[-1].last, text, old[0].first, change, cost), len(old)
        else:
            above = own[start - 1].last if start else own[0].first - 1
            yield (
                Edit(
                    above + 1, above, text, max(above, own[0].first), Change.MISSING_STATEMENT, cost
                ),
                0,
            )


def _step_of(rows: list[Row]) -> str:
    """The student's unit of indentation."""
    deeper = (row.indent.removeprefix(rows[0].indent) for row in rows)
    return next(filter(None, deeper), "    ")
