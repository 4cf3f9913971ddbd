"""What a gradebook holds. Stored as JSON, so a new field needs a default."""

import hashlib
import re
import unicodedata
from datetime import datetime

from msgspec import Struct

from grader.core.record import RecordStatus

_PLAIN_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))[a-z0-9][a-z0-9_.@-]{0,60}")


class Slot(Struct, frozen=True):
    """One student's work on one exercise."""

    key: str  # a digest of all that its result depends on
    submitted: datetime | None = None


class Student(Struct, frozen=True, omit_defaults=True):
    id: str
    name: str = ""
    aliases: tuple[str, ...] = ()  # other ids, such as a login or an email address
    files: tuple[str, ...] = ()  # where the work lies in the download
    upload: str = ""  # the name under which the platform takes this student's feedback
    marked_late: bool = False
    on_roster: bool = True
    slots: dict[str, Slot] = {}  # by exercise

    @property
    def label(self) -> str:
        return f"{self.name} ({self.id})" if self.name not in ("", self.id) else self.id

    @property
    def page(self) -> str:
        """A file name that no other id has, even where case and accents count for nothing."""
        if _PLAIN_NAME.fullmatch(self.id):
            return f"{self.id}.html"
        readable = re.sub(r"\W+", "_", unicodedata.normalize("NFC", self.id))[:40]
        return f"{readable}~{hashlib.sha256(self.id.encode()).hexdigest()[:16]}.html"


class Result(Struct, frozen=True):
    """What is known of a stored record without decoding it."""

    key: str
    status: RecordStatus
    score: float | None
    max_score: float
    repeatable: bool
    digest: str  # of the record

    @property
    def is_settled(self) -> bool:
        return self.status != "ungraded" and self.repeatable


class Adjustment(Struct, frozen=True):
    score: float | None  # the final score, whatever the checks and the policy say
    comment: str  # for the student
    reason: str  # for the staff
    raw_score: float | None  # what the checks gave at the time
    made: datetime


class Move(Struct, frozen=True):
    student: str
    exercise: str
    before: float
    after: float


class Stray(Struct, frozen=True):
    """Something in the download that was not graded."""

    path: str
    reason: str = "matches no student"


class Batch(Struct, frozen=True):
    """What the last `grade batch` was about."""

    course_root: str
    layout: str
    exercises: dict[str, str]  # titles by id
    strays: list[Stray] = []
    notices: list[str] = []
