"""A download, as the reader of its layout puts it together."""

import re
import unicodedata
from dataclasses import dataclass, field
from datetime import datetime, tzinfo

from msgspec.structs import replace

from grader.classroom.gradebook.events import Stray
from grader.classroom.gradebook.model import Account
from grader.core.errors import UsageError
from grader.core.source.paths import is_code, is_zip
from grader.core.submission import Submission
from grader.course.dates import parse_moment
from grader.intake.read import read_parts
from grader.intake.tree import Item

TIMESTAMP = "timestamp.txt"  # nbgrader's, in each assignment's folder
_NO_ZONE = "The download's times name no zone, so they cannot show lateness. Give --time-zone."


def identity_of(account: Account) -> tuple[str, str, str]:
    """Equal for the same sender, in one download or in several.

    On a platform the name counts too, since a group can have the number of a person.
    """
    if account.platform:
        return account.platform, account.id, account.name
    return "", unicodedata.normalize("NFC", account.id).casefold(), ""


@dataclass(slots=True)
class HandIn:
    """What one person or group handed in at one time."""

    account: Account
    # By the name that the student gave. A folder under "" stands for its contents.
    parts: list[tuple[str, Item]] = field(default_factory=list)
    times: dict[str, datetime] = field(default_factory=dict)  # by top folder; "" is for all
    marked_late: bool = False
    upload: str = ""  # the name under which the platform takes feedback on it

    def read(self) -> Submission:
        submission = read_parts(self.parts)
        stamps = {f"{folder}/{TIMESTAMP}" for folder in self.times}
        files = {path: data for path, data in submission.files.items() if path not in stamps}
        return replace(submission, files=files)


@dataclass
class Download:
    layout: str
    zone: tzinfo | None = None  # of times that do not name theirs
    strays: list[Stray] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    _hand_ins: dict[object, HandIn] = field(default_factory=dict)

    @property
    def hand_ins(self) -> list[HandIn]:
        return list(self._hand_ins.values())

    def add(self, account: Account, name: str, item: Item, time: datetime | None = None) -> HandIn:
        """Items of one sender make one hand-in, or with times, one for each attempt."""
        hand_in = self._hand_ins.setdefault((identity_of(account), time), HandIn(account))
        hand_in.parts.append((name, item))
        if time:
            hand_in.times[""] = time
        return hand_in

    def read_time(self, text: str, owner: str) -> datetime | None:
        try:
            moment = parse_moment(text, self.zone) if text.strip() else None
        except (ValueError, UsageError) as error:
            self.notices.append(f"The time of {owner} is not used: {str(error)[:300]}")
            return None
        if moment and not (moment.tzinfo or self.zone) and _NO_ZONE not in self.notices:
            self.notices.append(_NO_ZONE)
        return moment


def may_be_work(item: Item) -> bool:
    is_kind = item.is_folder or is_code(item.name) or is_zip(item.name) or bool(item.problem)
    return is_kind and not item.name.startswith(".")


def stem_of(item: Item) -> str:
    """Its name without the extension. A login such as m.okafor keeps its dot."""
    ending = r"(?i)(?<=.)\.((py|ipynb)\.(txt|json)|tar\.gz|[a-z0-9]{1,5})$"
    return item.name if item.is_folder else re.sub(ending, "", item.name)
