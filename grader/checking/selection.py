"""Picking one check out of an exercise's."""

import difflib
from collections.abc import Sequence

from grader.checking.check import Check
from grader.core.errors import UsageError


def named(checks: Sequence[Check], name: str) -> list[Check]:
    """The cases of the check `name`, or the one case `name[case]`. `test_` may be left out."""
    full = f"test_{name.casefold().removeprefix('test_')}"
    if found := [c for c in checks if {full, name} & {c.id.casefold(), c.name.casefold(), c.name}]:
        return found
    names = list(dict.fromkeys(check.name for check in checks))
    close = difflib.get_close_matches(full, names, n=1, cutoff=0.8)
    advice = f"Did you mean {close[0]}?" if close else f"There are {', '.join(names)}."
    raise UsageError(f"There is no check {name!r} to run. {advice}")


def with_prerequisites(wanted: Sequence[Check], checks: Sequence[Check]) -> list[Check]:
    ids = {check.id for check in wanted}
    needed: set[str] = set()
    kept = []
    for check in reversed(checks):
        if check.id in ids or check.name in needed:
            needed.update(check.needs)
            kept.append(check)
    return kept[::-1]
