"""Which of the files beside an assignment students get. In doubt, a file stays private."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from grader.core.source.paths import is_clutter
from grader.course.exercise import is_content
from grader.course.files import Files, walk

PRIVATE_NAME = re.compile(r"(?i)solution|soln|hidden|private|secret|answer|reference|rubric")
_LEFT_BEHIND = ("venv", "env", "dist", "build")


def files_below(folder: Path) -> dict[str, Path]:
    """By their POSIX paths from `folder`, without what tools leave there."""

    def keep(name: str) -> bool:
        return is_content(name) and not is_clutter(name) and name not in _LEFT_BEHIND

    return {path.relative_to(folder).as_posix(): path for path in walk(folder, keep)}


def read_all(paths: dict[str, Path], names: Iterable[str]) -> Files:
    return {name: paths[name].read_bytes() for name in names}


def is_named_in(name: str, text: str) -> bool:
    """Whether code or prose names this file, or imports it."""
    path = PurePosixPath(name)
    if path.suffix == ".py":
        module = re.escape(path.parts[0].removesuffix(".py"))
        return bool(re.search(rf"(?m)^\s*(from|import)\s+([\w., ]*,\s*)?{module}\b", text))
    return bool(re.search(rf"(?<![\w.-]){re.escape(path.name)}(?![\w-])", text))


def with_what_they_need(chosen: set[str], paths: dict[str, Path]) -> set[str]:
    """These files, and those that the modules among them import or name."""
    while True:
        modules = [paths[name] for name in chosen if name.endswith(".py")]
        text = "\n".join(path.read_text("utf-8", "replace") for path in modules)
        more = {name for name in paths.keys() - chosen if is_named_in(name, text)}
        more = {name for name in more if not PRIVATE_NAME.search(name)}
        if not more:
            return chosen
        chosen = chosen | more
