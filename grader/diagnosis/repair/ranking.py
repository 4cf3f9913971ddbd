"""Lists the edits that are worth trying on a failure, likeliest first."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from grader.core.wording.findings import Change
from grader.diagnosis.edits.borrowed import approaches, borrowed_edits
from grader.diagnosis.edits.generic import generic_edits, scopes_of
from grader.diagnosis.edits.names import name_edits
from grader.diagnosis.edits.outline import Phrases, Row, phrases_of
from grader.diagnosis.edits.renaming import Model, models_for
from grader.diagnosis.edits.scope import Scope, Surroundings
from grader.diagnosis.edits.snippet import Edit, Snippet
from grader.diagnosis.edits.undoing import Undoing, undoing_edits
from grader.diagnosis.repair.draft import Part

_AS_IN_A_RIGHT_ANSWER = 1.5  # added to the cost of changing such a line


@dataclass(frozen=True)
class Candidate:
    part: Part
    edits: tuple[Edit, ...]
    cost: float
    is_generic: bool  # it takes no text from a right answer
    approach: float = 0  # how much more like the right answers it makes the code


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
    needed = {row.first for row in scope.rows if _alone_sets_a_variable(scope, row)}
    best: dict[object, Candidate] = {}
    for edit, is_generic in edits.items():
        old = "".join(scene.snippet.lines[edit.start - 1 : edit.end])
        is_deletion = edit.change is Change.EXTRA_STATEMENT
        if edit.text == old or (is_deletion and edit.line in needed):
            continue
        cost = (
            edit.cost + scene.handicap - scene.suspicion.get(edit.line, 0) * (not edit.is_insertion)
        )
        approach = likeness.approach(old, edit.text) if edit.swap else 0
        cost -= approach * (0.5 if is_generic else 0.15)
        if edit.line in as_in_right and (edit.swap or is_deletion):
            cost += _AS_IN_A_RIGHT_ANSWER
        # Of edits that differ in layout only, the first is kept: a generic one knows its kind.
        indent = len(edit.text) - len(edit.text.lstrip())
        key = (edit.start, edit.end, indent, edit.text.replace(" ", "") if edit.swap else edit.text)
        first = best.setdefault(key, Candidate(scene.part, (edit,), cost, is_generic, approach))
        if cost < first.cost:
            best[key] = Candidate(scene.part, first.edits, cost, first.is_generic, approach)
    return iter(best.values())


def _alone_sets_a_variable(scope: Scope, row: Row) -> bool:
    match row.node:
        case ast.Assign([ast.Name(name)]):
            return (
                scope.variables.get(name) == row.first
                and scope.reads[name] > 0
                and not any(
                    other is not row and other.text.startswith(f"{name} = ") for other in scope.rows
                )
            )
    return False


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
