"""Commands for a student to copy."""

import os
import re
import shlex

_BARE = re.compile(r"[\w./:+-]+")
_BARE_ON_WINDOWS = re.compile(r"[\w./:+\\-]+")
_LIVE_IN_DOUBLE_QUOTES = re.compile(r'["$`!\\]')


def command_line(*arguments: str) -> str:
    """`grade` with these arguments, written so that bash, zsh and cmd.exe read it alike."""
    return " ".join(["grade", *map(_quoted, arguments)])


def _quoted(word: str) -> str:
    is_windows = os.name == "nt"
    bare = _BARE_ON_WINDOWS if is_windows else _BARE
    if bare.fullmatch(word):
        return word
    # cmd.exe knows no single quotes.
    if is_windows or not _LIVE_IN_DOUBLE_QUOTES.search(word):
        return f'"{word}"'
    return shlex.quote(word)
