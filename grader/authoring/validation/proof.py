"""The findings about one exercise, gathered from the records of its trials."""

from dataclasses import dataclass
from typing import Literal

from msgspec import Struct, field

from grader.core.record import CheckResult, Record
from grader.report.summary import FAILURES, score_text


@dataclass(frozen=True)
class Trial:
    """An answer whose grade is known in advance."""

    kind: Literal["right", "stub", "mistake", "mutant"]
    label: str
    source: bytes
    mistake: str = ""
    function: str = ""  # the one that has the mistake


class Proof(Struct):
    exercise: str
    problems: dict[str, list[int]] = {}  # each with the seeds under which it showed
    right_answers: int = 0
    checks: dict[str, str] = {}  # titles by name
    caught_by: dict[str, list[str]] = {}  # for each variant of a mistake, the checks that it fails
    idle_checks: list[str] = []  # those that catch no known mistake
    skipped_checks: set[str] = field(default_factory=set)
    mutants: int = 0
    survivors: list[str] = []

    def note(self, trial: Trial, seed: int, record: Record) -> None:
        if problem := _problem(trial, record):
            self.problems.setdefault(problem, []).append(seed)
        if trial.kind == "right":
            self.checks |= {_name(check): check.title for check in record.checks}
            self.skipped_checks |= {_name(c) for c in record.checks if c.status == "skipped"}
        elif trial.kind == "mistake":
            failed = [_name(check) for check in record.checks if check.status in FAILURES]
            caught_by = {*self.caught_by.get(trial.label, ()), *failed}
            self.caught_by[trial.label] = sorted(caught_by)
        elif trial.kind == "mutant":
            self.mutants += 1
            if record.all_passed:
                self.survivors.append(trial.label)

    def conclude(self) -> None:
        catching = {name for names in self.caught_by.values() for name in names}
        self.idle_checks = [name for name in self.checks if catching and name not in catching]


def _name(check: CheckResult) -> str:
    return check.id.partition("[")[0]


def _problem(trial: Trial, record: Record) -> str:
    if record.status == "ungraded":
        return str(record.message)
    if trial.kind == "mutant":
        return ""
    if record.status != "graded":
        return f"{trial.label} cannot be graded. {record.message}"
    failed = [check for check in record.checks if check.status not in ("passed", "skipped")]
    first = f"{failed[0].id}: {failed[0].message}" if failed else ""
    if trial.kind == "right":
        return f"{trial.label} gets {score_text(record)}. {first}" if failed else ""
    if trial.kind == "stub":
        earning = [check.id for check in record.checks if check.points]
        return f"{trial.label} gets {score_text(record)}, from {earning[0]}." if earning else ""
    if not any(check.points < check.max_points for check in failed):
        return f"{trial.label} loses no points."
    names = sorted({mistake.id for mistake in record.mistakes})
    if names != [trial.mistake]:
        return f"{trial.label} is given {' and '.join(names) or 'no name'}. {first}"
    return ""
