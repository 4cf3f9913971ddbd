"""The findings about one exercise, gathered from the records of its trials."""

from dataclasses import dataclass
from typing import Literal

from msgspec import Struct, field

from grader.core.record import CheckResult, Record
from grader.report.summary import FAILURES, score_text


@dataclass(frozen=True)
class Trial:
    """An answer whose grade is known in advance."""

    kind: Literal["right", "stub", "mistake", "mutant", "sample"]
    label: str
    source: bytes
    mistake: str = ""
    is_reference: bool = True  # or a change of it, and so in need of the files beside it
    may_pass: tuple[str, ...] = ()  # the checks from which the stub may get points
    function: str = ""  # the one that has the mistake
    group: str = ""  # of a sample, on which the search is tried: "variants" or "mutants"
    faulty_lines: frozenset[int] = frozenset()


class Located(Struct):
    """How the search for the faulty line fared on the wrong answers that it was tried on."""

    tried: int = 0
    found: int = 0  # the first finding is on a line that was changed
    missed: list[str] = []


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
    fragile: list[str] = []  # warnings on checks that a right answer could fail by chance
    located: dict[str, Located] = {}  # for "variants" and "mutants"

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
        elif trial.kind == "sample" and not record.all_passed:
            self._note_sample(trial, record)

    def _note_sample(self, trial: Trial, record: Record) -> None:
        located = self.located.setdefault(trial.group, Located())
        located.tried += 1
        if record.findings and record.findings[0].location.line in trial.faulty_lines:
            located.found += 1
        else:
            located.missed.append(trial.label)

    def conclude(self) -> None:
        catching = {name for names in self.caught_by.values() for name in names}
        self.idle_checks = [name for name in self.checks if catching and name not in catching]


def _name(check: CheckResult) -> str:
    return check.id.partition("[")[0]


def _problem(trial: Trial, record: Record) -> str:
    if record.status == "ungraded":
        return str(record.message)
    if trial.kind in ("mutant", "sample"):
        return ""
    if record.status != "graded":
        return f"{trial.label} cannot be graded. {record.message}"
    failed = [check for check in record.checks if check.status not in ("passed", "skipped")]
    first = f"{failed[0].id}: {failed[0].message}" if failed else ""
    if trial.kind == "right":
        return f"{trial.label} gets {score_text(record)}. {first}" if failed else ""
    if trial.kind == "stub":
        earning = [c.id for c in record.checks if c.points and _name(c) not in trial.may_pass]
        return f"{trial.label} gets {score_text(record)}, from {earning[0]}." if earning else ""
    if not any(check.points < check.max_points for check in failed):
        return f"{trial.label} loses no points."
    names = sorted({mistake.id for mistake in record.mistakes})
    if names != [trial.mistake]:
        return f"{trial.label} is given {' and '.join(names) or 'no name'}. {first}"
    return ""
