"""Edits that insert a statement which is often forgotten."""

import ast
from collections.abc import Iterator

from grader.diagnosis.edits.gaps import Gap
from grader.diagnosis.edits.scope import Scope, span_of, variable_name
from grader.diagnosis.edits.snippet import Edit, Function, Loop


def insertion_edits(scope: Scope) -> Iterator[Edit]:
    if not isinstance(scope.root, Function):
        return
    if scope.around.uses_tensors:
        yield from _of_training(scope)
    for gap in scope.gaps:
        yield from (gap.insert(text, cost) for text, cost in _of_flow(scope, gap))


def _of_training(scope: Scope) -> Iterator[Edit]:
    attributes = [node for node in ast.walk(scope.root) if isinstance(node, ast.Attribute)]
    written = {node.attr for node in attributes}
    with_gradients = dict.fromkeys(ast.unparse(n.value) for n in attributes if n.attr == "grad")
    clearings = [f"{name}.grad = None" for name in with_gradients]
    if len(clearings) > 1:
        clearings.append("\n".join(clearings))
    has_loop = any(gap.loops for gap in scope.gaps)
    for gap in scope.gaps:
        for name, method, cost in _calls_for(scope, gap):
            yield gap.insert(f"{name}.{method}()", cost + 2.8 * (method in written))
        if gap.loops or not has_loop:
            yield from (gap.insert(clearing, 2.5) for clearing in clearings)
        if not gap.after and isinstance(scope.snippet.parents[gap.neighbour], Loop):
            for name in with_gradients:
                yield gap.insert(f"if {name}.grad is None:\n    continue", 2.5)


def _calls_for(scope: Scope, gap: Gap) -> Iterator[tuple[str, str, float]]:
    """Objects and their methods, with a cost that is low where such a call usually stands."""
    neighbour = gap.neighbour
    beside_backward = isinstance(neighbour, ast.Expr) and ".backward(" in ast.unparse(neighbour)
    for name in scope.variables_at(neighbour, "optimizer"):
        yield name, "zero_grad", 0 if beside_backward and not gap.after else 2.4
        yield name, "step", 0 if beside_backward and gap.after else 2.4
    for name in scope.variables_at(neighbour, "model"):
        yield from ((name, mode, 1.9) for mode in ("train", "eval"))
    if gap.after and isinstance(neighbour, ast.Assign):
        traits = scope.around.traits.get(span_of(neighbour.value), ())
        if "single" in traits and "tracked" in traits:
            yield ast.unparse(neighbour.targets[0]), "backward", 0 if gap.loops else 2


def _of_flow(scope: Scope, gap: Gap) -> Iterator[tuple[str, float]]:
    snippet, neighbour = scope.snippet, gap.neighbour
    holder = snippet.parents[neighbour]
    is_last = gap.ends_a_block
    loops = gap.loops
    if isinstance(holder, Function) and holder.name == "__init__" and not gap.after:
        yield "super().__init__()", 1.5
    if is_last and loops and isinstance(holder, ast.If):
        yield "break", 2.5
    if is_last and loops and isinstance(loops[0], ast.While):
        for name in filter(None, map(variable_name, ast.walk(loops[0].test))):
            if scope.kind_of_variable(name) == "int":
                is_stuck = holder is loops[0] and not _is_changed_in(loops[0], name)
                yield from ((f"{name} {symbol}= 1", 0.8 if is_stuck else 2) for symbol in "+-")
    if is_last and isinstance(holder, Function):
        for name in scope.variables:
            yield f"return {name}", 2 if name in scope.unused else 2.8
        for name in scope.variables_at(neighbour, "sequence"):
            yield f"return len({name})", 3
    if isinstance(holder, Function) and not gap.after:
        for name in scope.parameters:
            if scope.kind_of_variable(name) == "sequence":
                yield from ((f"if not {name}:\n    return {empty}", 3.2) for empty in ("0", "[]"))


def _is_changed_in(loop: ast.AST, name: str) -> bool:
    stored = (node for node in ast.walk(loop) if isinstance(getattr(node, "ctx", None), ast.Store))
    return name in map(variable_name, stored)
