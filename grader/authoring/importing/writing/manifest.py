"""The exercise.yaml of an imported assignment."""

import ast
import importlib.util
import re
import sys
from collections.abc import Iterator, Sequence

import msgspec
import yaml

from grader.authoring.importing.assignment import Assignment
from grader.authoring.importing.python.names import needs, strings, taken_from_student
from grader.course.solution_marks import bound_names

# Always there, or else only for show.
_NO_PACKAGES = {*sys.stdlib_module_names, "torch", "numpy", "matplotlib", "IPython", "tqdm"}


def required_names(reference: str, checks: str) -> list[str]:
    """The reference's names that the checks use, in the reference's order."""
    used = set(taken_from_student(checks))
    if re.search(r"(attr|patch\.object)\(student\b", checks):
        used |= strings(checks)
    if re.search(r"(?m)(=|return|yield) student$", checks):  # it goes by another name too
        used |= strings(checks) | set(re.findall(r"\w\.(\w+)", checks))
    own = [n for n in ast.parse(reference).body if not isinstance(n, ast.Import | ast.ImportFrom)]
    names = (name for node in own for name in bound_names(node))
    return [name for name in dict.fromkeys(names) if name in used]


def manifest_text(
    assignment: Assignment, required: Sequence[str], cpu_seconds: int, stub_passes: Sequence[str]
) -> str:
    statements = ast.parse(assignment.reference).body
    last = {name: node for node in statements for name in bound_names(node)}
    wanted = needs([last[name] for name in required])
    keys = {
        "title": assignment.title,
        "required": [_signature(name, last[name]) for name in required],
        "limits": {"cpu_seconds": cpu_seconds},
        "packages": sorted(set(_packages(statements, wanted))),
        "manual": msgspec.to_builtins(assignment.manual),
        "stub_passes": list(stub_passes),
    }
    filled = {key: value for key, value in keys.items() if value}
    return yaml.safe_dump(filled, allow_unicode=True, sort_keys=False, width=1000)


def _signature(name: str, node: ast.stmt) -> str:
    """Without annotations, and without the `self` of a class. A variable has no brackets."""
    if not isinstance(node, ast.FunctionDef | ast.ClassDef):
        return name
    methods = (part for part in node.body if getattr(part, "name", "") == "__init__")
    function = node if isinstance(node, ast.FunctionDef) else next(methods, None)
    if not isinstance(function, ast.FunctionDef):
        return f"{name}()"
    for part in ast.walk(function.args):
        if isinstance(part, ast.arg):
            part.annotation = None
    parameters = ast.unparse(function.args)
    return f"{name}({parameters if function is node else parameters.partition(', ')[2]})"


def _packages(statements: list[ast.stmt], wanted: set[str]) -> Iterator[str]:
    """The installed libraries that the required names use."""
    for node in statements:
        if isinstance(node, ast.Import | ast.ImportFrom) and wanted.intersection(bound_names(node)):
            module = getattr(node, "module", None) or node.names[0].name
            top = module.partition(".")[0]
            spec = None if top in _NO_PACKAGES else importlib.util.find_spec(top)
            if spec and re.search("(site|dist)-packages", spec.origin or ""):
                yield module
