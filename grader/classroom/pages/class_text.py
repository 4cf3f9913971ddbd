"""What the commands for a class say in a terminal."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import mean

from grader.classroom.export.column import ColumnChanges
from grader.classroom.gradebook.attention import CONCERNS, HeldGroup, Overview
from grader.classroom.gradebook.ledger import Ledger
from grader.report.text import format_points

_MAX_NAMES, _MAX_LINES, _MAX_CAUSES = 8, 20, 3


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def describe_batch(
    ledger: Ledger, overview: Overview, graded: int, remarks: Sequence[str]
) -> Iterator[str]:
    batch, size = ledger.batch, len(ledger.students)
    yield f"{counted(size, 'student')}. Layout: {batch.layout}."
    yield f"{graded:,} graded now, {size * len(batch.exercises) - graded:,} unchanged."
    yield ""
    for exercise, statuses in overview.statuses.items():
        counts = ", ".join(f"{count:,} {status}" for status, count in statuses.most_common())
        line = f"{exercise}  {counts}"
        if overview.scores[exercise]:
            most = format_points(overview.max_scores[exercise])
            line += f"; mean {format_points(mean(overview.scores[exercise]))} / {most}"
        yield line
    yield from describe_held(overview, ledger.book.folder)
    yield from _moves(overview)
    yield from _attention(overview, CONCERNS)
    yield from _section("Not graded", [f"{stray.path}: {stray.reason}" for stray in batch.strays])
    yield from _section("Notes", [*remarks, *overview.notices])


def describe_held(overview: Overview, out: Path, most: int | None = _MAX_NAMES) -> Iterator[str]:
    """By cause, with up to `most` grades of each."""
    for position, group in enumerate(overview.held):
        if position == 0:
            yield from ("", "Held: no grade is uploaded until a person has settled it")
        yield f"  {counted(group.student_count, 'student')}: {group.what}. {group.remedy}."
        for held in group.grades[:most]:
            message = " ".join(held.doubt.message.split())
            yield f"    {held.student.label}, {held.exercise}, {held.provisional}. {message}"
        if most and group.grades[most:]:
            yield f"    and {len(group.grades) - most:,} more"
        yield f"    To let these scores stand: {accept_command(group, out)}"


def accept_command(group: HeldGroup, out: Path) -> str:
    return shlex.join(["grade", "accept", "--cause", group.name, "--out", str(out)])


def describe_columns(columns: Sequence[ColumnChanges]) -> Iterator[str]:
    for column in columns:
        left = sum(map(len, column.left.values()))
        yield (
            f"{column.title}: {column.filled:,} filled in, {len(column.changed):,} changed, "
            f"{column.same:,} already right, {left:,} left."
        )
        yield from _section("Changed", column.changed, most=None)
        lines = []
        for reason, names in column.left.items():
            most = None if reason in column.to_list_in_full else _MAX_NAMES
            lines.append(f"{reason}: {_listed(names, most)}")
        yield from _section("Left as they were", lines, most=None)
        yield ""


def describe_warnings(overview: Overview, notes: Sequence[str]) -> Iterator[str]:
    """What to know before uploading."""
    lines = [
        *_attention(overview, ("adjusted, then regraded", "marked late")),
        *_section("Notes", [*notes, *overview.notices]),
    ]
    if lines:
        yield from (*lines[1:], "")


def _moves(overview: Overview) -> Iterator[str]:
    lines = [
        f"{student.label}, {move.exercise}: {move.shown_before} -> {move.shown} "
        f"({', '.join(move.causes)})"
        for student, move in overview.moves
    ]
    return _section("Grades that moved since the last export", lines)


def _attention(overview: Overview, concerns: Iterable[str]) -> Iterator[str]:
    has_several = len(overview.statuses) > 1
    lines = []
    for concern in concerns:
        cases = overview.attention.get(concern, [])
        is_by_exercise = has_several and concern != "not on the roster"
        labels = defaultdict(list)
        for case in cases:
            title = f"{concern}, {case.exercise}" if is_by_exercise else concern
            labels[title].append(case.student.label)
        for title in sorted(labels):
            names = _listed(list(dict.fromkeys(labels[title])))
            lines.append(f"{title}: {names}. {CONCERNS[concern]}")
        if concern == "ungraded":
            causes = Counter(case.cause for case in cases if case.cause)
            lines += [f"  {cause}" for cause, _ in causes.most_common(_MAX_CAUSES)]
    return _section("Needs attention", lines)


def _listed(names: Sequence[str], most: int | None = _MAX_NAMES) -> str:
    shown = names[:most]
    more = len(names) - len(shown)
    return "; ".join(shown) + (f" and {more:,} more" if more else "")


def _section(heading: str, lines: Sequence[str], most: int | None = _MAX_LINES) -> Iterator[str]:
    if lines:
        yield from ("", heading)
        yield from (f"  {line}" for line in lines[:most])
    if most and lines[most:]:
        yield f"  and {len(lines) - most:,} more, which the report lists"
