"""The modules on disk that a single named file imports."""

import ast
import posixpath
from collections.abc import Iterator
from pathlib import Path

from grader.core import limits
from grader.core.errors import Unreadable
from grader.intake.archive import Allowance
from grader.source.parse import parse_file


def imported_siblings(folder: Path, name: str, data: bytes) -> dict[str, bytes]:
    """What `name` imports from its folder or below, directly or not."""
    inside = folder.resolve()
    allowance = Allowance(limits.TOTAL_SOURCE_BYTES, limits.MODULES)
    found: dict[str, bytes] = {}
    roots = {""}
    pending, seen = [(name, data)], {name}
    while pending:
        importer, content = pending.pop()
        for relative in _candidates(importer, content, inside, roots):
            if relative in seen:
                continue
            seen.add(relative)
            path = inside / relative
            # Comparing with the resolved path rules out links and `..` alike.
            if posixpath.isfile(path) and path.resolve() == path:
                allowance.take(f"What {name} imports", 1, path.stat().st_size)
                found[relative] = path.read_bytes()
                pending.append((relative, found[relative]))
    return dict(sorted(found.items()))


def _candidates(importer: str, data: bytes, folder: Path, roots: set[str]) -> Iterator[str]:
    try:
        statements = [node for _, node in parse_file(importer, data).statements]
    except Unreadable:
        return  # It is reported when the file is prepared.
    here = posixpath.dirname(importer)
    if b"sys.path" in data or b"from sys import" in data:
        named = {path for statement in statements for path in _paths_named(statement)}
        subfolders = sorted(path for path in named if posixpath.isdir(folder / path))
        roots.update(subfolders[: max(0, limits.MODULES - len(roots))])
    for level, dotted in sorted({found for node in statements for found in _imports(node)}):
        parts = dotted.strip(".").split(".")[: limits.FOLDER_DEPTH]
        for root in [here + "/.." * (level - 1)] if level else sorted({here, *roots}):
            for end in range(1, len(parts) + 1):
                stem = posixpath.normpath(f"./{root}/{'/'.join(parts[:end])}")
                yield from (f"{stem}.py", f"{stem}/__init__.py")


def _imports(statement: ast.stmt) -> Iterator[tuple[int, str]]:
    for node in ast.walk(statement):
        if isinstance(node, ast.Import):
            yield from ((0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.level, f"{node.module or ''}.{a.name}") for a in node.names)


def _paths_named(statement: ast.stmt) -> Iterator[str]:
    """The folders that a statement may put on sys.path, however it joins their parts."""
    strings = [
        (node.lineno, node.col_offset, node.value.replace("\\", "/").strip("/"))
        for node in ast.walk(statement)
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value
    ]
    parts = [text for _, _, text in sorted(strings)]
    for path in map(posixpath.normpath, [*parts, "/".join(filter(None, parts))]):
        if not path.startswith(".."):
            yield path
