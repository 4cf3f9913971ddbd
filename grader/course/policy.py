"""Deadlines, penalties, extensions and which attempt counts: the `policy` of course.yaml."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Literal

from msgspec import Struct

from grader.core.errors import UsageError
from grader.course.dates import read_deadline, time_zone

Moments = str | dict[str, str]  # one for every exercise, or by exercise
Attempts = Literal["best", "last"]


class LatePenalty(Struct, frozen=True, forbid_unknown_fields=True):
    percent_per_day: float | str
    max_percent: float | str = 100.0
    grace_minutes: float | str = 0.0


class Policy(Struct, frozen=True, forbid_unknown_fields=True):
    """As it is written. Only the commands for a class pay for reading its dates."""

    time_zone: str | None = None
    deadline: Moments | None = None
    late_penalty: LatePenalty | None = None
    extensions: dict[str, Moments] | None = None  # by student
    attempts: str = "best"
    carry_forward: float | str = 0.0


@dataclass(frozen=True)
class Rules:
    deadlines: dict[str, datetime]  # by exercise, in UTC
    extensions: dict[str, dict[str, datetime]]  # by student as written, then by exercise
    percent_per_day: float = 0.0
    max_percent: float = 100.0
    grace: timedelta = timedelta()
    attempts: Attempts = "best"
    carry_forward: float = 0.0  # the share of their points that blocked checks earn once repaired
    zone: tzinfo = UTC  # in which times are shown

    def has_closed(self, exercise: str, now: datetime) -> bool:
        """Whether an exercise has a deadline, and it and every extension of it have passed."""
        if exercise not in self.deadlines:
            return False
        extended = [own[exercise] for own in self.extensions.values() if exercise in own]
        return now > max([self.deadlines[exercise], *extended]) + self.grace

    def days_late(self, submitted: datetime, due: datetime) -> int:
        """Each 24 hours that have begun count as a day."""
        delay = submitted - due
        return math.ceil(delay / timedelta(days=1)) if delay > self.grace else 0

    def percent_off(self, days_late: int) -> float:
        return min(days_late * self.percent_per_day, self.max_percent)


def read_rules(policy: Policy, ids: Sequence[str], id_of: Callable[[str], str]) -> Rules:
    """`id_of` turns any spelling of an exercise's name into one of `ids`."""
    zone = time_zone(policy.time_zone) if policy.time_zone else None
    zones_written = []

    def deadline(text: str) -> datetime:
        moment = read_deadline(text, zone)
        zones_written.append(moment.tzinfo or UTC)
        return moment.astimezone(UTC)

    def by_exercise(key: str, moments: Moments) -> dict[str, datetime]:
        try:
            if isinstance(moments, str):
                return dict.fromkeys(ids, deadline(moments))
            return {id_of(name): deadline(text) for name, text in moments.items()}
        except (ValueError, UsageError) as error:
            raise UsageError(f"key `policy.{key}`: {error}") from None

    if not policy.deadline and (policy.late_penalty or policy.extensions):
        raise UsageError("key `policy`: a penalty or an extension needs a `deadline`.")
    penalty = policy.late_penalty or LatePenalty(0.0)
    deadlines = by_exercise("deadline", policy.deadline or {})
    extensions = {
        who: by_exercise(f"extensions.{who}", moments)
        for who, moments in (policy.extensions or {}).items()
    }
    return Rules(
        deadlines=deadlines,
        extensions=extensions,
        percent_per_day=_amount(penalty, "percent_per_day", 100),
        max_percent=_amount(penalty, "max_percent", 100),
        grace=timedelta(minutes=_amount(penalty, "grace_minutes", 100_000)),
        attempts=_attempts(policy.attempts),
        carry_forward=_share(policy.carry_forward),
        zone=zone or next(iter(zones_written), UTC),
    )


def _attempts(written: str) -> Attempts:
    rule = written.casefold()
    if rule not in ("best", "last"):
        raise UsageError(f"key `policy.attempts`: {written!r} is neither best nor last.")
    return "best" if rule == "best" else "last"


def _number(written: float | str) -> float | None:
    found = re.fullmatch(r"(\d+(?:[.,]\d{1,2})?|\d*\.\d+) ?%?", str(written).strip())
    return float(found[1].replace(",", ".")) if found else None


def _amount(penalty: LatePenalty, key: str, most: int) -> float:
    written = getattr(penalty, key)
    amount = _number(written)
    if amount is None or amount > most:
        raise UsageError(
            f"key `policy.late_penalty.{key}`: {written!r} is not a number from 0 to {most}."
        )
    return amount


def _share(written: float | str) -> float:
    share = _number(written)
    if share and "%" in str(written):
        share /= 100
    if share is None or share > 1:
        raise UsageError(
            f"key `policy.carry_forward`: {written!r} is not a share such as 0.5 or 50%."
        )
    return share
