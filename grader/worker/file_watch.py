"""Notices when the code looks for a file that a skipped statement may have been meant to write."""

import builtins
import contextlib
import functools
import io
import os
import re
import sqlite3
from collections.abc import Callable, Collection
from typing import Any

# Unlike those that are called by name, these two are not watched.
_exists = functools.partial(os.access, mode=os.F_OK)
_scandir = os.scandir


def files_in(folder: str) -> set[str]:
    """Without hidden ones, which are the caches of libraries."""
    files = set()
    pending = [folder]
    while pending:
        with contextlib.suppress(OSError), _scandir(pending.pop()) as entries:
            for entry in entries:
                if entry.name.startswith("."):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
                else:
                    files.add(entry.path)
    return files


class FileWatch:
    """A suspect file is absent or was handed in, and the program has a word of its path."""

    def __init__(self, words: Collection[str], handed_in: Collection[str]) -> None:
        self.has_suspect = False
        self._words = set(words)
        self._folder = os.getcwd()
        self._handed_in = {os.path.abspath(name) for name in handed_in}
        sqlite3.connect = self._watched(sqlite3.connect, self._note_file)
        builtins.open = io.open = self._watched(io.open, self._note_open)
        os.stat = self._watched(os.stat, self._note_file)
        os.listdir = self._watched(os.listdir, self._note_listing)
        os.scandir = self._watched(os.scandir, self._note_listing)

    def _watched(self, function: Callable[..., Any], note: Callable[..., None]) -> Any:
        class Watched(functools.partial[Any]):
            """Not a function, which would turn into a method where a class stores it."""

            def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
                with contextlib.suppress(TypeError, ValueError, OSError):  # it is no path
                    note(*args, **kwargs)
                return function(*args, **kwargs)

        return functools.update_wrapper(Watched(function), function)

    def _note_open(self, file: Any, mode: str = "r", *_: Any, **__: Any) -> None:
        if "w" not in mode:
            self._note_file(file)

    def _note_file(self, path: Any, *_: Any, **__: Any) -> None:
        full = os.path.abspath(os.fsdecode(path))
        if not self._is_inside(full) or re.search(r"\.(py|ipynb)\b", full):
            return
        words = re.findall(r"[^\W\d_]+", full.removeprefix(self._folder))
        may_be_named = not words or not self._words.isdisjoint(words)
        if may_be_named and (full in self._handed_in or not _exists(full)):
            self.has_suspect = True

    def _note_listing(self, path: Any = ".") -> None:
        self.has_suspect |= self._is_inside(os.path.abspath(os.fsdecode(path)))

    def _is_inside(self, full: str) -> bool:
        """The folder is also the home folder, where libraries look for hidden settings."""
        is_hidden = full.startswith(os.path.join(self._folder, "."))
        return full.startswith(self._folder) and not is_hidden
