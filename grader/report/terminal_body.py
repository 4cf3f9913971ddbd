"""What follows the verdict in a terminal: the causes in short, or else everything."""

from rich.text import Text

from grader.core.record import CheckResult, Record
from grader.core.wording.report import Label, Report
from grader.report import excerpt, summary
from grader.report import terminal_problem as parts
from grader.report.problems import Problem, problems_of
from grader.report.screen import Screen
from grader.report.summary import Directions
from grader.report.terminal_problem import Room
from grader.report.text import format_points, shorten

_MAX_PROBLEMS = 4
_MAX_NOTES = 3


def write_short(
    screen: Screen, record: Record, problems: list[Problem], room: Room, directions: Directions
) -> None:
    if room.gaps >= 1:
        screen.gap()
    _write_standing(screen, record)
    told = 0
    if problems:
        parts.write_cause(screen, problems[0], record, room.context)
        screen.gap()
        told += parts.write_failure(screen, problems[0], room, directions)
    for problem in problems[1:_MAX_PROBLEMS]:
        if problem.line and problem.line == problems[0].line and not problem.mistake:
            continue
        screen.gap()
        told += parts.write_in_brief(screen, problem, record, room)
    for message in summary.waiting_for(record)[: room.message]:
        screen.write_indented(screen.prose(shorten(message, 2, 200)))
    if room.printed and not any(problem.check and problem.check.output for problem in problems):
        _write_first_output(screen, record, room.printed)
    notes: list[str] = [note for note in record.notes if not summary.is_routine(note)]
    if len(notes) > _MAX_NOTES + 1:
        notes[_MAX_NOTES:] = [Report.MORE_NOTES(count=len(notes) - _MAX_NOTES)]
    _write_notes(screen, notes)
    if room.gaps >= 2:
        screen.gap()
    if told and directions.grade:
        _write_remainder(screen, record, told, directions)
    write_directions(screen, record, directions)


def write_everything(screen: Screen, record: Record, directions: Directions) -> None:
    """Every check in full, and last the causes, where the eye will be."""
    screen.gap()
    for check in record.checks:
        _write_whole_check(screen, check, record, directions)
    _write_notes(screen, list(record.notes))
    screen.gap()
    _write_standing(screen, record)
    for problem in problems_of(record):
        screen.gap()
        parts.write_cause(screen, problem, record, context=3)
        if problem.finding and problem.finding.change:
            screen.write_indented(screen.prose(problem.finding.change))
        if problem.finding:
            screen.write_code(excerpt.changed_by(problem.finding, record.sources))
    screen.gap()


def _write_standing(screen: Screen, record: Record) -> None:
    """Why the record has no score, or no final one."""
    if reason := summary.reason(record):
        screen.write_indented(screen.prose(shorten(reason, 20, 2000)))
        screen.gap()
    if record.holds:
        reasons = [Report.HELD(), *dict.fromkeys(hold.message for hold in record.holds)]
        lead = screen.plain(f"{Label.HELD()} ", "bold yellow")
        screen.write(screen.prose(shorten(" ".join(reasons), 6, 600)), lead)
        screen.gap()


def _write_first_output(screen: Screen, record: Record, max_lines: int) -> None:
    check = next((check for check in record.checks if check.output.strip()), None)
    if check:
        screen.gap()
        screen.write_indented(screen.prose(Report.PRINTED(), "dim"))
        printed = shorten(check.output, max_lines, max_lines * screen.width)
        screen.write(screen.plain(printed), Text("    "))


def _write_notes(screen: Screen, notes: list[str]) -> None:
    if notes:
        screen.gap()
    for note in notes:
        lead = screen.plain(f"{Label.NOTE()} ", "yellow")
        screen.write(screen.prose(shorten(note, 6, 600)), lead)


def _write_remainder(screen: Screen, record: Record, told: int, directions: Directions) -> None:
    count = sum(check.status not in ("passed", "skipped") for check in record.checks) - told
    sentences = [] if directions.is_watched else [Report.SEE_EVERYTHING()]
    if count:
        more = Report.ONE_MORE_CHECK() if count == 1 else Report.MORE_CHECKS(count=count)
        sentences.insert(0, more)
    if sentences:
        screen.write(screen.plain(" ".join(sentences), "dim"))


def write_directions(screen: Screen, record: Record, directions: Directions) -> None:
    rows = directions.steps(record)
    if directions.report:
        rows.append((Label.REPORT(), directions.report))
    width = max((len(label) for label, _ in rows), default=0)
    for label, text in rows:
        screen.write_command(screen.plain(f"{label:<{width}} ", "bold"), text)


def _write_whole_check(
    screen: Screen, check: CheckResult, record: Record, directions: Directions
) -> None:
    status = parts.status_of(screen, check)
    status.pad_right(max(len(Label.BLOCKED()) - status.cell_len, 0))
    points = f"{format_points(check.points)}/{format_points(check.max_points)}"
    screen.write(parts.title_of(screen, check), Text.assemble(status, f" {points:>9}  "))
    is_failure = check.status in summary.FAILURES
    if message := summary.own_message(check, record):
        screen.write_indented(screen.prose(shorten(message, 40, 4000), "" if is_failure else "dim"))
    for fact in summary.facts(check):
        text = shorten(fact.text, 100, 8000)
        screen.write_row(fact.label, screen.plain(text) if fact.is_code else screen.prose(text))
    if is_failure:
        if check.location:
            parts.write_place(screen, check.location)
        parts.write_rerun(screen, check, directions)
        screen.gap()
