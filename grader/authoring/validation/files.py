"""What can be said about an exercise without running it."""

import ast
from collections.abc import Iterator, Mapping
from pathlib import Path

from grader.course.exercise import Exercise
from grader.course.manifest import Signature
from grader.course.reference import reference_source, stub_source
from grader.course.solution_marks import bound_names

_Def = ast.FunctionDef | ast.ClassDef


def file_problems(exercise: Exercise) -> Iterator[str]:
    """Raises UsageError for a bad manifest, or for a reference that cannot be read."""
    signatures = exercise.signatures
    needed = (exercise.task, exercise.public_checks, exercise.reference)
    yield from (f"{path} is missing." for path in needed if not path.is_file())
    stub = stub_source(exercise)
    if stub is None:
        yield f"{exercise.stub} is missing."
    else:
        functions = {name: each for name, each in signatures.items() if not each.is_variable}
        yield from _definition_problems(exercise.stub, stub, functions)
    if exercise.reference.is_file():
        yield from _definition_problems(exercise.reference, reference_source(exercise), signatures)


def _definition_problems(
    path: Path, source: str | bytes, signatures: Mapping[str, Signature]
) -> Iterator[str]:
    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        yield f"{path}, line {error.lineno}: {error.msg}"
        return
    defined = {node.name: node for node in tree.body if isinstance(node, _Def)}
    bound = {name for node in tree.body for name in bound_names(node)}
    for name, signature in signatures.items():
        if name not in (bound if signature.is_variable else defined):
            yield f"{path} does not define `{name}`."
        elif not signature.is_variable:
            wanted = _signature(ast.parse(f"def {signature.text}: pass").body[0])
            if (found := _signature(defined[name])) not in (wanted, None):
                yield (
                    f"{path}, line {defined[name].lineno}: the signature is `{name}({found})`, "
                    f"but the manifest has `{name}({wanted})`."
                )


def _signature(node: ast.stmt) -> str | None:
    """The parameters and defaults, without annotations. None for an inherited constructor."""
    is_class = isinstance(node, ast.ClassDef)
    if isinstance(node, ast.ClassDef):
        node = next((part for part in node.body if getattr(part, "name", "") == "__init__"), node)
    if not isinstance(node, ast.FunctionDef):
        return None
    for part in ast.walk(node.args):
        if isinstance(part, ast.arg):
            part.annotation = None
    text = ast.unparse(node.args)
    return text.partition(", ")[2] if is_class else text
