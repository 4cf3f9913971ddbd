"""Edits that put one name in the place of another."""

import ast
import difflib
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

from grader.core.wording.findings import Change
from grader.diagnosis.edits.scope import Scope, parameters_of, variable_name
from grader.diagnosis.edits.snippet import PLAIN_SLIP, Edit, Function

# Functions and methods that are taken for one another.
_OPPOSITES = ["mean sum", "min max", "train eval"]
_FAMILIES = [
    "argmin argmax min max",
    "any all",
    "zeros ones randn rand empty",
    "zeros_like ones_like randn_like rand_like empty_like",
    "new_zeros new_ones",
    "zeros_ ones_ normal_ uniform_",
    "std var mean",
    "abs square sqrt exp log",
    "floor ceil round int",
    "view reshape",
    "squeeze unsqueeze flatten",
    "clone detach",
    "copy deepcopy",
    "tensor as_tensor from_numpy Tensor",
    "mul matmul mm dot",
    "cat stack",
    "arange randperm",
    "float double long int",
    "float32 float64 int64 int32",
    "append extend remove",
    "pop remove",
    "keys values items",
    "sorted reversed list",
    "isnan isfinite isinf",
    "relu sigmoid tanh",
    "ReLU Sigmoid Tanh",
    "softmax log_softmax",
    "L1Loss MSELoss",
    "l1_loss mse_loss",
    "SGD Adam",
    "no_grad enable_grad",
    "plot scatter",
    "data grad",
    "parameters state_dict",
]
_IN_PLACE = {"add", "sub", "mul", "div", "pow", "sqrt", "abs", "clamp", "detach", "addcdiv"}
_CALLED_FOR_YOU = ["__init__", "__len__", "__getitem__", "__iter__", "__call__", "forward", "step"]
_NUMERIC = {"tensor", "array", "int", "float"}


def name_edits(scope: Scope, node: ast.AST) -> Iterator[Edit]:
    if isinstance(node, Function):
        yield from _definition_edits(scope, node)
    if not isinstance(node, ast.Name | ast.Attribute):
        return
    name = variable_name(node)
    if name in scope.variables:
        yield from _other_variables(scope, node, name)
    elif name and name != "self" and not scope.is_defined(name):
        yield from _for_undefined(scope, node, name)
    word = node.id if isinstance(node, ast.Name) else node.attr
    if name not in scope.variables:
        end = scope.snippet.end_of(node)
        for other, change, cost in _other_words(scope, node, word):
            yield scope.snippet.splice(end - len(word.encode()), end, other, change, cost)


@lru_cache(4096)
def resemblance(one: str, other: str) -> float:
    """From 0 to 1."""
    return difflib.SequenceMatcher(None, one.lower(), other.lower()).ratio()


def close_names(name: str, names: Iterable[str]) -> list[str]:
    """What `name` may be a typing slip for, likeliest first."""
    others = sorted(other for other in names if abs(len(other) - len(name)) <= 3 and other != name)
    letters = sorted(name.lower())
    shuffled = [other for other in others if sorted(other.lower()) == letters]
    return list(dict.fromkeys(shuffled + difflib.get_close_matches(name, others, 3, 0.72)))


@cache
def library_attributes() -> frozenset[str]:
    """The names that can follow a dot in the commonest libraries."""
    import numpy  # here, since `grade validate` lists mutants in a process without them
    import torch

    holders: list[object] = [
        torch,
        torch.Tensor,
        torch.nn,
        torch.nn.functional,
        torch.nn.init,
        torch.optim,
    ]
    holders += [torch.nn.Module(), torch.nn.Linear, torch.optim.Optimizer, torch.utils.data]
    holders += [numpy, numpy.ndarray, numpy.random, list, dict, str, set]
    return frozenset(name for each in holders for name in dir(each) if not name.startswith("_"))


def attributes_like(word: str) -> list[str]:
    """What `word` may be a typing slip for, an underscore for a dot included."""
    known = library_attributes()
    head, _, tail = word.partition("_")
    dotted = [f"{head}.{tail}"] if {head, tail} <= known else []
    return dotted + close_names(word, known)


