"""What a kernel has run, put together as the notebook that it came from."""

import json
import re
import symtable
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from grader.core.phrase import Message
from grader.core.source.parse import COMPILE_ERRORS
from grader.core.source.stubs import seems_to_bind, seems_to_define
from grader.core.wording.intake import Notebook

_NAME_DEFINED = re.compile(r"\b(def|class) +\w+")
_MAGIC_LINE = re.compile(r"(?m)^[%!].*")
# How alike two runs must be to pass for versions of one cell, from 0 to 1.
_ALIKE = 0.85
_SOMEWHAT_ALIKE = 0.5


@dataclass(eq=False)
class Run:
    """One run of a cell."""

    count: int  # the n of `In [n]`
    text: str
    cell_id: str | None = None  # known if the front end gave it, after the grader was imported
    has_failed: bool = False

    def __post_init__(self) -> None:
        self.defines = seems_to_define(self.text)  # functions and classes
        self.binds, self.uses = _global_names(self.text)

    @cached_property
    def trigrams(self) -> set[str]:
        text = _NAME_DEFINED.sub("def", self.text)  # so that a renamed function stays alike
        return {text[start : start + 3] for start in range(len(text))}

    def likeness(self, other: "Run") -> float:
        total = len(self.trigrams) + len(other.trigrams)
        return 2 * len(self.trigrams & other.trigrams) / max(total, 1)


def _global_names(text: str) -> tuple[set[str], set[str]]:
    """The global names that a cell binds, and those that it uses."""
    try:
        with warnings.catch_warnings(action="ignore"):
            scopes = [symtable.symtable(_MAGIC_LINE.sub("", text), "cell", "exec")]
    except COMPILE_ERRORS:
        return set(seems_to_bind(text)), set()
    binds, uses = set(), set()
    while scopes:
        scope = scopes.pop()
        scopes += scope.get_children()
        for symbol in filter(symtable.Symbol.is_global, scope.get_symbols()):
            if symbol.is_assigned() or symbol.is_imported():
                binds.add(symbol.get_name())
            if symbol.is_referenced():
                uses.add(symbol.get_name())
    return binds, uses


class History:
    """Runs, grouped by cell. Without ids, that they are of one cell is a guess."""

    def __init__(self, runs: Sequence[Run], deleted_ids: Iterable[str] = ()) -> None:
        self._runs = runs
        cells: list[list[Run]] = []
        for run in runs:
            if cell := _cell_of(run, cells):
                cell.append(run)
            else:
                cells.append([run])
        deleted = set(deleted_ids)
        self._cells = [cell for cell in cells if cell[-1].cell_id not in deleted]
        self._latest = [cell[-1] for cell in self._cells]

    def as_run(self) -> list[str]:
        """The last version of each cell, with `In [n]` as cell n. No guess takes a name away."""
        texts = {run.count: run.text for run in self._latest}
        for *earlier, last in self._cells:
            for run in earlier:
                if not self._is_replaced(run, last):
                    texts[run.count] = run.text
            if earlier and self._was_needed_earlier(earlier[0], last):
                texts.setdefault(earlier[0].count, last.text)
        return [texts.get(run.count, "") for run in self._runs]

    def as_saved(self) -> list[str]:
        """The likeliest notebook: each cell once, where it was first run."""
        return [run.text for run in self._latest]

    def lost_names(self) -> Iterator[Message]:
        """Notes on what the kernel still remembers, though no cell defines it any more."""
        kept = self.as_run()
        bound = {name for run in self._runs if kept[run.count - 1] for name in run.binds}
        lost = {name: run.count for run in self._runs for name in self._orphans(run) - bound}
        for name, count in sorted(lost.items()):
            yield Notebook.NAME_IS_GONE(name=name, cell=count)

    def _is_replaced(self, run: Run, last: Run) -> bool:
        if run.cell_id and last.cell_id:
            return True
        only_imports = all(line.startswith(("import ", "from ")) for line in run.text.splitlines())
        is_harmless = run.has_failed or only_imports or run.defines or run.text == last.text
        return bool(is_harmless) and not self._orphans(run)

    def _orphans(self, run: Run) -> set[str]:
        """The names from a run that today's cells use and do not define."""
        used, bound = self._used_and_bound
        return (run.binds & used) - bound

    @cached_property
    def _used_and_bound(self) -> tuple[set[str], set[str]]:
        used = {name for run in self._latest for name in run.uses}
        return used, {name for run in self._latest for name in run.binds}

    def _was_needed_earlier(self, first: Run, last: Run) -> bool:
        """As when the imports were run again, after the cells that rest on them."""
        between = [run for run in self._latest if first.count < run.count < last.count]
        only_here = last.binds.difference(*(r.binds for r in self._latest if r.count < first.count))
        # `from torch import *` binds names that cannot be listed.
        is_needed = "import *" in last.text or any(only_here & run.uses for run in between)
        return bool(between) and is_needed and not last.has_failed


def _cell_of(run: Run, cells: list[list[Run]]) -> list[Run] | None:
    """The cell of which a run is a new version, if any."""
    for cell in cells:
        if run.cell_id and cell[-1].cell_id == run.cell_id:
            return cell
    unknown = [cell for cell in cells if not (run.cell_id and cell[-1].cell_id)]
    alike = [cell for cell in unknown if _may_be_edit(cell[-1], run)]
    return max(reversed(alike), key=lambda cell: run.likeness(cell[-1]), default=None)


def _may_be_edit(old: Run, new: Run) -> bool:
    if old.defines and old.defines <= new.defines:
        return True
    has_other_sign = old.has_failed or old.defines & new.defines
    return old.likeness(new) >= (_SOMEWHAT_ALIKE if has_other_sign else _ALIKE)


def notebook_of(texts: Iterable[str]) -> bytes:
    return json.dumps({"cells": [{"cell_type": "code", "source": text} for text in texts]}).encode()
