"""A download, as the reader of its layout puts it together."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo

from grader.classroom.download.handin import HandIn
from grader.classroom.gradebook.model import Stray, Student
from grader.core.errors import UsageError
from grader.course.policy import parse_moment
from grader.intake.tree import Item
from grader.source.paths import is_code, is_zip

_NEVER = datetime(1, 1, 2, tzinfo=UTC)
_NO_ZONE = "The download's times name no zone, so they cannot show lateness. Give --time-zone."


@dataclass
class Download:
    layout: str
    zone: tzinfo | None = None  # of times that do not name theirs
    hand_ins: dict[str, HandIn] = field(default_factory=dict)
    strays: list[Stray] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def add(self, student: Student, name: str, item: Item) -> HandIn:
        hand_in = self.hand_ins.setdefault(student.id, HandIn(student))
        hand_in.parts.append((name, item))
        return hand_in

    def add_latest(self, attempts: list[tuple[Student, datetime | None, str, Item]]) -> None:
        """Of each student's attempts, only the last is graded."""
        latest: dict[str, datetime] = {}
        for student, moment, _, _ in attempts:
            latest[student.id] = max(_rank(moment), latest.get(student.id, _NEVER))
        for student, moment, name, item in attempts:
            if _rank(moment) < latest[student.id]:
                self.strays.append(Stray(item.path, f"an earlier attempt of {student.label}"))
            else:
                self.set_time(self.add(student, name, item), "", moment)

    def read_time(self, text: str, owner: str) -> datetime | None:
        try:
            return parse_moment(text, self.zone) if text.strip() else None
        except (ValueError, UsageError) as error:
            self.notices.append(f"The time of {owner} is not used: {str(error)[:300]}")
            return None

    def set_time(self, hand_in: HandIn, folder: str, moment: datetime | None) -> None:
        if moment and moment.tzinfo:
            hand_in.times[folder] = moment.astimezone(UTC)
        elif moment and _NO_ZONE not in self.notices:
            self.notices.append(_NO_ZONE)


def _rank(moment: datetime | None) -> datetime:
    """Times without a zone still show which came last."""
    return moment.replace(tzinfo=moment.tzinfo or UTC) if moment else _NEVER


def may_be_work(item: Item) -> bool:
    is_kind = item.is_folder or is_code(item.name) or is_zip(item.name) or bool(item.problem)
    return is_kind and not item.name.startswith(".")


def stem_of(item: Item) -> str:
    """Its name without the extension. A login such as m.okafor keeps its dot."""
    ending = r"(?i)(?<=.)\.((py|ipynb)\.(txt|json)|tar\.gz|[a-z0-9]{1,5})$"
    return item.name if item.is_folder else re.sub(ending, "", item.name)
