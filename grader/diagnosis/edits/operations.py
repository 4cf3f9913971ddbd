"""Edits that add or drop an operation, or change the arguments of a call."""

import ast
from collections.abc import Iterator, Sequence
from itertools import combinations

from grader.core.wording.findings import Change
from grader.diagnosis.edits.scope import Scope, span_of, variable_name
from grader.diagnosis.edits.snippet import Edit, Function, Snippet

# What may be missing around a value of each kind, and the cost of trying it.
_ON_NUMBERS = {"abs({})": 3, "-{}": 3.5, "{} ** 2": 3.5, "{} / 2": 3.5, "2 * {}": 3.5}
_BY_TRAIT: dict[str, dict[str, float]] = {
    "single": {"{}.item()": 2.8},
    "several": {"{}.mean()": 3, "{}.sum()": 3.2, "len({})": 4.5},
    "flat": {"{}.reshape(-1, 1)": 3},
    "column": {"{}.squeeze(-1)": 3, "{}.T": 4},
    "table": {"{}.T": 3.2, "{}.flatten()": 4},
    "tracked": {"{}.detach()": 3, "{}.detach().requires_grad_()": 4.2},
    "untracked": {"{}.requires_grad_()": 4},
    "leaf": {"{}.grad": 2.5, "{}.data": 4},
}
_MISSING: dict[str, dict[str, float]] = {
    "tensor": _ON_NUMBERS | {"{}.clone()": 3.2, "{}.sqrt()": 3.7, "1 - {}": 3.7, "{}.cpu()": 4.2},
    "array": _ON_NUMBERS | {"{}.copy()": 3.2, "{} ** 0.5": 3.7, "1 - {}": 3.7},
    "float": _ON_NUMBERS | {"int({})": 3, "1 - {}": 3.2, "{} ** 0.5": 4},
    "int": {"{} + 1": 2.5, "{} - 1": 2.5, "range({})": 4, "-{}": 4, "2 * {}": 4.5},
    "sequence": {
        "len({})": 3.2,
        "range(len({}))": 4,
        "list({})": 3.5,
        "tuple({})": 3.5,
        "{}[::-1]": 3.2,
        "{}[-1]": 3.7,
        "{}[0]": 4,
        "{}[1]": 4,
        "sorted({})": 4.5,
    },
    "model": {"{}.parameters()": 3.5},
    "other": {"list({})": 4, "tuple({})": 4.5},
}
_FROM_LIBRARIES = {"tensor": "torch.nn.Parameter", "model": "copy.deepcopy"}
_REDUCTIONS = {"mean", "sum", "std", "var", "min", "max", "argmax", "softmax", "squeeze", "cat"}
_FACTORIES = {"zeros", "ones", "tensor", "randn", "rand", "empty", "full", "normal", "arange"}


def operation_edits(scope: Scope, node: ast.AST) -> Iterator[Edit]:
    snippet = scope.snippet
    if isinstance(node, Function):
        yield from _reordered_parameters(scope, node)
    if not isinstance(node, ast.expr) or scope.is_library(node):
        return
    if isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
        yield from _added(scope, node)
    if isinstance(node, ast.BinOp | ast.Call | ast.Subscript) and (kind := scope.kind_of(node)):
        for name in scope.variables_at(node, kind):
            yield snippet.replace(node, name, Change.VARIABLE, 2.2 if name in scope.unused else 4.5)
    is_callee = getattr(snippet.parents[node], "func", None) is node
    match node:
        case ast.Call():
            yield from _dropped_call(scope, node)
            yield from _other_arguments(scope, node)
        case ast.Tuple(parts) | ast.List(parts):
            yield from _swapped(snippet, parts, 2.5)
        case ast.Attribute(value) | ast.Subscript(value) if not is_callee:
            yield snippet.replace(node, snippet.text_of(value), Change.EXTRA_OPERATION, 2.5)
        case ast.IfExp(_, body, orelse):
            yield from _swapped(snippet, [body, orelse], 2.5)
        case ast.Slice(lower, upper, None) if not (lower and upper) and (bound := lower or upper):
            text = snippet.text_of(bound)
            yield snippet.replace(node, f":{text}" if lower else f"{text}:", Change.SLICE, 2)
    if isinstance(node, ast.Subscript):
        yield from _other_indexes(scope, node)


