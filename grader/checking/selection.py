"""Picking one check out of an exercise's."""

import difflib
from collections.abc import Sequence

from grader.checking.check import Check
from grader.core.errors import UsageError
from grader.core.wording.checking import Checking


def named(checks: Sequence[Check], name: str) -> list[Check]:
    """The cases of the check `name`, or the one case `name[case]`. `test_` may be left out."""
    full = f"test_{name.casefold().removeprefix('test_')}"
    found = [c for c in checks if {full, name} & {c.id.casefold(), c.name.casefold(), c.name}]
    if found:
        return found
    names = list(dict.fromkeys(check.name for check in checks))
    close = difflib.get_close_matches(full, names, n=1, cutoff=0.8)
    if close:
        raise UsageError(Checking.MISSPELT_CHECK(name=name, close=close[0]))
    raise UsageError(Checking.NO_SUCH_CHECK(name=name, names=", ".join(names)))


def with_prerequisites(wanted: Sequence[Check], checks: Sequence[Check]) -> list[Check]:
    ids = {check.id for check in wanted}
    needed: set[str] = set()
    kept = []
    for check in reversed(checks):
        if check.id in ids or check.name in needed:
            needed.update(check.needs)
            kept.append(check)
    return kept[::-1]
