"""Writes findings into a record, and gives its failures and named mistakes their lines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from grader.checking.outcome import WRONG
from grader.core.record import CheckResult, Finding, Location, NamedMistake, Record
from grader.core.wording.checking import Checking


@dataclass(frozen=True)
class Clue:
    finding: Finding
    name: str  # the required name whose checks show it
    checks: frozenset[str]  # those that fail because of it


def revised(
    record: Record,
    clues: Sequence[Clue],
    blamed: Mapping[str, Location],
    unblocked: Mapping[str, str],
) -> Record:
    """`blamed` has lines by check id. `unblocked` has, by check id, the name that held it up."""
    checks = [_revised_check(check, clues, blamed, unblocked) for check in record.checks]
    mistakes: list[NamedMistake] = []
    mistake_of: dict[Clue, str] = {}
    for mistake in record.mistakes:
        explained = [check for check in checks if check.mistake == mistake.id]
        if not explained:  # it was the echo of a fault elsewhere
            continue
        clue = _only_clue(explained, clues)
        if clue:
            mistake_of.setdefault(clue, mistake.id)
        location = clue.finding.location if clue else blamed.get(explained[0].id, mistake.location)
        mistakes.append(replace(mistake, location=location))
    findings: dict[object, Finding] = {}
    for clue in clues:
        finding = replace(clue.finding, mistake=mistake_of.get(clue))
        findings.setdefault((finding.location, finding.fix), finding)
    return replace(record, checks=checks, mistakes=mistakes, findings=list(findings.values()))


def _revised_check(
    check: CheckResult,
    clues: Sequence[Clue],
    blamed: Mapping[str, Location],
    unblocked: Mapping[str, str],
) -> CheckResult:
    if check.id in unblocked and check.status in WRONG:
        return CheckResult(
            id=check.id,
            title=check.title,
            case=check.case,
            hidden=check.hidden,
            subject=check.subject,
            status="blocked",
            points=check.points,
            max_points=check.max_points,
            message=Checking.RESTS_ON(name=unblocked[check.id]),
            passes_once_repaired=True,
        )
    if check.id in unblocked:
        return replace(check, passes_once_repaired=True)
    if check.status not in WRONG:
        return check
    lines = [clue.finding.location for clue in clues if check.id in clue.checks]
    return replace(check, location=blamed.get(check.id) or next(iter(lines), check.location))


def _only_clue(explained: Sequence[CheckResult], clues: Sequence[Clue]) -> Clue | None:
    """None if several lines could be behind the first check that a mistake explains."""
    behind = [clue for clue in clues if explained[0].id in clue.checks]
    return behind[0] if len(behind) == 1 else None
