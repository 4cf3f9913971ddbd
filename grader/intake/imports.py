"""What a file imports, read from its text so that a syntax error hides nothing."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import PurePosixPath

from msgspec import Struct

from grader.core import limits
from grader.core.source import cells

_STATEMENT = re.compile(
    r"(?m)(?:^|[;:])[ \t]*+(?:from *+([\w.]++) *+)?import\b *+(\([^()]*+\)|[^\n;]*+)"
)
_NAME = re.compile(r"([\w.]++|\*)(?:\s++as\s++(\w++))?")
_MAX_IMPORTS = 2000


class Import(Struct, frozen=True, array_like=True):
    module: str  # with its leading dots, if it is relative
    name: str = ""  # what `from` takes out of the module
    bound: str = ""  # and what that is called here

    @property
    def level(self) -> int:
        return len(self.module) - len(self.module.lstrip("."))

    @property
    def stems(self) -> list[str]:
        """`from a.b import c` may run the files of `a`, `a/b` and `a/b/c`."""
        parts = [part for part in f"{self.module}.{self.name}".split(".") if part.isidentifier()]
        return ["/".join(parts[:end]) for end in range(1, len(parts[: limits.FOLDER_DEPTH]) + 1)]


def code_text(path: str, data: bytes) -> str:
    """A file's code, without a notebook's outputs. Raises Unreadable."""
    cells.refuse_other_formats(path, data)
    if not cells.is_notebook(path, data):
        text = cells.python_text(path, data)
    else:
        text = "\n".join(source.text for source in cells.code_cells(path, data))
    return text[: limits.SOURCE_BYTES]  # the loader refuses more


def imports_in(text: str) -> tuple[Import, ...]:
    found = []
    for module, names in _STATEMENT.findall(re.sub(r"#.*|\\\n", " ", text)):
        for name, alias in _NAME.findall(names):
            found.append(Import(module, name, alias or name) if module else Import(name))
    return tuple(dict.fromkeys(found))[:_MAX_IMPORTS]


def distance(path: str, other: str) -> int:
    """How many folders lie between two files."""
    return len(_folders_above(path) ^ _folders_above(other))


@lru_cache(maxsize=limits.ENTRIES)
def _folders_above(path: str) -> frozenset[str]:
    return frozenset(map(str, PurePosixPath(path).parents))


class ModuleIndex:
    """Finds the files that an import may mean, in any folder: sys.path may have been extended."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_ending: dict[str, list[str]] = {}
        for path in sorted(path for path in paths if path.endswith(".py")):
            parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
            for start in range(len(parts)):
                self._by_ending.setdefault("/".join(parts[start:]), []).append(path)

    def files_of(self, found: Import, importer: str) -> Iterator[str]:
        for stem in found.stems:
            namesakes = self._by_ending.get(stem, [])[: limits.MODULES]
            others = [path for path in namesakes if path != importer]
            if others:
                yield min(others, key=lambda path: distance(importer, path))
