"""One problem in a terminal: the cause, the code round the line, and the check that shows it."""

import textwrap
from typing import NamedTuple

from rich.text import Text

from grader.core.record import CheckResult, Location, Record
from grader.core.wording.report import Label, Report
from grader.report import excerpt, summary
from grader.report.problems import Problem, has_details
from grader.report.screen import LABEL_WIDTH, Screen
from grader.report.summary import Directions
from grader.report.text import abridge, shorten

_STATUS_STYLES = {"passed": "green", "todo": "yellow", "blocked": "yellow", "skipped": "dim"}


class Room(NamedTuple):
    """How many lines each part of a problem may take."""

    context: int  # of code, on each side of the faulty line
    message: int
    tried: int
    inputs: int
    value: int  # for each of expected and got
    printed: int
    variations: int  # how many other ways of failing are told
    gaps: int = 2  # the blank lines after the verdict, and before the commands


# From the most generous down. A report takes the first that fits the screen.
ROOMS = (
    Room(context=2, message=8, tried=2, inputs=3, value=3, printed=6, variations=3),
    Room(context=2, message=6, tried=2, inputs=3, value=2, printed=2, variations=2),
    Room(context=1, message=4, tried=2, inputs=2, value=2, printed=2, variations=1),
    Room(context=1, message=4, tried=0, inputs=2, value=1, printed=2, variations=1),
    Room(context=1, message=4, tried=0, inputs=1, value=1, printed=2, variations=1, gaps=1),
    Room(context=1, message=4, tried=0, inputs=1, value=1, printed=0, variations=1, gaps=0),
    Room(context=1, message=3, tried=0, inputs=0, value=1, printed=0, variations=1, gaps=0),
    Room(context=0, message=2, tried=0, inputs=0, value=1, printed=0, variations=1, gaps=0),
)


def write_cause(screen: Screen, problem: Problem, record: Record, context: int) -> None:
    if problem.mistake:
        screen.write(screen.plain(Label.MISTAKE(name=problem.mistake.id), "bold magenta"))
        screen.write_indented(screen.prose(problem.mistake.message))
    if line := problem.line:
        place = screen.plain(Label.PLACE(source=line.source, line=line.line), "bold cyan")
        if problem.evidence:
            place = Text.assemble(place, ": ", screen.prose(shorten(problem.evidence, 6, 800)))
        screen.write(place, Text("  " if problem.mistake else ""))
        screen.write_code(excerpt.around(line, record.sources, context))


def write_failure(screen: Screen, problem: Problem, room: Room, directions: Directions) -> int:
    """Write the check that shows the problem. Returns how many checks were told."""
    check = problem.check
    if check is None:
        return 0
    if not has_details(check):
        return _write_hidden(screen, problem.checks[: room.message])
    write_heading(screen, check)
    if problem.symptom:
        message = shorten(problem.symptom, room.message, room.message * screen.width)
        screen.write_indented(screen.prose(message))
    _write_facts(screen, check, room)
    if problem.place and not problem.line:
        write_place(screen, problem.place)
    variations = problem.variations[: room.variations]
    for other in variations:
        name = other.case if other.title == check.title else summary.function_of(other)
        message = abridge(f"[{name}] {other.message}", 2 * (screen.width - LABEL_WIDTH) - 10)
        screen.write_row(Label.ALSO(), screen.prose(message))
    write_rerun(screen, check, directions)
    return 1 + len(variations)


def write_in_brief(screen: Screen, problem: Problem, record: Record, room: Room) -> int:
    """A later problem, which must not push the first off the screen. Returns the checks told."""
    write_cause(screen, problem, record, context=0)
    if problem.mistake and problem.place and not problem.line:
        write_place(screen, problem.place)
    if problem.mistake or problem.line or not problem.check:
        return 0
    write_heading(screen, problem.check)
    message = shorten(problem.symptom, room.message, room.message * screen.width)
    screen.write_indented(screen.prose(message))
    return 1


def write_heading(screen: Screen, check: CheckResult) -> None:
    screen.write(title_of(screen, check), Text.assemble(status_of(screen, check), "  "))


def status_of(screen: Screen, check: CheckResult) -> Text:
    style = _STATUS_STYLES.get(check.status, "bold red")
    return screen.plain(summary.STATUS_WORDS[check.status](), style)


def title_of(screen: Screen, check: CheckResult) -> Text:
    title = screen.prose(check.title)
    if check.case:
        title.append(screen.plain(f" [{check.case}]", "dim"))
    if check.hidden:
        title.append(screen.plain(f" ({Label.HIDDEN()})", "dim"))
    return title


def write_place(screen: Screen, location: Location) -> None:
    place = Label.PLACE(source=location.source, line=location.line)
    room = max(screen.width - LABEL_WIDTH - len(place) - 2, 30)
    code = screen.plain(textwrap.shorten(location.text[:400], room, placeholder=" ..."), "cyan")
    screen.write_row(Label.YOUR_CODE(), Text.assemble(screen.plain(f"{place}: "), code))


def write_rerun(screen: Screen, check: CheckResult, directions: Directions) -> None:
    if command := directions.rerun(check):
        screen.write_command(screen.row_label(Label.RERUN()), command)


def _write_hidden(screen: Screen, checks: list[CheckResult]) -> int:
    for check in checks:
        write_heading(screen, check)
    screen.write_indented(screen.prose(Report.HIDDEN_FAILED()))
    return len(checks)


def _write_facts(screen: Screen, check: CheckResult, room: Room) -> None:
    width = max(screen.width - LABEL_WIDTH, 20)

    def fitted(text: str, lines: int) -> str:
        # Each line but the last loses a few characters to wrapping.
        return abridge(text, lines * width - (lines - 1) * 10)

    if check.tried and room.tried:
        screen.write_row(Label.TRIED(), screen.prose(fitted(check.tried, room.tried)))
    if check.inputs and room.inputs:
        inputs = _packed(summary.brief_inputs(check), width, room.inputs)
        screen.write_row(Label.INPUTS(), screen.plain(inputs))
    if check.expected:
        expected = fitted(check.expected, room.value)
        screen.write_row(Label.EXPECTED(), screen.plain(expected, "green"))
    if check.actual:
        screen.write_row(Label.GOT(), screen.plain(fitted(check.actual, room.value), "red"))
    if check.output.strip() and room.printed:
        printed = shorten(check.output, room.printed, room.printed * width)
        screen.write_row(Label.PRINTED(), screen.plain(printed))


def _packed(items: list[str], width: int, max_lines: int) -> str:
    """Fill lines with whole items."""
    lines = [items[0]]
    for item in items[1:]:
        if len(f"{lines[-1]}, {item}, ...") <= width:
            lines[-1] += f", {item}"
        elif len(lines) < max_lines:
            lines[-1] += ","
            lines.append(item)
        else:
            lines[-1] += ", ..."
            break
    return "\n".join(lines)
