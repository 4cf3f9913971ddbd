"""Rewrites a right answer's function in the student's own names."""

import ast
import difflib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from grader.diagnosis.edits.names import resemblance
from grader.diagnosis.edits.outline import Row, rows_of, similarity, tokens_of
from grader.diagnosis.edits.scope import (
    Scope,
    Surroundings,
    imports_of,
    parameters_of,
    variable_name,
    variables_of,
)
from grader.diagnosis.edits.snippet import Function, Snippet, copy_of

_FEWEST_VOTES = 0.4


@dataclass(frozen=True)
class Model:
    """What a right answer has in the place of one of the student's functions."""

    snippet: Snippet
    rows: list[Row]
    variables: frozenset[str]
    closeness: float  # to the student's function, from 0 to 1


def models_for(scope: Scope, right_answers: Sequence[Snippet], subject: str) -> Iterator[Model]:
    """A helper that no right answer has is compared with `subject`, the name under test."""
    if not isinstance(scope.root, Function):
        return
    wanted = _path_of(scope.snippet, scope.root)
    for answer in right_answers:
        functions = {
            _path_of(answer, node): node
            for node in answer.statements
            if isinstance(node, Function) and answer.function_of(node) is node
        }
        function = functions.get(wanted) or functions.get((subject,))
        if function is None:
            continue
        names = _match_variables(scope, answer, function, same_role=wanted in functions)
        renamer = _Renamer(names, imports_of(answer.tree), scope.around)
        snippet = Snippet(ast.unparse(renamer.visit(copy_of(function))))
        rows = rows_of(snippet, snippet.tree.body[0])
        texts = ("\n".join(row.text for row in each) for each in (rows, scope.rows))
        yield Model(snippet, rows, frozenset(names.values()), similarity(*texts))


def _path_of(snippet: Snippet, function: Function) -> tuple[str, ...]:
    classes = [node.name for node in snippet.ancestors(function) if isinstance(node, ast.ClassDef)]
    return (*classes, function.name)


def _match_variables(
    scope: Scope, answer: Snippet, function: Function, same_role: bool
) -> dict[str, str]:
    """The student's name for each of the right answer's variables, or one that is free."""
    assert isinstance(scope.root, Function)
    theirs = variables_of(answer, function)
    votes = _votes(scope, rows_of(answer, function), set(theirs))
    names: dict[str, str] = {}
    if same_role:
        right, own = parameters_of(function), parameters_of(scope.root)
        names = dict(zip(right, right if set(right) == set(own) else own, strict=False))
    for their, own_name in sorted(votes, key=lambda pair: -votes[pair]):
        is_free = their not in names and own_name not in names.values()
        is_alike = their.startswith("self.") == own_name.startswith("self.")
        if is_free and is_alike and votes[their, own_name] > _FEWEST_VOTES:
            names[their] = own_name
    for their in theirs.keys() - names.keys():
        names[their] = f"{their}_2" if their in names.values() else their
    return names


def _votes(scope: Scope, rows: list[Row], theirs: set[str]) -> dict[tuple[str, str], float]:
    """Two variables are alike if they stand at the same places of statements that are alike."""
    votes: dict[tuple[str, str], float] = defaultdict(float)
    for their in sorted(theirs):
        for own in scope.variables:
            votes[their, own] = 0.6 * resemblance(their, own) ** 3
    matcher: difflib.SequenceMatcher[str] = difflib.SequenceMatcher(autojunk=False)
    for own_row in scope.rows:
        own_tokens = tokens_of(own_row.text)
        matcher.set_seq2(["" if token in scope.variables else token for token in own_tokens])
        for row in rows:
            tokens = tokens_of(row.text)
            matcher.set_seq1(["" if token in theirs else token for token in tokens])
            if matcher.quick_ratio() < 0.55:
                continue
            weight = matcher.ratio() ** 4
            for start, own_start, size in matcher.get_matching_blocks():
                for pair in zip(tokens[start : start + size], own_tokens[own_start:], strict=False):
                    if pair in votes:
                        votes[pair] += weight
    return votes


class _Renamer(ast.NodeTransformer):
    def __init__(self, names: dict[str, str], imports: dict[str, str], around: Surroundings):
        self._names = names
        self._imports = imports
        self._around = around

    def visit(self, node: ast.AST) -> ast.AST:
        name = variable_name(node)
        if name in self._names:
            return ast.Name(self._names[name])
        if isinstance(node, ast.Name | ast.Attribute):
            alias, dot, rest = ast.unparse(node).partition(".")
            if alias in self._imports and rest.replace(".", "a").isidentifier() == bool(dot):
                return ast.Name(self._spelling_of(self._imports[alias] + dot + rest))
        if isinstance(node, ast.arg):
            return ast.arg(self._names.get(node.arg, node.arg))
        if isinstance(node, Function):
            node.name, node.returns = self._names.get(node.name, node.name), None
        return self.generic_visit(node)

    def _spelling_of(self, dotted: str) -> str:
        """A part of a library that the student does not use means another way to the answer."""
        packages = set(dotted.split(".")[1:-1]) - {"nn", "init", "functional"}
        is_in_use = packages <= self._around.words
        return (is_in_use and self._around.spelling_of(dotted)) or "not_imported"
