"""Spares a student the whole time limit for each check that runs into the same endless loop."""

import re
from collections.abc import Set

from grader.worker.program import Program

_SHARE_OF_LIMIT = 0.1
_LEAST_SECONDS = 0.5


class EndlessLoops:
    """A required name is taken for endless if it has a `while` loop, has used up a whole time
    limit, and has never come back from any call. Code that is merely slow keeps its time.
    """

    def __init__(self, program: Program, limit: float) -> None:
        self._program = program
        self._short_limit = min(limit, max(_LEAST_SECONDS, _SHARE_OF_LIMIT * limit))
        self._timed_out: set[str] = set()
        self._came_back: set[str] = set()

    def note_timeout(self, names: Set[str]) -> None:
        if len(names) == 1:  # of several, it is unknown which one it was
            self._timed_out.update(filter(self._has_while_loop, names))

    def note_return(self, names: Set[str]) -> None:
        self._came_back |= names

    def limit_for(self, names: Set[str]) -> float | None:
        """The CPU time for a call to `names`, if that is less than usual."""
        for endless in self._timed_out - self._came_back:
            definitions = self._program.definitions
            if endless in names or any(endless in definitions[name].calls for name in names):
                return self._short_limit
        return None

    def _has_while_loop(self, name: str) -> bool:
        lines = {source.name: source.text.split("\n") for source in self._program.sources}
        for source, first, last in self._program.definitions[name].rests_on:
            if any(re.match(r"\s*while\b", line) for line in lines[source][first - 1 : last]):
                return True
        return False
