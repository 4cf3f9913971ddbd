"""The record in a terminal: the verdict, then its causes in one screen, or else everything."""

import io
from dataclasses import dataclass

from rich.console import Console
from rich.control import Control
from rich.segment import ControlType
from rich.text import Text

from grader.core.record import Record
from grader.core.wording.report import Label, Report
from grader.report import summary
from grader.report import terminal_body as body
from grader.report.problems import problems_of
from grader.report.screen import Screen
from grader.report.summary import NO_DIRECTIONS, Directions
from grader.report.terminal_problem import ROOMS
from grader.report.text import format_points

_HEIGHT = 23  # a terminal of 24 lines, less the prompt
_ERASE_LINE = Control(ControlType.CARRIAGE_RETURN, (ControlType.ERASE_IN_LINE, 2))


@dataclass
class TerminalReport:
    """Shows one record. `show_verdict` may come first, while the faulty line is still sought."""

    console: Console
    is_verbose: bool = False
    is_one_check: bool = False
    other_lines: int = 0  # that the caller prints on the same screen
    _verdict_shown: str = ""

    def show_verdict(self, record: Record) -> None:
        self._write_verdict(record).flush()
        self._verdict_shown = self._verdict(record)
        if self.console.is_terminal and not self.console.is_dumb_terminal:
            self.console.print(Text(Report.SEARCHING(), "dim"), end="")

    def show(self, record: Record, directions: Directions = NO_DIRECTIONS) -> None:
        if self._verdict_shown:
            self.console.control(_ERASE_LINE)
        verdict = self._write_verdict(record)
        height = _HEIGHT - verdict.height - self.other_lines
        if self._verdict_shown != self._verdict(record):
            verdict.flush()
        if self.is_verbose:
            self._write_everything(record, directions).flush()
        else:
            self._write_short(record, directions, height).flush()

    def _write_short(self, record: Record, directions: Directions, height: int) -> Screen:
        """As much as fits `height`, or else as little as can be."""
        problems = problems_of(record)
        for room in ROOMS:
            screen = Screen(self.console)
            body.write_short(screen, record, problems, room, directions)
            if screen.height <= height:
                break
        return screen

    def _write_everything(self, record: Record, directions: Directions) -> Screen:
        """This is longer than a screen, so it ends with the score again."""
        screen = Screen(self.console)
        body.write_everything(screen, record, directions)
        self._write_score(screen, record)
        body.write_directions(screen, record, directions)
        return screen

    def _verdict(self, record: Record) -> str:
        if self.is_one_check and record.status == "graded":
            return Report.ONE_CHECK_RAN()
        return " ".join([summary.headline(record), *summary.caveats(record)])

    def _write_verdict(self, record: Record) -> Screen:
        screen = Screen(self.console)
        title = screen.plain(f"{record.exercise}  {record.title}", "bold")
        screen.write(Text.assemble(title, "  ", screen.plain(record.submission, "dim")))
        self._write_score(screen, record)
        return screen

    def _write_score(self, screen: Screen, record: Record) -> None:
        score = Label.SCORE(score=summary.score_text(record))
        style = "bold green" if record.all_passed else "bold"
        screen.write(screen.plain(self._verdict(record)), screen.plain(f"{score}  ", style))


def print_record(record: Record, console: Console) -> None:
    """Everything about a record, as for a log."""
    TerminalReport(console, is_verbose=True).show(record)


def as_text(record: Record) -> str:
    """The short report, without colours."""
    text = io.StringIO()
    console = Console(file=text, width=80, force_jupyter=False, force_terminal=False)
    TerminalReport(console).show(record)
    return text.getvalue()


def print_overview(records: list[Record], console: Console) -> None:
    """A line an exercise, and the total."""
    screen = Screen(console)
    width = max((len(summary.score_text(record)) for record in records), default=0)
    for record in records:
        style = "green" if record.all_passed else ""
        lead = screen.plain(f"{record.exercise}  {summary.score_text(record):>{width}}  ", style)
        told = screen.plain(f"{record.title}. {summary.headline(record)}")
        for mistake in summary.distinct_mistakes(record):
            told.append(screen.plain(f" {mistake.id}", "magenta"))
        screen.write(told, lead)
    score = format_points(sum(record.score or 0 for record in records))
    maximum = format_points(sum(record.max_score for record in records))
    screen.write(screen.plain(Label.TOTAL(score=score, maximum=maximum), "bold"))
    screen.flush()
