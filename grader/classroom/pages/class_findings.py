"""What a class's records show about one exercise, gathered one record at a time."""

import re
from collections import Counter
from dataclasses import dataclass, field

from grader.classroom.gradebook.model import Student
from grader.core.record import CheckResult, Record
from grader.report.summary import FAILURES, distinct_mistakes

BINS = 10
_NUMBER = re.compile(r"-?\d[\d.,e+-]*")


@dataclass
class CheckTally:
    title: str
    hidden: bool
    passed: int = 0
    tried: int = 0


@dataclass
class Group:
    """Students with one thing in common."""

    title: str
    message: str
    actual: str = ""
    expected: str = ""
    students: list[Student] = field(default_factory=list)


@dataclass
class Findings:
    checks: dict[str, CheckTally] = field(default_factory=dict)
    _mistakes: dict[str, Group] = field(default_factory=dict)
    _alike: dict[tuple[str, ...], Group] = field(default_factory=dict)

    def add(self, student: Student, record: Record) -> None:
        passes: dict[str, bool] = {}
        for check in record.checks:
            if check.status != "skipped":
                name = check.id.partition("[")[0]
                self.checks.setdefault(name, CheckTally(check.title, check.hidden))
                passes[name] = passes.get(name, True) and check.status == "passed"
        for name, has_passed in passes.items():
            self.checks[name].tried += 1
            self.checks[name].passed += has_passed
        for mistake in distinct_mistakes(record):
            group = self._mistakes.setdefault(mistake.id, Group(mistake.id, mistake.message))
            group.students.append(student)
        if first := _first_unexplained(record):
            # A class gets the same inputs, so the same fault gives the same wrong value.
            sign = (first.id, _NUMBER.sub("", first.message[:300]), first.actual[:300])
            shown = Group(
                first.title, first.message[:600], first.actual[:600], first.expected[:600]
            )
            self._alike.setdefault(sign, shown).students.append(student)

    @property
    def mistakes(self) -> list[Group]:
        return sorted(self._mistakes.values(), key=lambda group: -len(group.students))

    @property
    def alike(self) -> list[Group]:
        groups = (group for group in self._alike.values() if len(group.students) > 1)
        return sorted(groups, key=lambda group: -len(group.students))


def _first_unexplained(record: Record) -> CheckResult | None:
    failures = [check for check in record.checks if check.status in FAILURES]
    # A named mistake also accounts for whatever else goes wrong in the same place.
    named = {check.location for check in failures if check.mistake}
    return next((c for c in failures if not c.mistake and c.location not in named), None)


def histogram(scores: list[float], max_score: float) -> list[int]:
    """A count for each tenth of the range, and a last one for full marks."""
    counts = Counter(
        min(round(score * 100) * BINS // max(round(max_score * 100), 1), BINS) for score in scores
    )
    return [counts[index] for index in range(BINS + 1)]
