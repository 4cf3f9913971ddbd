"""A record as Gradescope's results.json."""

from typing import Any

from grader.core.record import CheckResult, Record
from grader.core.student_view import for_student
from grader.report import summary
from grader.report.text import printable, shorten

# The format has no way to give no score.
UNGRADED = {
    "score": 0,
    "output": "Not graded: the autograder could not finish. The 0 is no grade, and no fault of "
    "yours. Submit again, and tell the course staff if this message stays.",
    "output_format": "text",
    "extra_data": {"status": "ungraded"},
}


def to_results(whole: Record) -> dict[str, Any]:
    if whole.score is None:
        return UNGRADED
    record = for_student(whole)
    shown = {check.mistake for check in record.checks}
    mistakes = [m for m in summary.distinct_mistakes(record) if m.id in shown]
    paragraphs = [record.message, *(f"{m.id}: {m.message}" for m in mistakes), *record.notes]
    return {
        "score": record.score,
        "output": printable("\n\n".join(filter(None, paragraphs))),
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "stdout_visibility": "hidden",
        "extra_data": {"status": record.status},
        "tests": [_test(check) for check in record.checks],
    }


def _test(check: CheckResult) -> dict[str, Any]:
    lines = [check.message, *(f"{fact.label}: {fact.text}" for fact in summary.facts(check))]
    if check.location:
        lines.append(f"{check.location}: {check.location.text.strip()}")
    return {
        "name": f"{check.title} [{check.case}]" if check.case else check.title,
        "score": check.points,
        "max_score": check.max_points,
        "status": "passed" if check.status in ("passed", "skipped") else "failed",
        "output": printable(shorten("\n".join(filter(None, lines)), 200, 10_000)),
        "visibility": "hidden" if check.hidden else "visible",
    }
