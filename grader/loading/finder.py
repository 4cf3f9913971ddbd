"""Which file of a submission an import means."""

import posixpath
from collections.abc import Iterable

ROOT = "submitted"


class Finder:
    """Knows modules by stem: `submitted/lib/util` for lib/util.py or lib/util/__init__.py."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.files: dict[str, str] = {ROOT: ""}  # "" for a folder without an __init__.py
        self._by_name: dict[str, list[str]] = {}
        for path in sorted(paths):
            self.add(path)

    @staticmethod
    def stem_of(path: str) -> str:
        return f"{ROOT}/{path[:-3]}".removesuffix("/__init__")

    def add(self, path: str) -> None:
        if not path.endswith(".py"):
            return
        stem, file = self.stem_of(path), path
        while file or stem not in self.files:
            self.files[stem] = file
            self._by_name.setdefault(posixpath.basename(stem), []).append(stem)
            stem = posixpath.dirname(stem) or ROOT
            file = ""  # the folders above it are packages too

    def relative(self, importer: str, level: int, dotted: str) -> str | None:
        stem = posixpath.normpath(f"{ROOT}/{importer}{'/..' * level}/{dotted.replace('.', '/')}")
        return stem if stem in self.files else None

    def absolute(self, importers: list[str], dotted: str) -> str | None:
        """Beside an importer if possible, else anywhere: sys.path may have been extended."""
        for importer in importers:
            if stem := self.relative(importer, 1, dotted):
                return stem
        stems = self._by_name.get(dotted.rpartition(".")[2], [])
        ending = "/" + dotted.replace(".", "/")
        return min((stem for stem in stems if stem.endswith(ending)), key=len, default=None)
