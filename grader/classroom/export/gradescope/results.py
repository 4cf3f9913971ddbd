"""A record as Gradescope's results.json."""

from typing import Any

from msgspec.structs import replace

from grader.core.record import CheckResult, Record
from grader.core.student_view import Feedback, feedback_level, for_student
from grader.core.wording.classroom import Graded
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


def to_results(whole: Record, feedback: Feedback | None) -> dict[str, Any]:
    """`feedback` is the course's setting. On Gradescope, marks are always still to be had."""
    if whole.score is None:
        return UNGRADED
    record = for_student(whole, feedback_level(feedback, marks_are_open=True))
    public = replace(record, checks=[check for check in record.checks if not check.hidden])
    paragraphs: list[str] = [Graded.PROVISIONAL()] if record.holds else []
    paragraphs += [hold.message for hold in record.holds]
    paragraphs += _explanations(public)
    held = " ".join(hold.message for hold in record.holds) or None
    return {
        "score": record.score,
        "output": printable("\n\n".join(filter(None, paragraphs))),
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "stdout_visibility": "hidden",
        "extra_data": {"status": record.status, "held": held},
        "tests": [_test(check) for check in record.checks],
    }


def _explanations(record: Record) -> list[str]:
    """Without a total, which Gradescope hides when there are hidden tests."""
    shown = {check.mistake for check in record.checks}
    mistakes = [m for m in summary.distinct_mistakes(record) if m.id in shown]
    paragraphs = [record.message, *(f"{m.id}: {m.message}" for m in mistakes)]
    for finding in record.findings:
        lines = [f"{finding.location}: {finding.message}", finding.location.text, finding.change]
        if finding.fix:
            fix = finding.fix
            phrase = Graded.FIX_INSERT if fix.end < fix.start else Graded.FIX_REPLACE
            lines += [phrase(start=fix.start, end=fix.end), fix.text.rstrip()]
        paragraphs.append("\n".join(filter(None, lines)))
    return [*paragraphs, *record.notes]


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
