"""The record in a terminal: a line a check, and last the named mistakes and the score."""

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from grader.core.record import CheckResult, Location, Record
from grader.report import summary
from grader.report.text import code_spans, format_points, printable, shorten

MAX_WIDTH = 100
_MAX_NOTES = 8
_STATUS_STYLES = {"passed": "green", "todo": "yellow", "blocked": "yellow", "skipped": "dim"}


def print_record(record: Record, console: Console, command: str = "", only: bool = False) -> None:
    """With the `command` that graded it, failures say how to rerun them. `only` is for a rerun."""
    screen = _Screen(console)
    screen.write(screen.plain(f"{record.exercise}  {record.title}", "bold"))
    if record.submission:
        screen.write(screen.plain(record.submission, "dim"))
    _write_checks(screen, record, command)
    _write_notes(screen, record.notes)
    for mistake in summary.distinct_mistakes(record):
        screen.gap()
        screen.write(screen.plain(f"Mistake: {mistake.id}", "bold magenta"))
        screen.write(screen.prose(mistake.message), Text("  "))
        if mistake.location:
            screen.write(_location(screen, mistake.location), Text("  "))
    screen.gap()
    _write_score(screen, record, only)
    screen.flush()


def print_overview(records: list[Record], console: Console) -> None:
    """A line an exercise, and the total."""
    screen = _Screen(console)
    width = max((len(summary.score_text(record)) for record in records), default=0)
    for record in records:
        style = "green" if record.all_passed else ""
        lead = screen.plain(f"{record.exercise}  {summary.score_text(record):>{width}}  ", style)
        body = screen.plain(f"{record.title}. {summary.headline(record)}")
        for mistake in summary.distinct_mistakes(record):
            body.append(screen.plain(f" {mistake.id}", "magenta"))
        screen.write(body, lead)
    score = format_points(sum(record.score or 0 for record in records))
    maximum = format_points(sum(record.max_score for record in records))
    screen.write(Text(f"Total: {score} / {maximum}", "bold"))
    screen.flush()


def print_hints(hints: Sequence[str], shown: int, ending: str, console: Console) -> None:
    """The earlier hints come again, dimmed, since each builds on them."""
    screen = _Screen(console)
    for number, hint in enumerate(hints[:shown], 1):
        lead, body = Text(f"Hint {number} of {len(hints)}: ", "bold"), screen.prose(hint)
        body.stylize("dim" if number < shown else "none")
        screen.write(body, lead)
        screen.gap()
    screen.write(screen.prose(ending))
    screen.flush()


class _Screen:
    """Gathers wrapped lines. A record's strings enter through `plain` or `prose` only."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._width = min(console.width, MAX_WIDTH)
        self._lines: list[Text] = []

    def plain(self, text: str, style: str = "") -> Text:
        encoding = self._console.encoding
        return Text(printable(text).encode(encoding, "backslashreplace").decode(encoding), style)

    def prose(self, message: str) -> Text:
        # The backticks stay, because in a pipe nothing else sets code apart.
        return Text().join(
            self.plain(f"`{piece}`", "cyan") if is_code else self.plain(piece)
            for piece, is_code in code_spans(message)
        )

    def write(self, body: Text, lead: Text | None = None) -> None:
        """Wrap `body` to the right of `lead`, so that no line of it can pose as one of ours."""
        lead = lead or Text()
        room = max(self._width - lead.cell_len, 10)
        for part in body.wrap(self._console, room, overflow="fold", tab_size=4):
            line = Text.assemble(lead, part)
            line.rstrip()
            self._lines.append(line)
            lead = Text(" " * lead.cell_len)

    def write_unbroken(self, line: Text) -> None:
        """For a command, which has to survive being copied."""
        self._lines.append(line)

    def gap(self) -> None:
        if self._lines[-1]:
            self._lines.append(Text())

    def flush(self) -> None:
        self._console.print(Text("\n").join(self._lines), soft_wrap=True)


def _write_checks(screen: _Screen, record: Record, command: str) -> None:
    word_width = max((len(summary.STATUS_WORDS[c.status]) for c in record.checks), default=0)
    points_width = max((len(_points(check)) for check in record.checks), default=0)
    screen.gap()
    reasons_given = {""}
    for check, is_repeat in summary.mark_repeats(record.checks):
        style = _STATUS_STYLES.get(check.status, "bold red")
        word = summary.STATUS_WORDS[check.status].ljust(word_width)
        lead = Text.assemble("  ", (word, style), f"  {_points(check):>{points_width}}  ")
        title = _title(screen, check)
        if check.status not in summary.FAILURES and check.message not in reasons_given:
            reasons_given.add(check.message)
            title.append(screen.plain(f" - {shorten(check.message, 2, 200)}", "dim"))
        screen.write(title + Text(" - see above", "dim") if is_repeat else title, lead)
        if check.status in summary.FAILURES and not is_repeat:
            _write_failure(screen, check, summary.own_message(check, record), command)


def _points(check: CheckResult) -> str:
    return f"{format_points(check.points)}/{format_points(check.max_points)}"


def _title(screen: _Screen, check: CheckResult) -> Text:
    title = screen.prose(check.title)
    if check.case:
        title.append(screen.plain(f" [{check.case}]", "dim"))
    if check.hidden:
        title.append(" (hidden)", "dim")
    return title


def _write_failure(screen: _Screen, check: CheckResult, message: str, command: str) -> None:
    rows = [("", screen.prose(shorten(message, 10, 1000)))] if message else []
    for fact in summary.facts(check):
        text = shorten(fact.text, 6 if fact.label == "printed" else 14, 800)
        rows.append((fact.label, screen.plain(text) if fact.is_code else screen.prose(text)))
    if check.location:
        rows.append(("your code", _location(screen, check.location)))
    for label, body in rows:
        screen.write(body, Text("    " + (label and label.ljust(11)), "dim"))
    if command and not check.hidden:
        rerun = f"{command} --check {check.id.partition('[')[0]}"
        screen.write_unbroken(screen.plain(f"    {'rerun':<11}{rerun}   # --pdb debugs it", "dim"))
    if rows:
        screen.gap()


def _location(screen: _Screen, location: Location) -> Text:
    line = shorten(location.text.strip(), 2, 200)
    return Text.assemble(screen.plain(f"{location}: "), screen.plain(line, "cyan"))


def _write_notes(screen: _Screen, notes: Sequence[str]) -> None:
    if len(notes) > _MAX_NOTES + 1:
        notes = [*notes[:_MAX_NOTES], f"{len(notes) - _MAX_NOTES:,} more notes are in the report."]
    screen.gap()
    for note in notes:
        screen.write(screen.prose(shorten(note, 6, 600)), Text("Note: ", "yellow"))


def _write_score(screen: _Screen, record: Record, only: bool) -> None:
    if record.message:
        screen.write(screen.prose(shorten(record.message, 20, 2000)), Text("  "))
        screen.gap()
    style = "bold green" if record.all_passed else "bold"
    verdict = " ".join([summary.headline(record), *summary.caveats(record)])
    if only and record.status == "graded":
        verdict = "Only this check ran, after any that it needs."
    screen.write(Text(verdict), Text(f"Score: {summary.score_text(record)}  ", style))
