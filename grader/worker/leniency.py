"""Lets a function be defined although one of its default values cannot be evaluated.

No value is made up for it: a call that needs the default raises the error that it raised.
"""

import builtins
import sys
from dataclasses import dataclass

DEFAULT = "__default_value__"
REQUIRE = "__require_defaults__"


@dataclass(frozen=True)
class _Unavailable:
    error: Exception


def install() -> None:
    """Make the two names that `loading/compiling.py` writes into a definition."""
    setattr(builtins, DEFAULT, _default_value)
    setattr(builtins, REQUIRE, _require_defaults)


def _default_value(expression: str) -> object:
    definer = sys._getframe(1)
    try:
        return eval(expression, definer.f_globals, definer.f_locals)
    except Exception as error:
        return _Unavailable(error)


def _require_defaults(*values: object) -> None:
    for value in values:
        if isinstance(value, _Unavailable):
            raise value.error.with_traceback(None)
