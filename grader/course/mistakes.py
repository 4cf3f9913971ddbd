"""Known mistakes, as authors write them in mistakes.py."""

import ast
import inspect
import re
import runpy
import sys
import textwrap
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from grader.core.errors import AuthorError
from grader.course.exercise import Exercise


def _caller() -> str:
    frame = inspect.currentframe()
    while frame and frame.f_globals["__name__"] == __name__:
        frame = frame.f_back
    return f"{frame.f_code.co_filename}, line {frame.f_lineno}" if frame else ""


@dataclass(frozen=True)
class Variant:
    """The reference solution with one function or class made wrong.

    `change` maps pieces of its source to what replaces them, or is its whole new source. Later
    lines of a replacement are indented like the line on which it starts. `raises` is a regular
    expression for "ExceptionType: text", for when the text depends on how the code is written.
    """

    function: str
    change: Mapping[str, str] | str
    raises: str | None = None
    place: str = field(default_factory=_caller, init=False, repr=False)

    def apply(self, reference: str) -> str:
        nodes = ast.parse(reference).body
        node = next((n for n in nodes if getattr(n, "name", None) == self.function), None)
        if not isinstance(node, ast.FunctionDef | ast.ClassDef):
            raise AuthorError(f"{self.place}: the reference has no `{self.function}`.")
        lines = reference.splitlines(keepends=True)
        first = min(part.lineno for part in (node, *node.decorator_list)) - 1
        source = "".join(lines[first : node.end_lineno])
        if isinstance(self.change, str):
            source = textwrap.dedent(self.change).strip() + "\n"
        else:
            for old, new in self.change.items():
                source = self._replace(source, old, new)
        return "".join([*lines[:first], source, *lines[node.end_lineno :]])

    def _replace(self, source: str, old: str, new: str) -> str:
        if (count := source.count(old)) != 1:
            raise AuthorError(
                f"{self.place}: {old!r} occurs {count} times in the reference's "
                f"`{self.function}`; it must occur once."
            )
        before, _, after = source.partition(old)
        line = (before + old)[before.rfind("\n") + 1 :]
        indent = line[: len(line) - len(line.lstrip(" "))]
        return before + new.replace("\n", "\n" + indent) + after


class Mistake:
    """A name, what the learner is told, and the wrong variants that show the behaviour.

    With `raises`, an exception that matches is given this name in any function. Without `says`,
    the text is that of the course-wide mistake of the same name, in solutions/mistakes.py.
    """

    def __init__(
        self, id: str, *variants: Variant, says: str = "", raises: str | None = None
    ) -> None:
        self.id = id
        self.variants = variants
        self.says = " ".join(says.split())
        self.raises = raises
        self.place = _caller()
        for pattern in (raises, *(variant.raises for variant in variants)):
            re.compile(pattern or "")


@dataclass(frozen=True)
class KnownVariant:
    label: str  # unique within the exercise
    mistake: Mistake
    variant: Variant


@dataclass(frozen=True)
class Catalogue:
    mistakes: tuple[Mistake, ...]  # the exercise's own first, then the course's
    variants: tuple[KnownVariant, ...]

    def explanation(self, id: str, function: str) -> str | None:
        """The text for `id`, preferring one that was written about `function`."""
        same_name = [mistake for mistake in self.mistakes if mistake.id == id]
        same_name.sort(key=lambda m: all(v.function != function for v in m.variants))
        return same_name[0].says if same_name else None


def load_catalogue(exercise: Exercise) -> Catalogue:
    solutions = exercise.solution_folder.parent
    with _importing_from(solutions):
        shared = _read(solutions / exercise.mistakes.name)
        own = _read(exercise.mistakes)
    variants: dict[str, KnownVariant] = {}
    for mistake in (*shared, *own):
        mistake.says = mistake.says or next((m.says for m in shared if m.id == mistake.id), "")
        if not mistake.says:
            raise AuthorError(f"{mistake.place}: `{mistake.id}` has no `says` text.")
    for mistake in own:
        for variant in mistake.variants:
            if variant.function not in exercise.signatures:
                raise AuthorError(f"{variant.place}: `{variant.function}` is not a required name.")
            stem = f"{mistake.id} in {variant.function}"
            labels = (stem, *(f"{stem} ({n})" for n in range(2, len(variants) + 2)))
            label = next(label for label in labels if label not in variants)
            variants[label] = KnownVariant(label, mistake, variant)
    return Catalogue((*own, *shared), tuple(variants.values()))


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Lets exercises share variants through modules in solutions/."""
    already_loaded = set(sys.modules)
    sys.path.append(str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        for name in {path.stem for path in folder.glob("*.py")} - already_loaded:
            sys.modules.pop(name, None)


def _read(path: Path) -> list[Mistake]:
    if not path.is_file():
        return []
    try:
        mistakes = runpy.run_path(str(path)).get("MISTAKES")
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        line = lines[-1] if lines else getattr(error, "lineno", 1)
        raise AuthorError(f"{path}, line {line}: {type(error).__name__}: {error}") from error
    if not isinstance(mistakes, list) or not all(isinstance(m, Mistake) for m in mistakes):
        raise AuthorError(f"{path}: MISTAKES must be a list of Mistake objects.")
    return mistakes
