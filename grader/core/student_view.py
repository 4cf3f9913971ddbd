"""The record as a student may see it."""

from itertools import groupby

from msgspec.structs import replace

from grader.core.record import CheckResult, CheckStatus, Record

# Whether hidden code raised or hung says something about its input, so it reads as "failed".
_SHOWN_STATUSES = ("passed", "blocked", "todo", "skipped")


def for_student(record: Record) -> Record:
    """Reduce each hidden check, with all its cases, to one title and its points."""
    public = [check for check in record.checks if not check.hidden]
    hidden = (check for check in record.checks if check.hidden)
    by_function = groupby(hidden, key=lambda check: check.id.partition("[")[0])
    return replace(record, checks=public + [_merge(name, [*cases]) for name, cases in by_function])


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
