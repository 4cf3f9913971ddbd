"""Lists the edits that are worth trying on a failure, likeliest first."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from grader.core.wording.findings import Change
from grader.diagnosis.edits.borrowed import approaches, borrowed_edits
from grader.diagnosis.edits.generic import generic_edits, scopes_of
from grader.diagnosis.edits.names import name_edits
from grader.diagnosis.edits.outline import Phrases, phrases_of
from grader.diagnosis.edits.renaming import Model, models_for
from grader.diagnosis.edits.scope import Scope, Surroundings
from grader.diagnosis.edits.snippet import PLAIN_SLIP, Edit, Snippet
from grader.diagnosis.edits.undoing import Undoing, undoing_edits
from grader.diagnosis.repair.draft import Part

_NEVER_REACHED = 5.2  # by any search within its budget
# These make good mutants, but students seldom need them.
_RARER_THAN_PLAIN = {Change.EXTRA_STATEMENT: 0.9, Change.EXTRA_OPERATION: 0.9, Change.CONSTANT: 0.7}
_AS_IN_A_RIGHT_ANSWER = 1.5  # added to the cost of changing such a line


@dataclass(frozen=True)
class Candidate:
    part: Part
    edits: tuple[Edit, ...]
    cost: float
    is_generic: bool  # it takes no text from a right answer


@dataclass(frozen=True)
class Knowledge:
    """What the solutions add to the generic edits. A student's copy has none of it."""

    right_answers: Sequence[Snippet] = ()
    undoings: Sequence[Undoing] = ()


@dataclass(frozen=True)
class Scene:
    """One part of the program, as a failing check met it."""

    part: Part
    snippet: Snippet
    around: Surroundings
    reached: set[int]
    suspicion: dict[int, float]  # by line: what is taken off the cost of its edits
    handicap: float  # added to all, if the part also serves a name that has passed its checks


def candidates_in(scene: Scene, knowledge: Knowledge, subject: str) -> Iterator[Candidate]:
    for scope in scopes_of(scene.snippet, scene.around):
        rows = [r for r in scope.rows if not scene.reached.isdisjoint(range(r.first, r.last + 1))]
        reached = {row.node for row in rows if row.node}
        if isinstance(scope.root, ast.Assign):
            reached = {scope.root}
        if not reached:  # which may be because its name is misspelt
            for edit in name_edits(scope, scope.root):
                yield Candidate(scene.part, (edit,), edit.cost + scene.handicap, True)
            continue
        models = list(models_for(scope, knowledge.right_answers, subject))
        edits = dict.fromkeys(generic_edits(scope, reached), True)
        for edit in (
            *undoing_edits(scope, knowledge.undoings),
            *borrowed_edits(scope, models, reached),
        ):
            edits.setdefault(edit, False)
        yield from _ranked(scene, scope, edits, models)
        for model in models:
            for several in approaches(scope, model):
                cost = 4 - 2 * model.closeness + sum(edit.cost for edit in several) / 2
                yield Candidate(scene.part, several, cost + scene.handicap, False)


def _ranked(
    scene: Scene, scope: Scope, edits: dict[Edit, bool], models: list[Model]
) -> Iterator[Candidate]:
    """`edits` says of each whether it is generic."""
    likeness = _Likeness(scope, models)
    right_rows = {row.text for model in models for row in model.rows}
    as_in_right = {row.first for row in scope.rows if row.text in right_rows}
    needed = {row.first for row in scope.rows if _first_sets_a_variable(scope, row.node)}
    best: dict[object, Candidate] = {}
    for edit, is_generic in edits.items():
        old = "".join(scene.snippet.lines[edit.start - 1 : edit.end])
        is_deletion = edit.change is Change.EXTRA_STATEMENT
        is_needed = edit.line in needed or isinstance(scope.root, ast.Assign)
        if edit.text == old or (is_deletion and is_needed):
            continue
        cost = edit.cost + scene.handicap
        if edit.cost == PLAIN_SLIP:
            cost += _RARER_THAN_PLAIN.get(edit.change, 0)
        if not edit.is_insertion:
            cost -= scene.suspicion.get(edit.line, 0)
        if edit.line in as_in_right and (edit.swap or is_deletion):
            cost += _AS_IN_A_RIGHT_ANSWER
        if cost > _NEVER_REACHED:
            continue
        if edit.swap:
            cost -= likeness.approach(old, edit.text) * (0.4 if is_generic else 0.15)
        # Of edits that differ in layout only, the first is kept: a generic one knows its kind.
        indent = len(edit.text) - len(edit.text.lstrip())
        key = (edit.start, edit.end, indent, edit.text.replace(" ", "") if edit.swap else edit.text)
        first = best.setdefault(key, Candidate(scene.part, (edit,), cost, is_generic))
        if cost < first.cost:
            best[key] = Candidate(scene.part, first.edits, cost, first.is_generic)
    return iter(best.values())


def _first_sets_a_variable(scope: Scope, node: ast.stmt | None) -> bool:
    if not isinstance(node, ast.Assign):
        return False
    names = [part.id for part in ast.walk(node.targets[0]) if isinstance(part, ast.Name)]
    return any(scope.variables.get(name) == node.lineno and scope.reads[name] for name in names)


def _approach(old: Phrases, new: Phrases, right: Phrases) -> float:
    """How much more a line reads like `right`, from -3 to 4. To drop things gains nothing."""
    lost, gained = old - new, new - old
    better = len(gained & right) + min(len(lost - right), len(gained & right))
    worse = len(lost & right) + len(gained - right)
    return max(-3, min((better - worse) / 2, 4))


class _Likeness:
    """Compares lines with the right answers, and their forms with the student's own too."""

    def __init__(self, scope: Scope, models: list[Model]) -> None:
        self._variables = frozenset(scope.variables).union(*(m.variables for m in models))
        texts = [model.snippet.text for model in models]
        self._right = frozenset().union(*map(phrases_of, texts))
        self._right_forms = frozenset().union(*map(self._forms, texts))
        self._own_forms = Counter(form for row in scope.rows for form in self._forms(row.text))
        self._usual: dict[str, Phrases] = {}

    def approach(self, old: str, new: str) -> float:
        old_forms = self._forms(old)
        if old not in self._usual:
            elsewhere = {f for f, count in self._own_forms.items() if count > (f in old_forms)}
            self._usual[old] = self._right_forms | elsewhere
        in_form = _approach(old_forms, self._forms(new), self._usual[old])
        if not self._right:
            return max(in_form, 0) / 2
        return (in_form + _approach(phrases_of(old), phrases_of(new), self._right)) / 2

    def _forms(self, text: str) -> Phrases:
        return phrases_of(text, 3, self._variables)
