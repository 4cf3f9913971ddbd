"""A folder with a solution and its tests."""

import ast
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from grader.authoring.importing.assignment import Assignment, name_of
from grader.authoring.importing.python.assertions import holds_assertion
from grader.authoring.importing.python.context import Statement
from grader.authoring.importing.python.names import STUDENT, needs
from grader.authoring.importing.suites.cases import cases_of
from grader.authoring.importing.suites.joining import JoinedTests
from grader.authoring.importing.suites.layout import Layout
from grader.authoring.importing.suites.solution import Solution
from grader.authoring.importing.support_files import (
    PRIVATE_NAME,
    is_named_in,
    read_all,
)
from grader.course.solution_marks import without_regions

_TASKS = ("task.md", "assignment.md", "instructions.md", "readme.md", "readme.txt", "readme.rst")
_ORACLE = re.compile(r"(?i)(^|_)(ref|reference|solution|oracle|correct|naive|expected)(_|$)")
_TELLING = 30  # characters
_SET_UP_FILES = ("setup.sh", "run_autograder", "requirements.txt", "pyproject.toml", "pytest.ini")


def read_suite(source: Path, solutions: Sequence[Path]) -> Assignment:
    layout = Layout(source, solutions)
    solution = Solution(layout)
    assignment = Assignment(name_of(layout.folder), "", _task(layout), solution.text)
    assignment.stub = solution.starter
    assignment.notes += solution.notes
    tests = JoinedTests(layout, solution)
    for file in layout.tests:
        own = tests.statements(file)
        for case in cases_of(file, own, tests.context(file), tests.names):
            assignment.add_case(case)
        assignment.notes += _unreached(file, own, assignment)
    _settle_points(assignment)
    _hide_what_holds_an_answer(assignment, solution)
    _add_files(assignment, layout, solution)
    return assignment


def _unreached(file: str, own: list[Statement], assignment: Assignment) -> list[str]:
    """Tests that are no top-level function and no method of a class of tests."""
    taken = [case.origin.rpartition("::")[2] for case in assignment.cases]
    found = [
        node.name
        for statement in own
        if not statement.is_fixture
        for node in ast.walk(statement.node)
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test")
    ]
    lost = sorted({name for name in found if found.count(name) > taken.count(name)})
    return [
        f"{file}: a `{name}` was left out. It is nested, defined twice, or in no class of tests."
        for name in lost
    ]


def _settle_points(assignment: Assignment) -> None:
    """Where some tests have weights, the others are worth nothing, as on Gradescope."""
    plain = [case for case in assignment.cases if case.points_per_case]
    if any(case.points for case in assignment.cases if not case.points_per_case):
        for case in plain:
            case.points, case.points_per_case = 0, False
    elif plain:
        assignment.notes.append("The tests have no weights, so each is worth 1 point.")


def _hide_what_holds_an_answer(assignment: Assignment, solution: Solution) -> None:
    """Students can read public checks, so one that compares with a written-out answer is hidden."""
    names = []
    for case in assignment.cases:
        functions = _functions(case.whole_code())
        holds_one = any(_is_answer(function, solution) for function in functions)
        if not case.hidden and (holds_one or any(step.is_hidden for step in case.steps_before())):
            case.hidden = True
            names.append(case.name)
    if names:
        assignment.notes.append(f"Now hidden, as their code holds an answer: {', '.join(names)}.")


def _is_answer(function: ast.FunctionDef, solution: Solution) -> bool:
    """By its name, as `softmax` or `naive_softmax`, or by ending as one of the solution's does."""
    if STUDENT in needs([function]) or holds_assertion(function):
        return False
    ending = ast.unparse(function.body[-1])
    endings = {ast.unparse(own.body[-1]) for own in _functions(solution.text)}
    is_named_so = function.name.strip("_") in solution.names or _ORACLE.search(function.name)
    return bool(is_named_so) or (len(ending) > _TELLING and ending in endings)


def _functions(text: str) -> list[ast.FunctionDef]:
    return [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.FunctionDef)]


def _task(layout: Layout) -> str:
    public = [name for name in layout.paths if not PRIVATE_NAME.search(name)]
    for wanted in _TASKS:
        for name in sorted(public, key=lambda name: name.count("/")):
            if PurePosixPath(name).name.lower() == wanted and "test" not in name.lower():
                text = layout.paths[name].read_text("utf-8-sig", "replace")
                return without_regions(text, name, ("solution", "hidden test", "mark scheme"))
    return ""


def _add_files(assignment: Assignment, layout: Layout, solution: Solution) -> None:
    """Students get the data that the solution, its given modules or a public test names."""
    data = {name for name in layout.paths if name not in layout.modules}
    cases = [case for case in assignment.cases if not case.hidden]
    texts = [solution.text, *map(layout.text, solution.provided)]
    texts += [text for case in cases for text in (*case.decorators, case.whole_code())]
    public = {name for name in data if any(is_named_in(name, text) for text in texts)}
    pictures = {n for n in data if f"]({n})" in assignment.task and not PRIVATE_NAME.search(n)}
    others = {n for n in data if PurePosixPath(n).name.lower() not in (*_TASKS, *_SET_UP_FILES)}
    assignment.provided = read_all(layout.paths, sorted(public))
    for name, place in solution.provided.items():
        assignment.provided[place] = layout.paths[name].read_bytes()
    assignment.illustrations = read_all(layout.paths, sorted(pictures))
    assignment.private = read_all(layout.paths, sorted(others - public - pictures))
