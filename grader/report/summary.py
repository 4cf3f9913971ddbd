"""What every view says about a record, in the same words."""

from typing import NamedTuple

from grader.core.record import CheckResult, CheckStatus, NamedMistake, Record, RecordStatus
from grader.report.text import format_points

STATUS_WORDS: dict[CheckStatus, str] = {
    "passed": "passed",
    "failed": "failed",
    "error": "error",
    "timeout": "too slow",
    "memory": "out of memory",
    "blocked": "blocked",
    "todo": "to do",
    "skipped": "skipped",
}
FAILURES: tuple[CheckStatus, ...] = ("failed", "error", "timeout", "memory")

_NOT_GRADED: dict[RecordStatus, str] = {
    "missing": "No submission was found.",
    "unreadable": "The submission could not be read.",
    "ungraded": "The grader could not finish. This is not a zero.",
}


class Fact(NamedTuple):
    """One labelled piece of evidence about a failure."""

    label: str
    text: str
    is_code: bool = True


def headline(record: Record) -> str:
    if record.status != "graded":
        return _NOT_GRADED[record.status]
    statuses = [check.status for check in record.checks if check.status != "skipped"]
    if not statuses:
        return "No checks ran."
    if record.all_passed:
        return "The public checks passed." if record.hidden_remain else "All checks passed."
    if "todo" in statuses and set(statuses) <= {"todo", "blocked"}:
        return "Not started yet."
    noun = "check" if len(statuses) == 1 else "checks"
    return f"{statuses.count('passed')} of {len(statuses)} {noun} passed."


def caveats(record: Record) -> list[str]:
    """What the score does not tell."""
    sentences = []
    if record.hidden_remain and record.status == "graded":
        lead = "More remain: the hidden" if record.all_passed else "The hidden"
        sentences.append(f"{lead} checks did not run.")
    if not record.repeatable:
        sentences.append("A check ran out of time, which a busy machine can cause.")
    return sentences


def score_text(record: Record) -> str:
    if record.score is None:
        return "not graded"
    return f"{format_points(record.score)} / {format_points(record.max_score)}"


def distinct_mistakes(record: Record) -> list[NamedMistake]:
    first: dict[str, NamedMistake] = {}
    for mistake in record.mistakes:
        first.setdefault(mistake.id, mistake)
    return [*first.values()]


def own_message(check: CheckResult, record: Record) -> str:
    """The check's message, unless a named mistake already says the same."""
    return "" if any(check.message == named.message for named in record.mistakes) else check.message


def facts(check: CheckResult) -> list[Fact]:
    inputs = "\n".join(
        f"{name} = " + value.replace("\n", "\n" + " " * (len(name) + 3))  # keep rows aligned
        for name, value in check.inputs.items()
    )
    every = [
        Fact("tried", check.tried, is_code=False),
        Fact("inputs", inputs),
        Fact("expected", check.expected),
        Fact("got", check.actual),
        Fact("printed", check.output),
    ]
    return [fact for fact in every if fact.text.strip()]


def mark_repeats(checks: list[CheckResult]) -> list[tuple[CheckResult, bool]]:
    """Pair each check with whether an earlier failure, told in full, stands for it."""
    told: set[tuple[str, str | None]] = set()
    marked = []
    for check in checks:
        causes = {
            ("mistake", check.mistake),
            ("function", check.id.partition("[")[0]),
            ("message", check.message),
        }
        is_repeat = check.status in FAILURES and not told.isdisjoint(causes)
        if check.status in FAILURES and not is_repeat:
            told.update(cause for cause in causes if cause[1])
        marked.append((check, is_repeat))
    return marked
