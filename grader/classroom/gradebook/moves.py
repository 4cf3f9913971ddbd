"""Keeps every change of a final grade, with its cause.

The cause is told from what the grade rested on before, so a change is recorded rightly even if
the command that made it was killed, or was an edit of course.yaml.
"""

from collections.abc import Iterator

from grader.classroom.gradebook.events import Basis, Entry, now
from grader.classroom.gradebook.grades import Grade, Standing
from grader.classroom.gradebook.history import History
from grader.classroom.gradebook.ledger import Ledger
from grader.classroom.gradebook.model import Student
from grader.classroom.gradebook.store import digest


def recorded_standing(ledger: Ledger, student: Student) -> Standing:
    """The student's standing, once any change in it is on record."""
    with ledger.book.transaction():
        history = History(ledger.book, student)
        standing = ledger.standing(student, history)
        entries = list(_new_entries(ledger, standing, history))
        for entry in entries:
            ledger.book.add(student.key, entry)
        has_moved = any(entry.causes for entry in entries)
        return ledger.standing(student) if has_moved else standing


def _new_entries(ledger: Ledger, standing: Standing, history: History) -> Iterator[Entry]:
    for grade in standing.grades:
        is_to_come = grade.status == "ungraded" and not grade.counted.record
        if is_to_come and not grade.is_manual:
            continue
        basis = _basis(ledger, grade, history)
        entries = [entry for _, entry in history.entries[grade.exercise] if entry.basis]
        last = entries[-1] if entries else None
        if last and (last.basis, last.shown) == (basis, grade.shown):
            continue
        shown_before, causes = "", []
        if last and last.basis and last.shown != grade.shown:
            shown_before, causes = last.shown, _causes(last.basis, basis)
        yield Entry(
            exercise=grade.exercise,
            shown=grade.shown,
            basis=basis,
            made=now(),
            shown_before=shown_before,
            causes=tuple(causes),
        )


def _basis(ledger: Ledger, grade: Grade, history: History) -> Basis:
    rules, counted = ledger.rules, grade.counted
    results = [history.results.get(each.attempt.key) for each in grade.attempts]
    terms = (rules.percent_per_day, rules.max_percent, rules.grace, rules.carry_forward)
    return Basis(
        course=ledger.batch.course_root,
        hand_ins=_short([(each.attempt.work, each.attempt.time) for each in grade.attempts]),
        results=_short([r and (r.score, r.blocked_points, len(r.doubts)) for r in results]),
        policy=_short([grade.due, rules.attempts, *terms]),
        outcome_of_policy=_short([counted.attempt.time, counted.late_penalty, counted.carried]),
        manual_score=grade.manual_score,
        acceptances=len(history.acceptances[grade.exercise]),
        taken_back=len(ledger.batch.taken_back),
    )


def _short(values: list[object]) -> str:
    return digest(values)[:12]


def _causes(old: Basis, new: Basis) -> list[str]:
    if new.manual_score is not None:
        return ["adjusted by hand"]
    if old.manual_score is not None:
        return ["adjustment cleared"]
    causes = []
    if old.hand_ins != new.hand_ins:
        is_taken_back = old.taken_back != new.taken_back
        causes.append("download taken back" if is_taken_back else "another hand-in")
    elif old.results != new.results:
        causes.append("regraded")
    if old.acceptances != new.acceptances:
        causes.append("accepted")
    if old.policy != new.policy and (old.outcome_of_policy != new.outcome_of_policy or not causes):
        causes.append("policy changed")
    if old.course != new.course:
        causes.append("another course")
    return causes or ["regraded"]
