"""Hints on what fails now, in steps: the line, the kind of change, and then the fix."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rich.console import Console

from grader.core.record import Record
from grader.core.student_view import for_student
from grader.core.wording.report import Hint, Label
from grader.course.exercise import Exercise
from grader.judging.jobs import Settings
from grader.report import excerpt
from grader.report.excerpt import CodeLine
from grader.report.problems import Problem, problems_of
from grader.report.screen import Screen
from grader.report.text import code_spans, shorten
from grader.student.grading import grade_file
from grader.student.workspace import Workspace


class Step(NamedTuple):
    text: str
    code: Sequence[CodeLine] = ()


class Ladder(NamedTuple):
    steps: list[Step]
    about: str = ""  # stays the same for as long as the failure does


def give_hint(
    workspace: Workspace,
    exercise: Exercise,
    file: Path | None,
    settings: Settings,
    seed: int,
    command: str,
    console: Console,
) -> None:
    """Show one more hint than the last time. `command` is what the student types for the next.

    The answer is graded afresh, so a hint is never stale, and no fix is ever stored.
    """
    screen = Screen(console)
    ladder = Ladder([Step(text) for text in exercise.manifest.hints])
    path = file or workspace.present_answer(exercise)
    if path and (file or not workspace.is_untouched(exercise)):
        record = grade_file(settings, exercise, path, seed=seed)
        ladder = ladder_for(for_student(record, workspace.feedback(exercise)), exercise)
        if record.all_passed:
            screen.write(screen.plain(Hint.NOT_NEEDED(exercise=exercise.id), "green"))
            screen.gap()
    count = len(ladder.steps)
    shown = workspace.take_hint(exercise, ladder.about, count) if count else 0
    # The earlier hints come again, dimmed, since each builds on them.
    for number, step in enumerate(ladder.steps[:shown], 1):
        lead = screen.plain(f"{Label.NUMBERED_HINT(number=number, count=count)} ", "bold")
        screen.write(screen.prose(step.text, "dim" if number < shown else ""), lead)
        screen.write_code(step.code)
        screen.gap()
    if shown < count:
        screen.write_command(screen.plain(f"{Label.NEXT_HINT()} ", "bold"), command)
    else:
        screen.write(screen.prose(Hint.LAST() if count else Hint.NO_HINTS(exercise=exercise.id)))
    screen.flush()


def ladder_for(record: Record, exercise: Exercise) -> Ladder:
    """The steps for the first problem, as far as the record goes, or else the author's hints."""
    problem = next(iter(problems_of(record)), Problem())
    steps = _steps_to_mend(problem, record)
    working = set() if record.all_passed else _working_names(record)
    has_fix = problem.finding and problem.finding.fix
    if not has_fix and not (steps and record.status == "unreadable"):
        hints = exercise.manifest.hints
        steps += [Step(text) for text in hints if not _is_only_about(text, working, exercise)]
    marks = [problem.line.text.strip()] if problem.line else sorted(working)
    if problem.mistake:
        marks.append(problem.mistake.id)
    about = hashlib.sha256(ascii(marks).encode()).hexdigest() if marks else ""
    return Ladder(steps, about)


def _steps_to_mend(problem: Problem, record: Record) -> list[Step]:
    named = problem.mistake.message if problem.mistake else ""
    line = problem.line
    if line is None:
        if named and (place := problem.place):
            return [Step(Hint.LOOK_IN(source=place.source, line=place.line, evidence=named))]
        return [Step(named)] if named else []
    evidence = shorten(problem.evidence or problem.symptom, 6, 600)
    look = Hint.LOOK_AT(source=line.source, line=line.line, evidence=evidence)
    steps = [Step(look, excerpt.around(line, record.sources, context=1))]
    change = problem.finding.change if problem.finding else ""
    if change or named:
        steps.append(Step(f"{change} {named}".strip()))
    if problem.finding and problem.finding.fix:
        steps.append(Step(Hint.FIX(), excerpt.changed_by(problem.finding, record.sources)))
    return steps


def _working_names(record: Record) -> set[str]:
    """The required names that have passed all their checks."""
    passed = {check.subject for check in record.checks if check.status == "passed"}
    others = {check.subject for check in record.checks if check.status not in ("passed", "skipped")}
    return passed - others - {""}


def _is_only_about(hint: str, names: set[str], exercise: Exercise) -> bool:
    code = " ".join(piece for piece, is_code in code_spans(hint) if is_code)
    mentioned = set(re.findall(r"\w+", code)) & exercise.signatures.keys()
    return bool(mentioned) and mentioned <= names
