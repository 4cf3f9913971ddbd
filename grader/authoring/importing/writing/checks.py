"""Cases as a file of checks."""

import ast
import re
import sys
from dataclasses import replace
from itertools import pairwise

from grader.authoring.importing.assignment import Case
from grader.authoring.importing.python.context import Statement
from grader.authoring.importing.python.editing import function
from grader.authoring.importing.python.names import needs
from grader.authoring.importing.writing.passing import CODES, with_codes_passed
from grader.course.solution_marks import quoted

# What the translation of a test can bring in.
_MODULES = "contextlib copy functools io re tempfile types unittest pytest"
_IMPORTS = [
    *(f"import {name}" for name in _MODULES.split()),
    "from pathlib import Path",
    "from grader import assert_score",
]
_SHARED_STATE = """\
# As in one process: changes to arguments come back, and random numbers follow a check's seed.
pytestmark = pytest.mark.shared_state"""


def checks_file(docstring: str, cases: list[Case], places: list[Statement]) -> str:
    """`places` define where the assignment's files lie."""
    known = [*map(Statement, _IMPORTS), *places]
    cases = [with_codes_passed(replace(case, context=[*known, *case.context])) for case in cases]
    before = {case: case.steps_before() for case in cases}
    local = _local(before)
    shared = [step for steps in before.values() for step in steps if step.text not in local]
    checks = [_check(case, [s for s in before[case] if s.text in local]) for case in cases]
    body = [*dict.fromkeys(step.text for step in shared if not step.is_import), *checks]
    imports = _import_lines([step.node for step in shared if step.is_import], "\n".join(body))
    lines = [quoted(docstring), "", imports, "", _SHARED_STATE]
    for previous, text in pairwise(["pass", *body]):
        if Statement(previous).is_definition or Statement(text).is_definition:
            lines += ["", ""]
        lines.append(text)
    return "\n".join(lines) + "\n"


def _import_lines(statements: list[ast.stmt], users: str) -> str:
    """The imports that `users` need, in the usual order and without repeats."""
    names: dict[str, set[str]] = {}  # by the `from ...` before them
    for node in statements:
        assert isinstance(node, ast.Import | ast.ImportFrom)
        start = ast.unparse(node).rpartition("import ")[0]
        for alias in node.names:
            spelling = alias.asname or alias.name.partition(".")[0]
            if spelling == "*" or re.search(rf"\b{spelling}\b", users):
                names.setdefault(start, set()).add(ast.unparse(alias))
    lines = [f"import {name}" for name in sorted({"pytest", *names.pop("", ())})]
    for start, listed in sorted(names.items()):
        lines.append(f"{start}import {'*' if '*' in listed else ', '.join(sorted(listed))}")
    groups: dict[tuple[bool, bool], list[str]] = {}
    for line in lines:
        top = re.split("[ .]", line)[1]
        groups.setdefault((top not in sys.stdlib_module_names, top == "grader"), []).append(line)
    return "\n\n".join("\n".join(groups[rank]) for rank in sorted(groups))


def _local(before: dict[Case, list[Statement]]) -> set[str]:
    """The statements that each check must run for itself."""
    histories: dict[str, set[tuple[str, ...]]] = {}
    for steps in before.values():
        for name in {name for step in steps for name in step.binds if name.isidentifier()}:
            history = tuple(_meaning(step, name) for step in steps if name in step.binds)
            histories.setdefault(name, set()).add(tuple(dict.fromkeys(history)))
    contested = {name for name, seen in histories.items() if len(seen) > 1}
    local: set[str] = set()
    while True:
        count = len(local)
        for steps in before.values():
            names = {name for step in steps if step.text in local for name in step.binds}
            names = {name for name in names if name.isidentifier()} | set(CODES)
            for step in steps:
                reads = needs([step.node]) if step.is_fixture else step.reads
                if not step.is_shared or step.binds & contested or reads & names:
                    local.add(step.text)
        if len(local) == count:
            return local


def _meaning(step: Statement, name: str) -> str:
    """The same for two imports that give `name` the same value."""
    if not isinstance(step.node, ast.Import | ast.ImportFrom):
        return step.text
    for alias in step.node.names:
        if name in (alias.asname, alias.name):
            package = getattr(step.node, "module", None)
            return f"{package}.{alias.name}" if package else alias.name
    return name


def _check(case: Case, steps: list[Statement]) -> str:
    fixtures = {min(step.binds) for step in steps if step.is_fixture}
    body = "\n".join([*map(as_step, steps), case.body])
    wanted = needs(ast.parse(body).body)
    parameters = [*(name for name in CODES if name in wanted), *case.parameters]
    parameters += [name for step in steps if step.is_fixture for name in fixtures_of(step)]
    parameters = [name for name in dict.fromkeys(parameters) if name not in fixtures]
    decorators = [f"pytest.mark.points({round(case.points, 2):g})", *case.decorators]
    return function(case.name, parameters, f"{quoted(case.title)}\n{body}", decorators)


def fixtures_of(step: Statement) -> list[str]:
    assert isinstance(step.node, ast.FunctionDef)
    return [parameter.arg for parameter in step.node.args.args]


def as_step(step: Statement) -> str:
    """A statement inside a check. A fixture there is a function, and its one call."""
    if not step.is_fixture:
        return step.text
    name = min(step.binds)
    definition = step.text[step.text.index(f"def {name}(") :].replace(name, f"make_{name}", 1)
    call = f"make_{name}({', '.join(fixtures_of(step))})"
    if re.search(r"(?m)^\s+yield\b", definition):
        return f"{definition}\n{name}_steps = {call}\n{name} = next({name}_steps)"
    return f"{definition}\n{name} = {call}"
