"""A student's grade for one exercise, from their attempts, the policy and the staff's word."""

from collections.abc import Callable
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from typing import Literal

from msgspec import Struct

from grader.classroom.gradebook.events import Acceptance, Adjustment, Attempt, Doubt, Entry
from grader.classroom.gradebook.history import History
from grader.classroom.gradebook.model import Student
from grader.core.record import RecordStatus
from grader.core.wording.classroom import Held
from grader.course.policy import Rules
from grader.report.text import format_points

# Empty where there is no deadline or no work. "marked late" and "unknown" carry no penalty.
Timing = Literal["", "on time", "late", "marked late", "unknown"]


class Scored(Struct, frozen=True, kw_only=True):
    """One attempt under the policy."""

    attempt: Attempt
    status: RecordStatus
    record: str = ""  # its digest; empty while the result is still to come
    raw_score: float | None = None
    max_score: float
    blocked_points: float = 0.0  # what `carry_forward: 100%` would add
    carried: float = 0.0  # what the policy adds of those
    timing: Timing = ""
    days_late: int = 0
    late_penalty: float = 0.0  # in points
    score: float | None = None
    ceiling: float  # what a right answer would have got at that time
    doubts: tuple[Doubt, ...] = ()  # those that nobody has settled

    @property
    def is_settled(self) -> bool:
        return self.score is not None and not self.doubts


class Grade(Struct, frozen=True, kw_only=True):
    exercise: str
    counted: Scored  # the attempt that counts, or would if it were settled
    attempts: list[Scored]  # all that competed, oldest first
    deadline: datetime | None = None
    extension: datetime | None = None  # unless the deadline is later
    adjustment: Adjustment | None = None
    decisions: list[Adjustment | Acceptance] = []  # all that the staff have done, in order
    moves: list[Entry] = []
    unexported_moves: list[Entry] = []

    @property
    def status(self) -> RecordStatus:
        return self.counted.status

    @property
    def raw_score(self) -> float | None:
        return self.counted.raw_score

    @property
    def max_score(self) -> float:
        return self.counted.max_score

    @property
    def manual_score(self) -> float | None:
        return self.adjustment.score if self.adjustment else None

    @property
    def is_manual(self) -> bool:
        return self.manual_score is not None

    @property
    def doubts(self) -> tuple[Doubt, ...]:
        """Why it is held, if it is."""
        return () if self.is_manual else self.counted.doubts

    @property
    def final_score(self) -> float | None:
        """None while it is held or ungraded, which is not a zero."""
        if self.is_manual:
            return self.manual_score
        return self.counted.score if self.counted.is_settled else None

    @property
    def late_penalty(self) -> float:
        return 0.0 if self.is_manual else self.counted.late_penalty

    @property
    def is_missing(self) -> bool:
        return self.status == "missing" and not self.is_manual and not self.doubts

    @property
    def due(self) -> datetime | None:
        return self.extension or self.deadline

    @property
    def shown(self) -> str:
        """The final score, or a word for why there is none to speak of."""
        if self.final_score is None:
            return "held" if self.doubts else "ungraded"
        return "missing" if self.is_missing else format_points(self.final_score)


class Standing(Struct, frozen=True):
    student: Student
    grades: list[Grade]

    def grade(self, exercise: str) -> Grade:
        return next(grade for grade in self.grades if grade.exercise == exercise)

    @property
    def total(self) -> float | None:
        scores = [grade.final_score for grade in self.grades if grade.final_score is not None]
        return round(sum(scores), 2) if len(scores) == len(self.grades) else None

    @property
    def max_total(self) -> float:
        return round(sum(grade.max_score for grade in self.grades), 2)


def portion(points: float, part: float, whole: float) -> float:
    """`points * part / whole` to a hundredth, rounded as on paper."""
    if part == whole and round(points, 2) == points:
        return points
    exact = Decimal(str(points)) * Decimal(f"{part:.6f}") / Decimal(str(whole))
    return float(exact.quantize(Decimal("0.01"), ROUND_HALF_UP))


def score_attempt(
    attempt: Attempt,
    history: History,
    rules: Rules,
    due: datetime | None,
    usual_max: Callable[[], float],
) -> Scored:
    """`usual_max` serves where the attempt's own result does not give its maximum."""
    result = history.results.get(attempt.key)
    max_score = (result and result.max_score) or usual_max()
    timing, days_late = _timing(attempt, rules, due)
    percent_kept = 100 - rules.percent_off(days_late)
    ceiling = portion(max_score, percent_kept, 100)
    if result is None or result.score is None:
        return Scored(
            attempt=attempt,
            status="ungraded",
            record=result.record if result else "",
            max_score=max_score,
            timing=timing,
            days_late=days_late,
            ceiling=ceiling if max_score else float("inf"),
        )
    doubts = [*result.doubts, *attempt.doubts]
    if not result.repeatable:
        doubts.append(Doubt("timeout", "", Held.TIMED_OUT()))
    if attempt.is_time_lost and attempt.hand_in and due:
        doubts.append(Doubt("time-unknown", "", Held.TIME_LOST()))
    accepted = history.accepted(result, attempt.work) if doubts else set()
    carried = (
        portion(result.blocked_points, rules.carry_forward, 1) if result.blocked_points else 0.0
    )
    earned = round(result.score + carried, 2)
    score = portion(earned, percent_kept, 100)
    return Scored(
        attempt=attempt,
        status=result.status,
        record=result.record,
        raw_score=result.score,
        max_score=max_score,
        blocked_points=result.blocked_points,
        carried=carried,
        timing=timing,
        days_late=days_late,
        late_penalty=round(earned - score, 2),
        score=score,
        ceiling=ceiling,
        doubts=tuple(doubt for doubt in doubts if doubt.name not in accepted),
    )


def _timing(attempt: Attempt, rules: Rules, due: datetime | None) -> tuple[Timing, int]:
    if attempt.hand_in is None:
        return "", 0
    if due and attempt.submitted:
        days = rules.days_late(attempt.submitted, due)
        return ("late" if days else "on time"), days
    if attempt.marked_late:
        return "marked late", 0
    return ("unknown" if due else ""), 0


def counted_attempt(attempts: list[Scored], rules: Rules) -> Scored:
    """The best. One that is held or ungraded stands in its way only if it could do better."""
    # Times without a zone cannot show lateness, so the best could be late and lose nothing.
    hides_lateness = any(each.timing == "unknown" and each.attempt.time for each in attempts)
    if len(attempts) == 1 or rules.attempts == "last" or hides_lateness:
        return attempts[-1]

    def merit(each: Scored) -> tuple[float, float]:
        return each.score or 0.0, each.raw_score or 0.0

    best = max((each for each in attempts if each.is_settled), key=merit, default=None)
    open_ones = [each for each in attempts if not each.is_settled]
    if best:
        open_ones = [each for each in open_ones if each.ceiling > merit(best)[0]]
    if best and not open_ones:
        return best
    ungraded = [each for each in open_ones if each.score is None]
    return max(ungraded or open_ones, key=merit)