def _reordered_parameters(scope: Scope, node: Function) -> Iterator[Edit]:
    snippet = scope.snippet
    own = {argument.arg: argument for argument in node.args.args if argument.arg != "self"}
    yield from _swapped(snippet, list(own.values()), 3.5)
    holder = snippet.parents[node]
    name = getattr(holder, "name", "") if node.name == "__init__" else node.name
    wanted = [each for each in scope.around.signatures.get(name, ()) if each in own]
    moved = [pair for pair in zip(own, wanted, strict=False) if pair[0] != pair[1]]
    if moved and len(wanted) == len(own):
        first, last = list(own).index(moved[0][0]), list(own).index(moved[-1][0])
        text = ", ".join(snippet.text_of(own[each]) for each in wanted[first : last + 1])
        start, end = snippet.start_of(own[moved[0][0]]), snippet.end_of(own[moved[-1][0]])
        yield snippet.splice(start, end, text, Change.ORDER, 0)


def _added(scope: Scope, node: ast.expr) -> Iterator[Edit]:
    snippet = scope.snippet
    parent = snippet.parents[node]
    kind = scope.kind_of(node)
    is_callee = getattr(parent, "func", None) is node
    is_discarded = isinstance(parent, ast.Expr) and kind != "code"
    if not kind or is_callee or is_discarded or isinstance(node, ast.Constant):
        return
    # What is missing is more often missing from a whole value than from a part of one.
    extra = 0 if isinstance(parent, ast.stmt) or isinstance(node, ast.BinOp) else 0.5
    for pattern, cost in _templates(scope, node, kind):
        text = snippet.text_of(node)
        if "({})" not in pattern:
            following = pattern.split()[1] if pattern.startswith("{} ") else ""
            text = snippet.operand(node, before=following)
        change = Change.OFF_BY_ONE if pattern[-3:] in ("+ 1", "- 1") else Change.MISSING_OPERATION
        yield snippet.replace(node, pattern.replace("{}", text), change, cost + extra)


def _templates(scope: Scope, node: ast.expr, kind: str) -> Iterator[tuple[str, float]]:
    parent = scope.snippet.parents[node]
    yield from _MISSING.get(kind, {}).items()
    for trait in scope.around.traits.get(span_of(node), ()):
        yield from _BY_TRAIT[trait].items()
    if kind == "code" and not isinstance(node, ast.Call):
        yield "{}()", 1.2
    is_attribute = isinstance(parent, ast.Assign) and isinstance(parent.targets[0], ast.Attribute)
    if function := scope.around.spelling_of(_FROM_LIBRARIES.get(kind, "")):
        yield f"{function}({{}})", 2 if is_attribute or kind == "model" else 6
    if kind not in ("tensor", "array", "float", "int"):
        return
    for name in scope.variables_at(node, "code", None):
        if name in scope.unused and name not in scope.parameters:
            yield f"{name}({{}})", 1.5
    is_whole = isinstance(parent, ast.stmt)
    for name in scope.variables_at(node, "int", "float", None):
        if name in scope.unused:
            yield from ((f"{{}} {symbol} {name}", 2.5) for symbol in "+*/-")
        elif is_whole:
            yield from ((f"{{}} {symbol} {name}", 4) for symbol in "*/")
    for name in scope.variables_at(node, "tensor", "array", "sequence") if is_whole else ():
        yield from ((f"{{}} {symbol} len({name})", 4.2) for symbol in "*/")
    if kind == "tensor" and isinstance(parent, ast.BinOp):
        other = parent.left if parent.right is node else parent.right
        if scope.kind_of(other) == "tensor" and (name := variable_name(other) or ""):
            yield f"{{}}.reshape({name}.shape)", 2.5
    if kind == "tensor" and isinstance(node, ast.Call) and scope.is_library(node.func):
        yield from ((f"{{}}.to({name})", 4) for name in scope.parameters[:1])


