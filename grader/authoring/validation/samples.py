"""Picks the wrong answers on which to try the search for the faulty line."""

import difflib
import random
from collections.abc import Iterator, Sequence

from grader.authoring.validation.mutants import mutants_of
from grader.authoring.validation.proof import Trial


def samples_to_locate(reference: str, variants: Sequence[Trial], count: int) -> Iterator[Trial]:
    """Up to `count` variants and as many mutants: the same ones each time."""
    groups = {
        "variants": [(trial.label, trial.source.decode()) for trial in variants],
        "mutants": [(mutant.label, mutant.source) for mutant in mutants_of(reference)],
    }
    for group, wrong in groups.items():
        for label, source in random.Random(0).sample(wrong, min(count, len(wrong))):
            lines = changed_lines(reference, source)
            yield Trial("sample", label, source.encode(), group=group, faulty_lines=lines)


def changed_lines(right: str, wrong: str) -> frozenset[int]:
    """The lines of `wrong` that differ. For a line that is gone, those on either side."""
    matcher = difflib.SequenceMatcher(None, right.split("\n"), wrong.split("\n"), autojunk=False)
    lines: set[int] = set()
    for kind, _, _, start, end in matcher.get_opcodes():
        if kind == "delete":
            lines |= {start, start + 1}
        elif kind != "equal":
            lines |= set(range(start + 1, end + 1))
    return frozenset(lines)
