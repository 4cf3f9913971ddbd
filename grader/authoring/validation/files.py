"""What can be said about an exercise without running it."""

import ast
from collections.abc import Iterator
from pathlib import Path

from grader.course.exercise import Exercise

_Def = ast.FunctionDef | ast.ClassDef


def file_problems(exercise: Exercise) -> Iterator[str]:
    """Raises UsageError for a bad manifest."""
    signatures = exercise.signatures
    needed = (exercise.task, exercise.stub, exercise.public_checks, exercise.reference)
    yield from (f"{path} is missing." for path in needed if not path.is_file())
    for path in filter(Path.is_file, (exercise.stub, exercise.reference)):
        try:
            body = ast.parse(path.read_bytes()).body
        except SyntaxError as error:
            yield f"{path}, line {error.lineno}: {error.msg}"
            continue
        defined = {node.name: node for node in body if isinstance(node, _Def)}
        for name, signature in signatures.items():
            if name not in defined:
                yield f"{path} does not define `{name}`."
                continue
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
