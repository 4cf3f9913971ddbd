"""Which libraries are installed, found out without importing any."""

import sys
from functools import lru_cache
from importlib.machinery import ModuleSpec
from importlib.util import find_spec


@lru_cache(maxsize=1024)
def _spec(name: str) -> ModuleSpec | None:
    try:
        return find_spec(name) if name.isidentifier() else None
    except (ImportError, ValueError):
        return None


def is_library(name: str) -> bool:
    """Whether a top-level name belongs to a library. A mere folder on the path is none."""
    if name in sys.stdlib_module_names:
        return True
    spec = _spec(name)
    return spec is not None and spec.origin is not None
