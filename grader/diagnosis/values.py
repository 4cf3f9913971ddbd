"""Compares the values that a program computed with those that right answers compute."""

import ast
import bisect
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from grader.diagnosis.edits.scope import span_of
from grader.diagnosis.edits.snippet import Snippet
from grader.worker.values import Note

_TOLERANCE = 3e-5  # relative
# Right answers draw their random numbers in other ways, so these differ in any case.
_DRAWS = re.compile(r"rand|normal|uniform|shuffle|sample|choice|empty|dropout", re.IGNORECASE)

Place = tuple[int, int]  # the number of a top-level statement, and a line within it


@dataclass
class Departure:
    """A value that no right answer computes, though they compute all that it was made from."""

    place: Place
    is_arithmetic: bool  # and so not the work of chance, or of a change made in place elsewhere
    is_made_good: bool = False  # a right value came of it, so it was just another way there
    lines: set[Place] = field(default_factory=set)  # on which values were computed from it


def departures(
    notes: Sequence[Note], snippets: Mapping[int, Snippet], right: Sequence[float]
) -> list[Departure]:
    """Those that were not made good, in the order of the run. `right` is sorted."""
    nodes = {
        (number, span_of(node)): node
        for number, snippet in snippets.items()
        for node in snippet.parents
        if isinstance(node, ast.expr)
    }
    found: list[Departure] = []
    by_value: dict[str, Departure] = {}
    latest: dict[ast.AST, list[Departure]] = {}  # behind each expression, when it last ran
    for note in notes:
        node = nodes.get((note.statement, note.span))
        if node is None:
            continue
        causes = [cause for child in _operands(node) for cause in latest.get(child, ())][:4]
        # As in `ones_like(x[0])` or `len(x[0])`, which keep nothing of their argument's numbers.
        drops_numbers = isinstance(node, ast.Call) and note.kind in ("tensor", "array", "int")
        if note.digest is None and not drops_numbers:
            latest[node] = causes
        elif note.digest is None or _is_among(note.digest, right):
            latest[node] = []
            for cause in causes:
                cause.is_made_good = True
        else:
            place = (note.statement, node.lineno)
            if (known := by_value.get(repr(note.digest))) is not None:
                causes = [known]
            elif causes:
                causes[0].lines.add(place)
            else:
                causes = [Departure(place, _is_arithmetic(node), lines={place})]
                found += causes
            by_value[repr(note.digest)] = causes[0]
            latest[node] = causes
    return [departure for departure in found if not departure.is_made_good]


def first_wrong_value(found: Sequence[Departure], effective: set[Place]) -> Place | None:
    """None unless one line alone can be blamed. The wrong result depends on those `effective`."""
    for departure in found:
        if not departure.is_arithmetic:
            return None
        if departure.place in effective:
            return departure.place if len(departure.lines) == 1 else None
    return None


def _operands(node: ast.AST) -> list[ast.AST]:
    """The children of `node`, and those of its lists and keywords, whose values are not noted."""
    found = []
    for child in ast.iter_child_nodes(node):
        is_wrapping = isinstance(child, ast.keyword | ast.List | ast.Tuple | ast.GeneratorExp)
        found += _operands(child) if is_wrapping else [child]
    return found


def _is_among(digest: float, right: Sequence[float]) -> bool:
    index = bisect.bisect(right, digest)
    neighbours = right[max(index - 1, 0) : index + 1]
    return any(math.isclose(digest, other, rel_tol=_TOLERANCE) for other in neighbours)


def _is_arithmetic(node: ast.expr) -> bool:
    if isinstance(node, ast.Call):  # a bare name may be a model, with weights of its own
        callee = ast.unparse(node.func)
        return "." in callee and not callee.startswith("self.") and not _DRAWS.search(callee)
    if isinstance(node, ast.Subscript):  # a variable may hold rows in a random order
        return not isinstance(node.slice, ast.Name | ast.Subscript)
    return isinstance(node, ast.BinOp | ast.ListComp)
