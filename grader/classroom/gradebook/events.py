"""What a gradebook records. Stored as JSON, so a new field needs a default.

A new kind of event is a new subclass of `Event`, and needs no new format: each reader asks for
the kinds that it knows.
"""

from datetime import UTC, datetime

from msgspec import Struct

from grader.classroom.gradebook.model import HandInId
from grader.core.phrase import Message
from grader.core.record import RecordStatus


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


class Event(Struct, frozen=True, kw_only=True, omit_defaults=True, tag=str.lower, tag_field="kind"):
    pass


class Stray(Struct, frozen=True):
    """Something in a download that counts for nobody."""

    path: str
    reason: str = "matches no student"
    download: str = ""


class Batch(Event, frozen=True, kw_only=True):
    """How the class is graded. The latest one is in force."""

    course_root: str
    is_builtin: bool = False  # then it is found wherever the grader is installed
    roster: str = ""  # the digest of its rows
    time_zone: str = ""  # of the times in downloads that name none
    patterns: dict[str, str] = {}  # by download, for those that needed one
    exercises: dict[str, str] = {}  # titles by id
    conditions: dict[str, str] = {}  # by exercise, a digest of all but the work and its round
    rounds: int = 0  # how many batches have added work
    layout: str = ""  # of the last download
    strays: list[Stray] = []
    notices: list[str] = []
    taken_back: tuple[int, ...] = ()  # the numbers of the deliveries that were mistakes
    is_migrated: bool = False  # nothing has been graded since format 1


class Doubt(Struct, frozen=True):
    """Why a score is held. Those with one cause and subject have one remedy."""

    cause: str
    subject: str
    message: Message

    @property
    def name(self) -> str:
        return f"{self.cause}:{self.subject}" if self.subject else self.cause


class Attempt(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The part of one hand-in that is for one exercise."""

    key: str  # a digest of all that its result depends on
    work: str = ""  # a digest of the files alone
    hand_in: HandInId | None = None  # None if nothing was handed in
    round: int = 0  # which decides its seed
    time: datetime | None = None  # without a zone, it only tells which attempt came last
    marked_late: bool = False
    is_seen: bool = False  # whether there was any code to look at
    doubts: tuple[Doubt, ...] = ()
    paths: tuple[str, ...] = ()  # where the hand-in lay in its download
    upload: str = ""  # the name under which the platform takes feedback on it
    is_stored: bool = True  # False from format 1, which kept no files
    is_time_lost: bool = False  # format 1 forgot the times of those that it left out

    @property
    def submitted(self) -> datetime | None:
        return self.time if self.time and self.time.tzinfo else None


class Received(Event, frozen=True, kw_only=True):
    """A hand-in. A later event with its number says more about the same one."""

    number: int  # among those of its account
    round: int
    exercises: tuple[str, ...]  # those that its download was for
    files: dict[str, str] = {}  # digests by path
    answer: str | None = None
    notes: tuple[Message, ...] = ()
    times: dict[str, datetime] = {}  # by top folder; "" is for all
    marked_late: bool = False
    paths: tuple[str, ...] = ()
    upload: str = ""
    members: tuple[str, ...] = ()  # the accounts that it counts for, if it is a group's
    migrated: dict[str, Attempt] | None = None  # from format 1, in place of stored files


class Delivery(Event, frozen=True, kw_only=True):
    """A download as it was given. The same one given again is not recorded twice."""

    number: int  # from 1
    download: str  # its path
    contents: str  # a digest of its senders and their files
    exercises: tuple[str, ...]
    hand_ins: tuple[HandInId, ...]
    added: tuple[HandInId, ...]  # those that were new
    made: datetime


class Plan(Event, frozen=True, kw_only=True):
    """Which of a student's attempts compete for each grade. The latest one is in force."""

    stamp: str  # a digest of all that it was worked out from
    attempts: dict[str, list[Attempt]]  # by exercise, oldest first


class Result(Event, frozen=True, kw_only=True):
    """What the checks made of an attempt, without the bulk of its record."""

    exercise: str
    key: str
    record: str  # its digest
    status: RecordStatus
    score: float | None
    max_score: float
    blocked_points: float = 0.0  # of the checks that pass once a fault elsewhere is repaired
    doubts: tuple[Doubt, ...] = ()
    libraries: str = ""  # a digest of what was installed, if the answer lacked something
    repeatable: bool = True


class Adjustment(Event, frozen=True, kw_only=True):
    exercise: str
    score: float | None  # the final score, whatever the checks and the policy say
    comment: str  # for the student
    reason: str  # for the staff
    raw_score: float | None  # what the checks gave at the time
    made: datetime
    is_comment_only: bool = False  # an earlier score then stays, with its own reason


class Acceptance(Event, frozen=True, kw_only=True):
    """A person has settled these doubts, for as long as the work and its score stay the same."""

    exercise: str
    work: str
    score: float | None
    doubts: tuple[str, ...]  # by name
    reason: str
    made: datetime


class Basis(Struct, frozen=True, array_like=True):
    """What a grade rested on, so that the cause of the next change can be told."""

    course: str
    hand_ins: str
    results: str
    policy: str
    outcome_of_policy: str
    manual_score: float | None
    acceptances: int
    taken_back: int = 0


class Entry(Event, frozen=True, kw_only=True):
    """A final grade as it was shown. With causes, it is a move from the entry before."""

    exercise: str
    shown: str  # the score, or a word such as "held"
    basis: Basis | None
    made: datetime
    shown_before: str = ""
    causes: tuple[str, ...] = ()


class Upload(Event, frozen=True, kw_only=True):
    """A grade that an export put into a cell."""

    cell: str  # the platform, the assignment and the row
    value: float


class Export(Event, frozen=True, kw_only=True):
    platform: str
    exercises: tuple[str, ...]
