"""A test whose steps must run beside the answer, written so that its assertions still do not."""

import ast
import re
from dataclasses import replace

from grader.authoring.importing.assignment import Case
from grader.authoring.importing.python.assertions import holds_assertion, is_assertion
from grader.authoring.importing.python.context import RANDOM, needed
from grader.authoring.importing.python.editing import Code, function, indented
from grader.authoring.importing.python.names import STUDENT, global_uses, needs, renamed
from grader.authoring.importing.writing.checks import as_step
from grader.authoring.importing.writing.splitting import Splitter
from grader.course.solution_marks import bound_names

# From another process, these would have no effect on the answer, and the test would always pass.
_NEEDS_ONE_PROCESS = re.compile(
    r"\b(patch|monkeypatch|inspect|setattr|capsys|data_ptr|shares_memory|may_share_memory)[.(]"
    r"|(?<![.\w])id\(|\bis not (?!None|True|False|\.\.\.)|\bsys\.std|\bredirect_std"
)
# An answer gets a copy of an object that the test made, and only the tensors in it come back.
_MAKES_AN_OBJECT = re.compile(r"\bnn\.[A-Z]\w*\(|\bclass |Mock\(|\bnonlocal ")
_STATE_OF_AN_OBJECT = re.compile(r"\.training\b|Mock\(|\bnonlocal |\.append\(|self\.\w+ \+= ")
# These could run what an answer returns.
_RUNS_ITS_ARGUMENT = re.compile(r"(?<![.\w])(eval|exec)\(|\b(pickle|dill|joblib)\.loads\(")
_FIXTURES = {
    "tmp_path": "contextlib.nullcontext(Path(tempfile.mkdtemp()))",
    "capsys": "contextlib.redirect_stdout(io.StringIO())",
    "monkeypatch": "pytest.MonkeyPatch.context()",
}
_NOT_SPLIT = "It must run in the answer's process, and its assertions cannot be taken out of it."
_DOCSTRING = '"""Ran the steps of the check."""'


def needs_worker(case: Case) -> bool:
    """Whether the test relies on sharing a process with the answer."""
    tree = ast.parse(case.whole_code())
    modules = {STUDENT}.union(*(step.binds for step in case.context if step.is_import))
    results = set(re.findall(rf"(\w+) = {STUDENT}\.", case.body))
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(owner, _, ast.Store() | ast.Del()):
                if ast.unparse(owner).partition(".")[0] in modules:
                    return True
            case ast.Subscript(ast.Name(name), _, ast.Store()) if name in results:
                return True  # perhaps to see whether an argument changes with the result
            case ast.Constant(str()):
                node.value = ""  # words are no code
    code = ast.unparse(tree)
    looks_at_a_copy = _MAKES_AN_OBJECT.search(code) and _STATE_OF_AN_OBJECT.search(code)
    return any((_NEEDS_ONE_PROCESS.search(code), _RUNS_ITS_ARGUMENT.search(code), looks_at_a_copy))


def as_experiment(case: Case) -> Case:
    """The case with its steps in a generator that runs in the worker, or with an obstacle."""
    printed = 'types.SimpleNamespace(out=capsys.getvalue(), err="")'
    code = Code(case.body.replace("capsys.readouterr()", printed))
    functions = [node for node in ast.walk(code.tree) if isinstance(node, ast.FunctionDef)]
    if any(map(holds_assertion, functions)):
        return replace(case, obstacle=_NOT_SPLIT)
    expected = _expected_values(code, case)
    remote, helpers = _names_by_side(code, case)
    split = Splitter(code, remote - set(expected.values()), helpers, expected)
    fixtures = [name for name in case.parameters if needed(case.context, [name], always=False)]
    before = needed(case.context, needs(ast.parse(split.steps).body) | set(fixtures))
    before = [step for step in before if not isinstance(step.node, ast.Import)]
    assertions = "\n".join(split.assertions)
    is_scored_there = re.search(r"assert_score\(.*next\(seen", assertions)
    if not assertions or is_scored_there or any(holds_assertion(step.node) for step in before):
        return replace(case, obstacle=_NOT_SPLIT)
    body = "\n".join([*map(as_step, before), split.steps])
    body = renamed(body, {"FILES": "Path()"})  # provided files lie in the worker's own folder
    for name, manager in _FIXTURES.items():
        if name in needs(ast.parse(body).body):
            body = f"with {manager} as {name}:\n{indented(body)}"
    values = [name for name in case.parameters if name not in (*fixtures, *_FIXTURES)]
    observe = function("observe", [STUDENT, *values], f"{_DOCSTRING}\n{body}")
    start = f"seen = iter(list({STUDENT}.run({', '.join(['observe', *values])})))"
    body = f"\n{observe}\n\n{start}\n{assertions}"
    return replace(case, body=body, parameters=values, in_worker=True)


def _names_by_side(code: Code, case: Case) -> tuple[set[str], set[str]]:
    """The names whose values only the worker has, and the helpers that assert in the check."""
    remote = {STUDENT, *_FIXTURES, *bound_names(code.tree)}
    helpers = set()
    for name in case.wanted():
        steps = [step for step in needed(case.context, [name], always=False) if not step.is_import]
        if any(s.is_fixture or STUDENT in s.reads or RANDOM.search(s.text) for s in steps):
            remote.add(name)
        elif steps and holds_assertion(steps[-1].node):
            helpers.add(name)
        elif steps and not steps[-1].is_definition and name in _used_in_steps(code):
            remote.add(name)  # the steps may change it
    return remote, helpers


def _used_in_steps(code: Code) -> set[str]:
    return {name for node in code.tree.body if not is_assertion(node) for name in needs([node])}


def _expected_values(code: Code, case: Case) -> dict[ast.stmt, str]:
    """Such as `expected = [1, 2]`. They stay in the check, where the answer cannot read them."""
    own = list(bound_names(code.tree))
    modules = {name for step in case.context if step.is_import for name in step.binds}
    constants: dict[ast.stmt, str] = {}
    for node in code.tree.body:
        match node:
            case ast.Assign([ast.Name(name)], value) if own.count(name) == 1:
                is_closed = needs([node]) <= modules and not RANDOM.search(ast.unparse(value))
                if is_closed and not _steps_read(code, name):
                    constants[node] = name
    return constants


def _steps_read(code: Code, name: str) -> bool:
    """Whether the worker needs `name`, apart from giving it its value."""
    others = {STUDENT, *bound_names(code.tree)} - {name}
    steps = Splitter(Code(code.text), others, set(), ()).steps
    return sum(use.id == name for use in global_uses(ast.parse(steps))) > 1
