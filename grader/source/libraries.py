"""Which libraries are installed, found out without importing any."""

import sys
from functools import lru_cache
from importlib.machinery import ModuleSpec, PathFinder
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


def is_installed(dotted: str) -> bool:
    top, _, rest = dotted.partition(".")
    if is_library(top):
        return True
    if (spec := _spec(top)) is None:
        return False
    # `google` is there for any of its packages, so `google.colab` needs a look inside.
    folders = list(spec.submodule_search_locations or ())
    return not rest or PathFinder.find_spec(rest.partition(".")[0], folders) is not None
