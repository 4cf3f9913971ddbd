"""What every view says about a record, in the same words."""

from typing import NamedTuple

from grader.core.phrase import Message, Phrase
from grader.core.record import CheckResult, CheckStatus, NamedMistake, Record, RecordStatus
from grader.core.wording.loading import ROUTINE_NOTES
from grader.core.wording.report import Label, Report
from grader.report.text import abridge, format_points

STATUS_WORDS: dict[CheckStatus, Phrase] = {
    "passed": Label.PASSED,
    "failed": Label.FAILED,
    "error": Label.ERROR,
    "timeout": Label.TIMEOUT,
    "memory": Label.MEMORY,
    "blocked": Label.BLOCKED,
    "todo": Label.TODO,
    "skipped": Label.SKIPPED,
}
FAILURES: tuple[CheckStatus, ...] = ("failed", "error", "timeout", "memory")

_NOT_GRADED: dict[RecordStatus, Phrase] = {
    "missing": Report.MISSING,
    "unreadable": Report.UNREADABLE,
    "ungraded": Report.UNGRADED,
}
_BRIEF_INPUT_CHARS = 40


class Fact(NamedTuple):
    """One labelled piece of evidence about a failure."""

    label: Message
    text: str
    is_code: bool = True


class Directions(NamedTuple):
    """Commands and paths that a report offers. Each may be empty, as on a feedback page."""

    grade: str = ""  # the command that made this report
    hint: str = ""
    task: str = ""
    next_task: str = ""
    file: str = ""
    report: str = ""
    is_watched: bool = False  # saving the file grades it

    def rerun(self, check: CheckResult) -> str:
        if not self.grade or check.hidden:
            return ""
        return f"{self.grade} --check {function_of(check)}"

    def steps(self, record: Record) -> list[tuple[Message, str]]:
        """What to do after reading this record, each with its label."""
        grade = "" if self.is_watched else self.grade
        if record.all_passed:
            steps = [(Label.NEXT, self.next_task)]
        elif record.status == "ungraded":
            steps = []
        elif record.status == "unreadable":
            steps = [(Label.EDIT, self.file), (Label.GRADE, grade)]
        elif any(check.status in FAILURES for check in record.checks):
            steps = [(Label.HINT, self.hint)]
        else:
            steps = [(Label.TASK, self.task), (Label.EDIT, self.file), (Label.GRADE, grade)]
        return [(label(), text) for label, text in steps if text]


NO_DIRECTIONS = Directions()


def headline(record: Record) -> Message:
    if record.status != "graded":
        return _NOT_GRADED[record.status]()
    statuses = [check.status for check in record.checks if check.status != "skipped"]
    if not statuses:
        return Report.NO_CHECKS()
    if record.all_passed:
        return Report.PUBLIC_PASSED() if record.hidden_remain else Report.ALL_PASSED()
    if not has_started(record):
        return Report.NOT_STARTED()
    if len(statuses) == 1:
        return Report.ONLY_CHECK_FAILED()
    return Report.SOME_PASSED(passed=statuses.count("passed"), count=len(statuses))


def has_started(record: Record) -> bool:
    if record.status != "graded":
        return record.status != "missing"
    if record.holds:  # such as work under other names
        return True
    return any(check.status not in ("todo", "blocked", "skipped") for check in record.checks)


def caveats(record: Record) -> list[Message]:
    """What the score does not tell."""
    sentences = []
    if record.hidden_remain and record.status == "graded":
        sentences.append(Report.HIDDEN_REMAIN())
    if not record.repeatable:
        sentences.append(Report.BUSY_MACHINE())
    return sentences


def score_text(record: Record) -> str:
    if record.score is None:
        return Label.NOT_GRADED()
    return f"{format_points(record.score)} / {format_points(record.max_score)}"


def reason(record: Record) -> str:
    """Why the record is not graded, unless a finding shows that at its line."""
    return "" if record.status == "unreadable" and record.findings else record.message


def waiting_for(record: Record) -> list[str]:
    """Why checks did not run, where no failure is the reason."""
    statuses = {check.status for check in record.checks}
    if statuses.intersection(FAILURES):
        return []
    wanted = ("todo", "skipped") if "todo" in statuses else ("blocked", "skipped")
    messages = [check.message for check in record.checks if check.status in wanted]
    return [message for message in dict.fromkeys(messages) if message]


def is_routine(note: str) -> bool:
    """Whether it is a note that nearly every notebook gets, and that calls for no action."""
    return isinstance(note, Message) and note.phrase in ROUTINE_NOTES


def distinct_mistakes(record: Record) -> list[NamedMistake]:
    first: dict[str, NamedMistake] = {}
    for mistake in record.mistakes:
        first.setdefault(mistake.id, mistake)
    return [*first.values()]


def function_of(check: CheckResult) -> str:
    """The name that the cases of a check share."""
    return check.id.partition("[")[0]


def own_message(check: CheckResult, record: Record) -> str:
    """The check's message, unless a named mistake already says the same."""
    return "" if any(check.message == named.message for named in record.mistakes) else check.message


def brief_inputs(check: CheckResult) -> list[str]:
    """Each input as `x = tensor (20, 3)`. A record of an older release has no shapes."""
    values = check.inputs | check.shapes
    return [f"{name} = {abridge(value, _BRIEF_INPUT_CHARS)}" for name, value in values.items()]


def facts(check: CheckResult) -> list[Fact]:
    inputs = "\n".join(
        f"{name} = " + value.replace("\n", "\n" + " " * (len(name) + 3))  # keep rows aligned
        for name, value in check.inputs.items()
    )
    every = [
        Fact(Label.TRIED(), check.tried, is_code=False),
        Fact(Label.INPUTS(), inputs),
        Fact(Label.EXPECTED(), check.expected),
        Fact(Label.GOT(), check.actual),
        Fact(Label.PRINTED(), check.output),
    ]
    return [fact for fact in every if fact.text.strip()]
