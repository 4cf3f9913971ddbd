"""What a batch and an export say in a terminal."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from statistics import mean

from grader.classroom.gradebook.attention import CONCERNS, Overview, overview_of
from grader.classroom.gradebook.ledger import Ledger
from grader.classroom.gradebook.model import Move, Student
from grader.report.text import format_points

_MAX_NAMES, _MAX_LINES = 8, 20


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def describe_batch(
    ledger: Ledger, overview: Overview, graded: int, moves: list[Move]
) -> Iterator[str]:
    batch, size = ledger.batch, len(ledger.students)
    yield f"{counted(size, 'student')}. Layout: {batch.layout}."
    yield f"{graded:,} graded now, {size * len(batch.exercises) - graded:,} unchanged."
    yield ""
    for exercise, statuses in overview.statuses.items():
        line = f"{exercise}  " + ", ".join(
            f"{n:,} {status}" for status, n in statuses.most_common()
        )
        if scores := overview.scores[exercise]:
            most = format_points(overview.max_scores[exercise])
            line += f"; mean {format_points(mean(scores))} / {most}"
        yield line
    labels = {student.id: student.label for student in ledger.students} if moves else {}
    yield from _section(
        "Raw scores that moved",
        [
            f"{labels.get(m.student, m.student)}, {m.exercise}: "
            f"{format_points(m.before)} -> {format_points(m.after)}"
            for m in moves
        ],
    )
    yield from _attention(overview, CONCERNS)
    yield from _section("Not graded", [f"{stray.path}: {stray.reason}" for stray in batch.strays])
    yield from _section("Notes", overview.notices)


def describe_filling(
    ledger: Ledger, written: Mapping[str, int], left: Mapping[str, Mapping[str, Student]]
) -> Iterator[str]:
    for where, count in written.items():
        yield f"{counted(count, 'grade')} for {where}."
    reasons = [f"{why}: {_listed(students.values())}" for why, students in left.items()]
    yield from _section("Left as they were", reasons)
    overview = overview_of(ledger)
    yield from _attention(overview, ("timed out", "adjusted, then regraded", "marked late"))
    yield from _section("Notes", overview.notices)


def _attention(overview: Overview, concerns: Iterable[str]) -> Iterator[str]:
    lines = [
        f"{concern}: {_listed(students)}. {CONCERNS[concern]}"
        for concern in concerns
        if (students := overview.attention.get(concern))
    ]
    return _section("Needs attention", lines)


def _listed(students: Collection[Student]) -> str:
    shown = [student.label for student, _ in zip(students, range(_MAX_NAMES), strict=False)]
    more = len(students) - len(shown)
    return ", ".join(shown) + (f" and {more:,} more" if more else "")


def _section(heading: str, lines: list[str]) -> Iterator[str]:
    if lines:
        yield from ("", heading)
        yield from (f"  {line}" for line in lines[:_MAX_LINES])
    if len(lines) > _MAX_LINES:
        yield f"  and {len(lines) - _MAX_LINES:,} more, which the report lists"