def special_method_for(name: str) -> str | None:
    """The method that Python calls, if `name` is that with other underscores."""
    meant = f"__{name.strip('_')}__"
    return meant if meant in _CALLED_FOR_YOU and name != meant and "_" in name else None


def _other_variables(scope: Scope, node: ast.Name | ast.Attribute, name: str) -> Iterator[Edit]:
    kind = scope.kind_of_variable(name)
    is_stored = isinstance(node.ctx, ast.Store)
    is_doubled = _is_doubled(scope, node)
    for other in scope.variables_at(node):
        other_kind = scope.kind_of_variable(other)
        differs = bool(kind and other_kind and kind != other_kind)
        if other == name or (differs and not {kind, other_kind} <= _NUMERIC | {"sequence"}):
            continue
        cost = 3.5 - 2 * resemblance(name, other) + 1.5 * differs + 1.5 * is_stored
        cost -= 1.8 * (other in scope.unused and not is_stored) + is_doubled
        yield scope.snippet.replace(node, other, Change.VARIABLE, max(cost, 0.8))
    if is_stored and "self" in ast.unparse(scope.root) and isinstance(node, ast.Name):
        yield scope.snippet.replace(node, f"self.{name}", Change.ASSIGNMENT, 3)


def _is_doubled(scope: Scope, node: ast.expr) -> bool:
    """As in `f(x, x)`, or `a > 0 and a > 0`."""
    parents = scope.snippet.parents
    whole = parents[node] if isinstance(parents[node], ast.Compare) else node
    siblings = [each for each in ast.iter_child_nodes(parents[whole]) if isinstance(each, ast.expr)]
    return list(map(scope.snippet.text_of, siblings)).count(scope.snippet.text_of(whole)) > 1


def _for_undefined(scope: Scope, node: ast.expr, name: str) -> Iterator[Edit]:
    snippet = scope.snippet
    for rank, other in enumerate(close_names(name, [*scope.variables, *scope.around.names])):
        yield snippet.replace(node, other, Change.SPELLING, 0.4 * rank)
    for other in scope.variables_at(node):
        is_same = other.removeprefix("self.") == name.removeprefix("self.")
        cost = 0 if is_same else 2.5 - resemblance(name, other) - (other in scope.unused)
        yield snippet.replace(node, other, Change.VARIABLE, cost)
    for dotted in (f"torch.{name}", f"torch.nn.{name}"):
        if spelling := scope.around.spelling_of(dotted):
            yield snippet.replace(node, spelling, Change.SPELLING, 2)


def _other_words(scope: Scope, node: ast.expr, word: str) -> Iterator[tuple[str, Change, float]]:
    for family in _OPPOSITES + _FAMILIES:
        for other in family.split() if word in family.split() else ():
            if other != word:
                yield other, Change.FUNCTION, PLAIN_SLIP if family in _OPPOSITES else 2
    if isinstance(node, ast.Name):
        return
    if word.rstrip("_") in _IN_PLACE:
        yield word[:-1] if word.endswith("_") else f"{word}_", Change.FUNCTION, 2
    if word == scope.around.missing_attribute and not variable_name(node):
        for rank, other in enumerate(attributes_like(word)):
            yield other, Change.SPELLING, 0.4 * rank


def _definition_edits(scope: Scope, node: Function) -> Iterator[Edit]:
    snippet = scope.snippet
    start = snippet.start_of(node)
    if isinstance(snippet.parents[node], ast.ClassDef) and isinstance(node, ast.FunctionDef):
        head = f"def {node.name}("
        end = start + len(head.encode())
        meant = [name for name in _CALLED_FOR_YOU if name.strip("_") == node.name.strip("_")]
        for other in [*meant, *close_names(node.name, _CALLED_FOR_YOU)[:1]]:
            if node.name not in _CALLED_FOR_YOU and snippet.between(start, end) == head:
                yield snippet.splice(start, end, f"def {other}(", Change.SPELLING, 0)
        if "self" not in parameters_of(node):
            text = "self, " if parameters_of(node) else "self"
            yield snippet.splice(end, end, text, Change.ARGUMENT, 1.5)