def _dropped_call(scope: Scope, node: ast.Call) -> Iterator[Edit]:
    snippet = scope.snippet
    if isinstance(node.func, ast.Attribute) and not scope.is_library(node.func):
        cost = 2 if node.args or node.keywords else 1
        yield snippet.replace(node, snippet.text_of(node.func.value), Change.EXTRA_OPERATION, cost)
    elif node.args:
        yield snippet.replace(node, snippet.text_of(node.args[0]), Change.EXTRA_OPERATION, 2)


def _other_arguments(scope: Scope, node: ast.Call) -> Iterator[Edit]:
    snippet = scope.snippet
    given: list[ast.expr | ast.keyword] = [*node.args, *node.keywords]
    texts = [snippet.text_of(argument) for argument in given]
    callee = snippet.text_of(node.func)

    def called_with(arguments: list[str], cost: float) -> Edit:
        return snippet.replace(node, f"{callee}({', '.join(arguments)})", Change.ARGUMENT, cost)

    yield from _swapped(snippet, node.args, 2)
    for index, argument in enumerate(given):
        is_named = isinstance(argument, ast.keyword)
        yield called_with(texts[:index] + texts[index + 1 :], 2 if is_named else 3)
    for addition, cost in _missing_arguments(scope, node, callee.rpartition(".")[2]):
        if addition.partition("=")[0] not in {keyword.arg for keyword in node.keywords}:
            yield called_with([*texts, addition], cost)
    if node.args and callee.rpartition(".")[2].istitle() | callee.endswith("Loss"):
        yield snippet.replace(node.func, f"{callee}()", Change.BRACKETS, 3)
    if len(node.args) == len(given) == 4:  # two pairs, each in the wrong order or place
        for order in ((1, 0, 3, 2), (2, 3, 0, 1)):
            yield called_with([texts[index] for index in order], 3.5)


def _missing_arguments(scope: Scope, node: ast.Call, name: str) -> Iterator[tuple[str, float]]:
    for unused in scope.unused:
        if unused in scope.parameters:
            yield f"{unused}={unused}", 1.8
        if scope.kind_of_variable(unused) == "generator":
            yield f"generator={unused}", 1.2
        yield unused, 2.5
    if name in ("sort", "sorted"):
        yield "reverse=True", 2
    if not scope.around.uses_tensors:
        return
    if name in _REDUCTIONS:
        yield from (("0", 2.2), ("1", 2.5), ("-1", 2.7), ("keepdim=True", 3))
    if name.lower().endswith("loss"):
        yield from ((f'reduction="{how}"', 2.5) for how in ("sum", "none"))
    if name.removeprefix("new_") in _FACTORIES:
        yield "requires_grad=True", 2.2
        yield "dtype=torch.int64", 3.5
        for like in scope.variables_at(node, "tensor", None)[:2]:
            yield f"dtype={like}.dtype", 2.5
            yield f"device={like}.device", 3
            yield f"dtype={like}.dtype, device={like}.device", 3.2


def _swapped(snippet: Snippet, parts: Sequence[ast.AST], cost: float) -> Iterator[Edit]:
    for one, other in combinations(parts[:7], 2):
        start, end = snippet.start_of(one), snippet.end_of(other)
        middle = snippet.between(snippet.end_of(one), snippet.start_of(other))
        text = snippet.text_of(other) + middle + snippet.text_of(one)
        yield snippet.splice(start, end, text, Change.ORDER, cost)


def _other_indexes(scope: Scope, node: ast.Subscript) -> Iterator[Edit]:
    snippet = scope.snippet
    for other in ast.walk(scope.root):
        if (
            isinstance(other, ast.Subscript)
            and other.lineno == node.lineno
            and not isinstance(other.slice, ast.Constant)
        ):
            yield snippet.replace(node.slice, snippet.text_of(other.slice), Change.SLICE, 2.6)
    indexes = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    for index in indexes:
        text = snippet.text_of(index)
        for new in (f"{text}:", f":{text}") if not isinstance(index, ast.Slice) else ():
            yield snippet.replace(index, new, Change.SLICE, 3.5)
    if len(indexes) == 1:
        yield snippet.replace(node.slice, f":, {snippet.text_of(node.slice)}", Change.SLICE, 4)
