"""The tests of one file, each with the code that it runs on."""

import ast
import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace

from grader.authoring.importing.assignment import Case, unused
from grader.authoring.importing.python.context import Statement
from grader.authoring.importing.python.editing import Code, called
from grader.authoring.importing.python.names import REFERENCE, STUDENT, needs, respelled
from grader.authoring.importing.suites.classes import ClassOfTests
from grader.authoring.importing.suites.decorators import apply_decorators
from grader.course.solution_marks import bound_names

_HIDDEN_PLACE = re.compile(r"(?i)hidden|private|secret")
_SET_UP = ("setup_module", "setUpModule", "setup_function")
_AUTOUSE = re.compile(r"\(autouse *= *True\)|autouse *= *True(, *)?")
_Function = ast.FunctionDef | ast.AsyncFunctionDef


def statements_of(text: str) -> list[Statement]:
    """A module's code, but for what only runs it as a script."""
    code = Code(text)
    imports = [node for node in code.tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    modules = frozenset({STUDENT, REFERENCE}).union(*map(bound_names, imports))
    nodes = [node for node in code.tree.body if "__name__ ==" not in code.of(node).split("\n")[0]]
    return [Statement(code.statement(node), modules=modules) for node in nodes]


def is_test(statement: Statement) -> bool:
    is_function = isinstance(statement.node, _Function) and not statement.is_fixture
    return is_function and min(statement.binds).startswith("test")


def cases_of(
    file: str, own: list[Statement], context: list[Statement], taken: set[str]
) -> Iterator[Case]:
    """`context` ends with `own`. `taken` holds the names that the checks' file has already."""
    marks = _file_marks(own)
    classes = {min(s.binds): s.text for s in context if isinstance(s.node, ast.ClassDef)}
    last = {min(s.binds): s for s in own if s.is_definition}  # a second `def` replaces the first
    for name, statement in last.items():
        if is_test(statement):
            yield _case(statement.text, f"{file}::{name}", marks, context)
        elif name in classes:
            yield from _class_cases(f"{file}::{name}", name, classes, marks, context, taken)


def _file_marks(own: list[Statement]) -> list[str]:
    for statement in own:
        if "pytestmark" in statement.binds and isinstance(statement.node, ast.Assign):
            value = statement.node.value
            return list(map(ast.unparse, getattr(value, "elts", [value])))
    return []


def _class_cases(
    origin: str,
    name: str,
    classes: dict[str, str],
    marks: list[str],
    context: list[Statement],
    taken: set[str],
) -> list[Case]:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", re.sub(r"Tests?|Case", "", name)).lower()
    fixture = unused(re.sub(r"^[\d_]+", "", f"{words}_case"), taken)
    text = classes[name]
    for own in ClassOfTests(text, classes, fixture).own_fixtures():
        new = unused(own, taken)
        taken.add(new)
        text = respelled(text, own, new).replace(f"def {own}(", f"def {new}(")
    group = ClassOfTests(text, classes, fixture)
    if not (group.is_unittest or name.startswith("Test")):
        return []
    taken.add(fixture)
    fixtures = list(group.own_fixtures().values())
    context = [*context, *map(Statement, fixtures)]
    cases = [
        _case(test, f"{origin}::{{}}", [*reversed(group.decorators), *marks], context, fixture)
        for test in group.tests()
    ]
    for case in cases:
        alike = [other.body for other in cases if other.hidden == case.hidden]
        setting_up = group.setting_up([*alike, *fixtures])
        case.context = [*case.context, *map(Statement, setting_up)]
        does_nothing = len(setting_up) == 1 and setting_up[0].count("\n") == 3
        if fixture in needs(ast.parse(case.body).body) or not does_nothing:
            case.parameters.insert(0, fixture)
    return cases


def _case(
    text: str, origin: str, marks: list[str], context: list[Statement], self: str = ""
) -> Case:
    code = Code(text)
    node = code.tree.body[0]
    assert isinstance(node, _Function)
    origin = origin.replace("{}", node.name)
    docstring = ast.get_docstring(node) or ""
    steps = node.body[bool(docstring) :]
    body = code.block(step for step in steps if not isinstance(step, ast.Pass))
    words = [self.rpartition("case")[0], node.name.removeprefix("test")]
    title = ": ".join(filter(None, (part.replace("_", " ").strip() for part in words)))
    title = title.capitalize() or node.name
    is_hidden = bool(_HIDDEN_PLACE.search(origin.rpartition("::")[0]))
    is_hidden |= bool(re.fullmatch(r"test_hidden_?\d*", node.name))
    case = Case(node.name, title, origin, 1, is_hidden, body, context, points_per_case=True)
    arguments = [argument for argument in node.args.args if argument.arg != self]
    required = len(arguments) - len(node.args.defaults)
    case.parameters = [argument.arg for argument in arguments[:required]]
    for argument, default in zip(arguments[required:], node.args.defaults, strict=True):
        if not argument.arg.startswith("set_"):
            case.body = f"{argument.arg} = {code.of(default)}\n{case.body}"
    apply_decorators(case, [*map(code.alone, reversed(node.decorator_list)), *marks])
    _add_automatic_steps(case)
    if isinstance(node, ast.AsyncFunctionDef):
        case.obstacle = "It is asynchronous."
    if docstring and case.hidden:
        # Students see a hidden check's title, and its docstring may say what is expected.
        return replace(case, body=f"{textwrap.indent(docstring, '# ')}\n{case.body}")
    return replace(case, title=" ".join(docstring.partition("\n\n")[0].split()) or title)


def _add_automatic_steps(case: Case) -> None:
    """Spells out what ran unasked, since tests of other files will stand beside this one."""
    case.context = list(case.context)
    for index, statement in reversed(list(enumerate(case.context))):
        node = statement.node
        if not isinstance(node, ast.FunctionDef):
            continue
        if statement.is_fixture and _AUTOUSE.search(statement.text):
            case.context[index] = replace(statement, text=_AUTOUSE.sub("", statement.text))
            case.parameters = list(dict.fromkeys([node.name, *case.parameters]))
        elif node.name in _SET_UP and "fixture" not in map(called, node.decorator_list):
            arguments = ", ".join("None" for _ in node.args.args)
            case.body = f"{node.name}({arguments})\n{case.body}"
