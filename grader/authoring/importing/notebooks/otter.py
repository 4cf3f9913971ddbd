"""A master notebook of Otter Assign."""

import ast
import re
from dataclasses import dataclass, field, replace
from typing import Any

import yaml

from grader.authoring.importing.assignment import Assignment, Case
from grader.authoring.importing.notebooks.otter_tests import as_statements
from grader.authoring.importing.notebooks.walk import Walk
from grader.core.errors import UsageError
from grader.course.master_notebook import Cell

Settings = dict[str, Any]

_TEST_SETTINGS = re.compile(
    r"""(?is)\A(?:.\s*=\s*)?["']+\s*\#\s*BEGIN\s*TEST\s*CONFIG[^\n]*(.*?)"""
    r"""["']+;?\s*\#\s*END\s*TEST\s*CONFIG[^\n]*\n?"""
)
_OLD_HEADER = re.compile(r"(?i)\A\s*#+\s*(hidden\s*)?test\b[ #]*\n")
_NOT_CARRIED = {
    "seed": "Otter's `seed` was not carried over. An answer's variables follow its own seed.",
    "plugins": "Otter's `plugins` were not carried over.",
}
_GRADING_NOT_CARRIED = ("seed", "points_possible", "score_threshold", "plugins")


@dataclass
class _Question:
    place: str
    settings: Settings
    heading: str = ""
    tests: list[Cell] = field(default_factory=list)

    @property
    def name(self) -> str:
        return str(self.settings.get("name") or self.place.rpartition(", ")[2])


def read_otter(cells: list[Cell], assignment: Assignment) -> Settings:
    """Returns the assignment's settings, which name its files."""
    walk = Walk(assignment, cells)
    settings: Settings = {}
    question = None
    for cell in cells:
        if question and (cell.role == "question" or (question.tests and not cell.in_question)):
            _add_question(walk, question)
            question = None
        if cell.role == "settings":
            settings |= _yaml(cell.text, cell.place)
        elif cell.role == "question":
            question = _Question(cell.place, _yaml(cell.text, cell.place))
        elif cell.role == "test" and cell.kind == "code":
            question = question or _Question(cell.place, {})
            question.tests += [cell] if cell.text.strip() else []
        elif cell.kind == "code":
            walk.add_code(cell)
        elif cell.role != "test":
            walk.heading = ""
            walk.add_text(cell)
            if question and not question.heading:
                question.heading = walk.heading
    if question:
        _add_question(walk, question)
    assignment.notes += _not_carried(settings)
    return settings


def _not_carried(settings: Settings) -> list[str]:
    notes = [note for key, note in _NOT_CARRIED.items() if settings.get(key)]
    grading = settings.get("generate")
    for key in _GRADING_NOT_CARRIED if isinstance(grading, dict) else ():
        if settings["generate"].get(key) is not None:
            notes.append(f"Otter's `generate: {key}` was not carried over.")
    return notes


def _yaml(text: str, place: str) -> Settings:
    try:
        settings = yaml.safe_load(text) or {}
    except yaml.YAMLError as error:
        raise UsageError(f"{place}: its settings are not YAML. {error}") from error
    if not isinstance(settings, dict):
        raise UsageError(f"{place}: its settings should be lines such as `points: 2`.")
    return settings


def _add_question(walk: Walk, question: _Question) -> None:
    assignment, total = walk.assignment, question.settings.get("points")
    if question.settings.get("manual") or not question.tests:
        default = 0 if question.settings.get("manual") else 1
        points = total if isinstance(total, int | float) else default
        assignment.add_manual(question.name, question.heading or question.name, points)
        if question.tests:
            assignment.notes.append(
                f"{question.name} is manual and has tests. Its points count for both, as in Otter."
            )
    tests = [_read_test(question, number) for number in range(1, len(question.tests) + 1)]
    shares = _shares(question, [points for _, points in tests])
    is_whole = question.settings.get("all_or_nothing") and len(tests) > 1
    for cell, (case, _), share in zip(question.tests, tests, shares, strict=True):
        if not (is_whole and case.hidden):
            walk.add_test(cell, replace(case, points=0 if is_whole else share))
    if is_whole:
        cases = [case for case, _ in tests]
        whole = _all_together(question, cases, shares)
        walk.add_test(question.tests[-1], whole, [case.body for case in cases])


def _all_together(question: _Question, cases: list[Case], shares: list[float]) -> Case:
    return Case(
        name=question.name,
        title=f"{question.name}, all tests",
        origin=question.place,
        points=round(sum(shares), 2),
        hidden=any(case.hidden for case in cases),
        body="\n".join(case.body for case in cases),
        obstacle=next((case.obstacle for case in cases if case.obstacle), ""),
    )


def _read_test(question: _Question, number: int) -> tuple[Case, float | None]:
    """The test, and the points that it names for itself."""
    cell = question.tests[number - 1]
    text, settings = cell.python.lstrip("\n"), {}
    first = text.partition("\n")[0]
    if header := _TEST_SETTINGS.match(text):
        text, settings = text[header.end() :], _yaml(header[1], cell.place)
    is_hidden = first.lstrip().startswith("#") and bool(re.search(r"(?i)\bhidden\b", first))
    text = text.partition("\n")[2] if is_hidden else _OLD_HEADER.sub("", text)
    name, title = f"{question.name}_{number}", f"{question.name}, test {number}"
    case = Case(name, title, cell.place, 0, bool(settings.get("hidden", is_hidden)), text)
    try:
        ast.parse(text)
    except SyntaxError:
        return case, settings.get("points")  # reported where it becomes a check
    case.body, case.obstacle = as_statements(text, cell.outputs, settings.get("failure_message"))
    return case, settings.get("points")


def _shares(question: _Question, own: list[Any]) -> list[float]:
    """Tests without points of their own share what is left of the question's, as in Otter."""
    total = question.settings.get("points")
    if isinstance(total, dict):
        total = total.get("each", 1) * len(own)
    elif isinstance(total, list):
        own, total = total, None
    numbers = [points for points in [*own, total] if points is not None]
    if len(own) != len(question.tests) or not all(isinstance(n, int | float) for n in numbers):
        raise UsageError(f"{question.place}: give `points` as a number, or one for each test.")
    named = sum(points for points in own if points is not None)
    if total is None:
        total = named or 1
    if named > total + 1e-9 or min(numbers, default=0) < 0:
        raise UsageError(f"{question.place}: its tests' points do not fit into the question's.")
    # In hundredths, so that thirds add up to the whole.
    share, left_over = divmod(round(100 * (total - named)), own.count(None) or 1)
    shares = iter((share + (index < left_over)) / 100 for index in range(len(own)))
    return [next(shares) if points is None else points for points in own]
