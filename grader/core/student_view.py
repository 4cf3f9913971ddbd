"""The record as a student may see it."""

from itertools import groupby
from typing import Literal

from msgspec.structs import replace

from grader.core.phrase import NO_MESSAGE
from grader.core.record import CheckResult, CheckStatus, Finding, Record

# How far a finding takes a student: to the line, to the kind of change, or to the fix.
Feedback = Literal["line", "kind", "fix"]

# Whether hidden code raised or hung says something about its input, so it reads as "failed".
_SHOWN_STATUSES = ("passed", "blocked", "todo", "skipped")


def feedback_level(setting: Feedback | None, *, marks_are_open: bool) -> Feedback:
    """The course's `feedback` if it has one. Else no fix while the work can still earn marks."""
    if setting:
        return setting
    return "kind" if marks_are_open else "fix"


def for_student(record: Record, feedback: Feedback = "line") -> Record:
    """Cut each finding down to `feedback`, and each hidden check to one title and its points."""
    public = [check for check in record.checks if not check.hidden]
    hidden = (check for check in record.checks if check.hidden)
    by_function = groupby(hidden, key=lambda check: check.id.partition("[")[0])
    merged = [_merge(name, list(cases)) for name, cases in by_function]
    findings = [_cut_down(finding, feedback) for finding in record.findings]
    return replace(record, checks=public + merged, findings=findings)


def _cut_down(finding: Finding, feedback: Feedback) -> Finding:
    if feedback == "fix":
        return finding
    if feedback == "kind":
        return replace(finding, fix=None)
    return replace(finding, fix=None, change=NO_MESSAGE)


def _merge(name: str, cases: list[CheckResult]) -> CheckResult:
    status: CheckStatus = cases[0].status
    if status not in _SHOWN_STATUSES or any(case.status != status for case in cases):
        status = "failed"
    return CheckResult(
        id=name,
        title=cases[0].title,
        hidden=True,
        status=status,
        points=round(sum(case.points for case in cases), 2),
        max_points=round(sum(case.max_points for case in cases), 2),
    )
