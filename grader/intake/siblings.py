"""The modules on disk that a single named file imports."""

import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from grader.core import limits
from grader.core.errors import Unreadable
from grader.core.submission import Submission
from grader.core.wording.intake import Intake
from grader.intake.imports import code_text, imports_in
from grader.intake.tree import open_path

_STRING = re.compile(r"""["']([\w./\\ -]+)["']""")


def with_imported_siblings(submission: Submission, folder: Path) -> Submission:
    """Add what a submission's one file imports from `folder` or below, directly or not."""
    inside = folder.resolve()
    files, notes = dict(submission.files), []
    pending, seen = list(files), set(files)
    roots = {""}
    size = 0
    while pending:
        importer = pending.pop()
        try:
            text = code_text(importer, files[importer])
        except Unreadable:
            continue  # It is reported when the file is loaded.
        if "sys.path" in text or "from sys import" in text:
            roots.update(name for name in _folders_named(text) if os.path.isdir(inside / name))
        for relative in _module_paths(text, importer, sorted(roots)[: limits.MODULES]):
            path = inside / relative
            is_new = relative not in seen and not relative.startswith("..")
            seen.add(relative)
            if not (is_new and os.path.isfile(path)):
                continue
            if path.resolve() != path:
                notes.append(Intake.LEFT_OUT(path=relative, reason=Intake.LINK(path=relative)))
                continue
            files[relative] = open_path(path).read(relative)
            pending.append(relative)
            size += len(files[relative])
            if size > limits.TOTAL_SOURCE_BYTES or len(files) > limits.MODULES:
                limit = limits.megabytes(limits.TOTAL_SOURCE_BYTES)
                answer = str(submission.answer)
                raise Unreadable(
                    Intake.TOO_MANY_IMPORTS(path=answer, modules=limits.MODULES, limit=limit)
                )
    return Submission(dict(sorted(files.items())), submission.answer, tuple(notes))


def _module_paths(text: str, importer: str, roots: list[str]) -> Iterator[str]:
    """Where the modules that `text` imports would lie."""
    here = posixpath.dirname(importer)
    for found in imports_in(text):
        starts = [here + "/.." * (found.level - 1)] if found.level else [here, *roots]
        for start in starts:
            for stem in found.stems:
                path = posixpath.normpath(f"./{start}/{stem}")
                yield from (f"{path}.py", f"{path}/__init__.py")


def _folders_named(text: str) -> Iterator[str]:
    """The folders that a line may put on sys.path, however it joins their parts."""
    for line in text.split("\n"):
        parts = [string.replace("\\", "/").strip("/") for string in _STRING.findall(line)]
        for path in filter(None, [*parts, "/".join(filter(None, parts))]):
            yield posixpath.normpath(path)
