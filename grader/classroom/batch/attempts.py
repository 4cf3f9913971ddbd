"""Which of a student's hand-ins compete for the grade of one exercise."""

from collections.abc import Sequence
from datetime import UTC, datetime, tzinfo
from typing import NamedTuple

from msgspec.structs import replace

from grader.classroom.gradebook.events import Attempt, Doubt, Received
from grader.classroom.gradebook.model import HandInId
from grader.classroom.gradebook.store import digest
from grader.core.wording.classroom import Held
from grader.core.wording.intake import listed
from grader.intake.contents import Contents
from grader.intake.sorting import ExerciseWork


class Candidate(NamedTuple):
    """What one hand-in has for an exercise. Its attempt has no key yet, unless it is migrated."""

    attempt: Attempt
    is_plain: bool  # it is worked on, and shows that it is for this exercise
    is_expected: bool  # its download was for this exercise
    is_unreadable: bool = False


def candidate_in(
    own: HandInId,
    hand_in: Received,
    contents: Contents,
    works: dict[str, ExerciseWork],
    exercise: str,
    zone: tzinfo | None,
) -> Candidate | None:
    """None if the hand-in has nothing that could be for the exercise."""
    work = works[exercise]
    if not (work.files or work.is_unreadable or work.unplaced):
        return None
    code = [contents.code[path] for path in work.answers if path in contents.code]
    doubts = []
    guessed = [other for other in hand_in.exercises if other in works and works[other].is_guess]
    if code and work.is_guess and len(guessed) > 1:
        message = Held.SEVERAL_EXERCISES(files=listed(work.answers), exercises=", ".join(guessed))
        doubts.append(Doubt("which-exercise", "", message))
    if work.unplaced:
        message = Held.UNPLACED_WORK(exercise=exercise, files=listed(list(work.unplaced)))
        doubts.append(Doubt("other-names", "", message))
    files = {path: hand_in.files[path] for path in (*work.files, *work.unplaced)}
    attempt = Attempt(
        key="",
        work=digest(files, work.message if work.is_unreadable else ""),
        hand_in=own,
        round=hand_in.round,
        time=_time_of(hand_in, work.answers, zone),
        marked_late=hand_in.marked_late,
        is_seen=bool(code or work.unplaced),
        doubts=tuple(doubts),
        paths=hand_in.paths,
        upload=hand_in.upload,
    )
    is_plain = not work.is_guess and any(file.is_worked_on for file in code)
    is_expected = exercise in hand_in.exercises
    return Candidate(attempt, is_plain, is_expected, work.is_unreadable)


def _time_of(hand_in: Received, paths: list[str], zone: tzinfo | None) -> datetime | None:
    """When the last of these files came in."""
    folders = {"", *(path.partition("/")[0] for path in paths)} if paths else hand_in.times.keys()
    times = [time for folder, time in hand_in.times.items() if folder in folders]
    times = [time.replace(tzinfo=time.tzinfo or zone) for time in times]
    latest = max(times, key=_order, default=None)
    return latest.astimezone(UTC) if latest and latest.tzinfo else latest


def _order(time: datetime | None) -> datetime:
    """Times without a zone still show which came last."""
    time = time or datetime(1, 1, 2)
    return time.replace(tzinfo=time.tzinfo or UTC)


def competing(candidates: Sequence[Candidate]) -> list[Attempt]:
    """All timed attempts, or else the newest. `candidates` come in the order that they were added.

    The same work keeps the round, and so the inputs, that it had when it first came.
    """
    pool = [each for each in candidates if each.is_expected]
    if not any(each.is_plain for each in pool):
        pool = [each for each in candidates if each.is_expected or each.is_plain]
    if not pool:
        return []
    plain = [each for each in pool if each.is_plain]
    newest = (plain or pool)[-1]
    attempts = _timed(pool) if newest.attempt.time else _untimed(newest, pool)
    rivals = _rivals(newest, plain)
    if rivals:
        attempts += [each.attempt for each in rivals if each.attempt not in attempts]
        senders = sorted({path for each in (newest, *rivals) for path in each.attempt.paths[:1]})
        doubt = Doubt("whose-work", "", Held.TWO_SENDERS(senders=listed(senders)))
        attempts = [replace(each, doubts=(*each.doubts, doubt)) for each in attempts]
    first_rounds = {each.attempt.work: each.attempt.round for each in reversed(candidates)}
    return [replace(each, round=first_rounds[each.work]) for each in attempts]


def _timed(pool: Sequence[Candidate]) -> list[Attempt]:
    """Of two with the same time, the one added later is a correction of the other."""
    by_time = {each.attempt.time: each.attempt for each in pool if each.attempt.time}
    return [by_time[time] for time in sorted(by_time, key=_order)]


def _untimed(newest: Candidate, pool: Sequence[Candidate]) -> list[Attempt]:
    """What is no plain answer does not replace one. If it may be one, a person decides."""
    last = pool[-1]
    if last.attempt.round > newest.attempt.round and (last.is_unreadable or last.attempt.is_seen):
        doubt = Doubt("newer-work", "", Held.NEWER_WORK(paths=listed(list(last.attempt.paths))))
        return [replace(newest.attempt, doubts=(*newest.attempt.doubts, doubt))]
    return [newest.attempt]


def _rivals(newest: Candidate, plain: Sequence[Candidate]) -> list[Candidate]:
    """Other work that came in the same download under another name, with no time to tell by."""
    return [
        each
        for each in plain
        if each.attempt.round == newest.attempt.round and each.attempt.work != newest.attempt.work
        if each.attempt.is_stored and newest.attempt.is_stored
        if not (each.attempt.time and newest.attempt.time)
    ]
