"""Deadlines, the late penalty and extensions: the `policy` of course.yaml."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, tzinfo
from functools import cache

from msgspec import Struct

from grader.core.errors import UsageError

Moments = str | dict[str, str]  # one for every exercise, or by exercise

_RESPELLINGS = [
    (r"^(\d{4}-\d\d-\d\d)[-_](\d\d)-(\d\d)-(\d\d)$", r"\1 \2:\3:\4"),  # Blackboard
    (r"(?i) (\d{1,2})(\d\d) ?([ap]m)$", r" \1:\2 \3"),  # Brightspace
    (r"(\d+)年(\d+)月(\d+)日", r"\1-\2-\3 "),
    (r"(?:UTC|GMT) ?(?=[+-]\d)", ""),  # dateutil would take UTC+8 for eight hours behind
]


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


@dataclass(frozen=True)
class Rules:
    deadlines: dict[str, datetime]  # by exercise, in UTC
    extensions: dict[str, dict[str, datetime]]  # by student as written, then by exercise
    percent_per_day: float = 0.0
    max_percent: float = 100.0
    grace: timedelta = timedelta()

    def days_late(self, submitted: datetime, due: datetime) -> int:
        """Each 24 hours that have begun count as a day."""
        delay = submitted - due
        return math.ceil(delay / timedelta(days=1)) if delay > self.grace else 0

    def percent_off(self, days_late: int) -> float:
        return min(days_late * self.percent_per_day, self.max_percent)


def read_rules(policy: Policy, ids: Sequence[str], id_of: Callable[[str], str]) -> Rules:
    """`id_of` turns any spelling of an exercise's name into one of `ids`."""
    zone = time_zone(policy.time_zone) if policy.time_zone else None

    def by_exercise(key: str, moments: Moments) -> dict[str, datetime]:
        try:
            if isinstance(moments, str):
                return dict.fromkeys(ids, _deadline(moments, zone))
            return {id_of(name): _deadline(text, zone) for name, text in moments.items()}
        except (ValueError, UsageError) as error:
            raise UsageError(f"key `policy.{key}`: {error}") from None

    if not policy.deadline and (policy.late_penalty or policy.extensions):
        raise UsageError("key `policy`: a penalty or an extension needs a `deadline`.")
    penalty = policy.late_penalty or LatePenalty(0.0)
    return Rules(
        by_exercise("deadline", policy.deadline or {}),
        {who: by_exercise(f"extensions.{who}", m) for who, m in (policy.extensions or {}).items()},
        _amount(penalty, "percent_per_day", 100),
        _amount(penalty, "max_percent", 100),
        timedelta(minutes=_amount(penalty, "grace_minutes", 100_000)),
    )


def _amount(penalty: LatePenalty, key: str, most: int) -> float:
    written = getattr(penalty, key)
    found = re.fullmatch(r"(\d+(?:[.,]\d{1,2})?|\d*\.\d+) ?%?", str(written).strip())
    if not found or (amount := float(found[1].replace(",", "."))) > most:
        raise UsageError(
            f"key `policy.late_penalty.{key}`: {written!r} is not a number from 0 to {most}."
        )
    return amount


def _deadline(text: str, zone: tzinfo | None) -> datetime:
    moment = parse_moment(text, zone)
    if moment.tzinfo is None:
        raise ValueError(f"{text!r} has no time zone. Add a line such as `time_zone: Asia/Tokyo`.")
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise ValueError(f"the clocks change at {text!r}. Add its offset, such as +01:00.")
    return moment.astimezone(UTC)


@cache
def time_zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo, available_timezones  # most commands need no zone

    wanted = name.strip().replace(" ", "_").casefold()
    # EST and the like are left out: they would ignore summer time.
    for known in available_timezones():
        if known.casefold() == wanted and ("/" in known or known == "UTC"):
            return ZoneInfo(known)
    raise UsageError(f"{name!r} is not a time zone. Give one such as America/New_York, or UTC.")


def parse_moment(text: str, zone: tzinfo | None) -> datetime:
    """In its own zone, else in `zone`. A date alone means the end of that day.

    Raises ValueError rather than guess at a year, the order of day and month, or a zone.
    """
    from dateutil import parser

    plain = " ".join(text.split())
    if named := re.search(r" ([A-Za-z]+/[\w/+-]+)$", plain):
        plain, zone = plain[: named.start()], time_zone(named[1])
    for pattern, replacement in _RESPELLINGS:
        plain = re.sub(pattern, replacement, plain)
    abbreviations = []

    def offset(name: str | None, seconds: int | None) -> int | None:
        abbreviations.append(name if seconds is None else None)
        return seconds

    try:
        first, second = (
            parser.parse(plain, default=default, dayfirst=day_first, tzinfos=offset)
            for default, day_first in [
                (datetime(2000, 1, 1, 0), False),
                (datetime(2004, 3, 3, 1), not re.match(r"\d{4}", plain)),
            ]
        )
    except (ValueError, OverflowError):
        raise ValueError(f"{text!r} is not a date. Write it like 2026-03-01 23:59.") from None
    if first.date() != second.date():
        raise ValueError(f"{text!r} can mean several dates. Write it like 2026-03-01 23:59.")
    if first.hour != second.hour:
        first = datetime.combine(first, time.max, first.tzinfo)
    moment = first if first.tzinfo else first.replace(tzinfo=zone)
    if abbreviations[0] not in (None, moment.tzname()):
        raise ValueError(
            f"{abbreviations[0]} in {text!r} can mean several zones. Give an offset such as -05:00."
        )
    return moment
