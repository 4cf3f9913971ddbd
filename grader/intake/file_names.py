"""Which exercise the name of a file or folder stands for."""

import re
from collections.abc import Sequence

from grader.course.exercise import Exercise

_COPY_MARK = re.compile(r"(?i)(\(\d+\)|copy|test|[\W_])*|-\d")


class ExerciseNames:
    """Knows `ex03` in `EX3 (2).py` or `Exercise 3`, and `lab-2` in `alice_lab02.ipynb`."""

    def __init__(self, exercises: Sequence[Exercise]) -> None:
        # Longest first, so that `lab-2` is not read as `lab`.
        self._ids = sorted((exercise.id for exercise in exercises), key=len, reverse=True)
        self._any_id = re.compile("|".join(f"({_spellings(id)})" for id in self._ids), re.I)
        numbered = [id for id in self._ids if re.fullmatch(r"\D+\d+", id)]
        series = {_spellings(id, number=r"\d+") for id in numbered}
        self._any_number = re.compile("|".join(series) or "(?!)", re.I)
        self._folders = {"exercises", *(e.folder.name.casefold() for e in exercises)}

    def named_in(self, text: str) -> set[str]:
        found = self._any_id.finditer(text)
        return {self._ids[match.lastindex - 1] for match in found if match.lastindex}

    def nearest(self, path: str) -> set[str]:
        """What a file's own name stands for, or else that of the closest folder."""
        for part in reversed(path.split("/")):
            if named := self.named_in(part):
                return named
        return set()

    def is_for_absent_exercise(self, name: str) -> bool:
        """Such as `ex05.py`, where the course has an ex03 and no ex05."""
        return bool(self._any_number.search(name)) and not self.named_in(name)

    def without_exercise(self, stem: str) -> str:
        """The `alice` of `alice_ex03`. Empty if it names an exercise and nobody."""
        if stem.casefold() in self._folders:
            return ""
        rest = self._any_id.sub("", stem)
        if rest == stem:
            return stem
        return "" if _COPY_MARK.fullmatch(rest) else rest.strip(" _-.")


def _spellings(id: str, number: str = "") -> str:
    """A pattern for an id as people type it. `number` is a pattern to stand for its numbers."""
    words = re.findall(r"[0-9]+|[^\W0-9_]+", id.casefold()) or [id]
    parts = []
    for word in words:
        if word.isdecimal():
            parts.append(number or f"0*{int(word)}")
        elif word in ("ex", "exercise"):
            parts.append("ex(?:ercise)?")
        else:
            parts.append(re.escape(word))
    before = r"(?<![a-z0-9])" if words[0].isdecimal() else "(?<![a-z])"
    after = r"(?!\d)" if words[-1].isdecimal() else "(?![a-z])"
    return before + "[ _.-]?".join(parts) + after
