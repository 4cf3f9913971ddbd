"""Dates and time zones, as instructors and learning platforms write them."""

import re
from datetime import datetime, time, tzinfo
from functools import cache

from grader.core.errors import UsageError

_RESPELLINGS = [
    (r"^(\d{4}-\d\d-\d\d)[-_](\d\d)-(\d\d)-(\d\d)$", r"\1 \2:\3:\4"),  # Blackboard
    (r"(?i) (\d{1,2})(\d\d) ?([ap]m)$", r" \1:\2 \3"),  # Brightspace
    (r"^(\d{4})(\d\d)(\d\d)(?:[T _-]?(\d\d)(\d\d)(\d\d))", r"\1-\2-\3 \4:\5:\6"),
    (r"^(\d{4})(\d\d)(\d\d)\b", r"\1-\2-\3"),
    (r"(\d+)年(\d+)月(\d+)日", r"\1-\2-\3 "),
    (r"(?:UTC|GMT) ?(?=[+-]\d)", ""),  # dateutil would take UTC+8 for eight hours behind
]
_CLOCK = re.compile(r"(?i)\d{1,2}(:\d\d(?P<seconds>:\d\d\S*)?|h\d*| ?[ap]\.?m)")
_DAY_OR_MONTH_FIRST = re.compile(r"(?<![\d./-])(\d{1,2})[./ -]+\d{1,2}[./ -]+\d{4}")
_EXAMPLE = "Write it like 2026-03-01 23:59."


@cache
def time_zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo, available_timezones  # most commands need no zone

    wanted = name.strip().replace(" ", "_").casefold()
    # EST and the like are left out: they would ignore summer time.
    for known in available_timezones():
        if known.casefold() == wanted and ("/" in known or known == "UTC"):
            return ZoneInfo(known)
    raise UsageError(f"{name!r} is not a time zone. Give one such as America/New_York, or UTC.")


def read_deadline(text: str, zone: tzinfo | None) -> datetime:
    """The last moment that is on time: 23:59 lasts to the end of that minute."""
    moment = parse_moment(text, zone)
    moment = moment.replace(tzinfo=moment.tzinfo or zone)
    if moment.tzinfo is None:
        raise ValueError(f"{text!r} has no time zone. Add a line such as `time_zone: Asia/Tokyo`.")
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise ValueError(f"the clocks change at {text!r}. Add its offset, such as +01:00.")
    clock = _CLOCK.search(_respelt(text))
    if clock and clock["seconds"]:
        return moment
    return moment.replace(second=59, microsecond=999_999)


def parse_moment(text: str, local_zone: tzinfo | None) -> datetime:
    """With a zone only if it names one. A date alone means the end of that day.

    An abbreviation such as CST counts only if it is that of `local_zone`. Raises ValueError
    rather than guess at a year, the order of day and month, or a zone.
    """
    from dateutil import parser

    plain, named_zone = _respelt(text), None
    if named := re.search(r" ([A-Za-z]+/[\w/+-]+)$", plain):
        plain, named_zone = plain[: named.start()], time_zone(named[1])
    abbreviations = []

    def zone_for(name: str | None, offset: int | None) -> tzinfo | int | None:
        if offset is not None:
            return offset
        if name:
            abbreviations.append(name)
            return named_zone or local_zone
        return named_zone

    try:
        moment = parser.parse(plain, default=datetime(1, 1, 31), tzinfos=zone_for)
    except (ValueError, OverflowError):
        raise ValueError(f"{text!r} is not a date. {_EXAMPLE}") from None
    if not _is_one_date(plain, moment):
        raise ValueError(f"{text!r} can mean several dates. {_EXAMPLE}")
    if not _CLOCK.search(plain) and moment.time() == time.min:
        moment = datetime.combine(moment, time.max, moment.tzinfo)
    if abbreviations and abbreviations[0] != moment.tzname():
        raise ValueError(
            f"{abbreviations[0]} in {text!r} can mean several zones. Give an offset such as -05:00."
        )
    return moment


def _respelt(text: str) -> str:
    text = " ".join(text.split())
    for pattern, replacement in _RESPELLINGS:
        text = re.sub(pattern, replacement, text)
    return text


def _is_one_date(text: str, moment: datetime) -> bool:
    """Whether the year and the day were written out, and day and month cannot be swapped."""
    numbers = {int(digits) for digits in re.findall(r"\d+", _CLOCK.sub(" ", text))}
    can_swap = _DAY_OR_MONTH_FIRST.search(text) and moment.month != moment.day <= 12
    return moment.year > 1000 and {moment.year, moment.day} <= numbers and not can_swap
