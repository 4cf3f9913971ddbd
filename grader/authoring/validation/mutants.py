"""Mechanical changes to a reference solution, one at a time."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from grader.diagnosis.edits.generic import generic_edits, scopes_of
from grader.diagnosis.edits.scope import Surroundings, imports_of
from grader.diagnosis.edits.snippet import PLAIN_SLIP, Snippet, apply_edits


@dataclass(frozen=True)
class Mutant:
    label: str
    source: str


def mutants_of(source: str) -> Iterator[Mutant]:
    """The edits that would mend the plainest slips make such slips, too."""
    snippet = Snippet(source)
    imports = imports_of(snippet.tree)
    around = Surroundings(names=frozenset(imports), imports=imports)
    edits = [edit for scope in scopes_of(snippet, around) for edit in generic_edits(scope)]
    seen = {ast.dump(snippet.tree)}
    for edit in sorted(edits, key=lambda edit: edit.line):
        if edit.cost != PLAIN_SLIP:
            continue
        mutated = apply_edits(source, [edit])
        try:
            tree = ast.dump(ast.parse(mutated))
        except SyntaxError:  # the edits know lines and brackets, and not the whole grammar
            continue
        if tree not in seen:
            seen.add(tree)
            old = snippet.lines[edit.start - 1].strip()
            new = edit.text.strip().partition("\n")[0] or "pass"
            yield Mutant(f"line {edit.line}: `{old}` -> `{new}`", mutated)
