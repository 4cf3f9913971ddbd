"""A digest of all that a grade depends on, besides the submission, the seed and the device."""

import hashlib
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from grader.course.exercise import Exercise

_PACKAGE = Path(__file__).resolve().parent.parent


def fingerprint(exercise: Exercise) -> str:
    return hashlib.sha256(software_digest() + content_digest(exercise)).hexdigest()


def content_digest(exercise: Exercise) -> bytes:
    """Covers the checks, reference, mistakes and limits, but not the task or working copy."""
    solution, stub = exercise.solution_folder, exercise.stub
    files = [
        *solution.parent.glob("*.py"),
        *(path for path in solution.rglob("*") if path.parent.name != "alternatives"),
        *set(exercise.folder.rglob("*")) - {exercise.task, stub, stub.with_suffix(".ipynb")},
    ]
    return _digest(files)


@cache
def software_digest() -> bytes:
    sources = (p for p in _PACKAGE.rglob("*.py") if not p.is_relative_to(_PACKAGE / "builtin"))
    return version("torch").encode() + _digest(sources)


def _digest(files: Iterable[Path]) -> bytes:
    digest = hashlib.sha256()
    for path in sorted(files):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(path.name.encode(errors="replace"))
            digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.digest()
