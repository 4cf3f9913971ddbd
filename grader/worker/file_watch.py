"""Notices when the code looks for a file that a skipped statement may have been meant to write."""

import builtins
import contextlib
import functools
import io
import os
import re
from collections.abc import Callable, Collection
from typing import Any

_exists = functools.partial(os.access, mode=os.F_OK)  # unlike os.path.exists, it is not watched


class FileWatch:
    """A suspect file is absent or was handed in, and skipped code has a word of its name."""

    def __init__(self, words: Collection[str], handed_in: Collection[str]) -> None:
        self.has_suspect = False
        self._words = set(words)
        self._folder = os.getcwd()
        self._handed_in = {os.path.abspath(name) for name in handed_in}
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
        if not full.startswith(self._folder) or re.search(r"\.(py|ipynb)\b", full):
            return
        word = re.search(r"[^\W\d_]+", os.path.basename(full))
        if word and word[0] in self._words and (full in self._handed_in or not _exists(full)):
            self.has_suspect = True

    def _note_listing(self, path: Any = ".") -> None:
        full = os.path.abspath(os.fsdecode(path))
        if full == self._folder or os.path.basename(full) in self._words:
            self.has_suspect |= full.startswith(self._folder)
