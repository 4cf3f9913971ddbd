"""What grading one submission for one exercise yields."""

from typing import Literal

from msgspec import Struct

from grader.core.codec import to_worded_json
from grader.core.phrase import NO_MESSAGE, Message

RecordStatus = Literal["graded", "missing", "unreadable", "ungraded"]
CheckStatus = Literal[
    "passed", "failed", "error", "timeout", "memory", "blocked", "todo", "skipped"
]


class Source(Struct, frozen=True):
    """A file, or a notebook cell, as the student wrote it."""

    name: str  # "ex03.py", or "ex03.ipynb, cell 4"
    text: str


class Location(Struct, frozen=True):
    source: str  # the name of a Source
    line: int
    text: str
    column: int = 0  # of a syntax error, from 1, in the line as written; 0 if unknown

    def __str__(self) -> str:
        return f"{self.source}, line {self.line}"


class Series(Struct, frozen=True):
    label: str
    x: list[int]
    y: list[float | None]  # None stands for NaN and infinity, which JSON lacks
    is_reference: bool = False


class Curves(Struct, frozen=True, tag="curves", tag_field="kind"):
    """A line chart: a run over the reference's, or several runs together."""

    title: str
    x_label: str
    y_label: str
    series: list[Series]
    parts_at: int | None = None  # the first x at which the run leaves the reference's


class Gradients(Struct, frozen=True, tag="gradients", tag_field="kind"):
    """The leading entries of a gradient, in row order, beside the expected ones."""

    title: str
    shape: list[int]
    expected: list[float | None]
    actual: list[float | None]
    differs: list[bool]


Figure = Curves | Gradients


class CheckResult(Struct, frozen=True, kw_only=True):
    id: str
    title: str
    hidden: bool
    status: CheckStatus
    points: float
    max_points: float
    message: Message = NO_MESSAGE
    case: str = ""  # the parameter id of a parametrized check
    tried: str = ""  # the call that was made, or what the experiment did
    subject: str = ""  # the required name under test
    inputs: dict[str, str] = {}
    shapes: dict[str, str] = {}  # each input in a few characters
    expected: str = ""
    actual: str = ""
    location: Location | None = None  # the line that raised, else where the function starts
    output: str = ""  # what the code printed
    figures: list[Figure] = []
    mistake: str | None = None  # the id of the named mistake that explains this failure
    passes_once_repaired: bool = False  # a fault elsewhere only blocked it


class NamedMistake(Struct, frozen=True):
    id: str
    message: str
    location: Location | None = None


class Fix(Struct, frozen=True):
    """Replaces the lines from `start` to `end`. For an insertion, `end` is `start - 1`."""

    start: int
    end: int
    text: str


class Finding(Struct, frozen=True, kw_only=True):
    """A faulty line, and the evidence for it. The fixes of a record apply together."""

    location: Location
    evidence: Literal["exception", "timeout", "repair", "values"]
    message: Message
    check: str = ""  # the id of the public check that shows the fault
    change: Message = NO_MESSAGE  # the kind of change that is needed, short of the fix
    mistake: str | None = None
    fix: Fix | None = None


class Hold(Struct, frozen=True):
    """Why a score rests on a guess or on the grading machine, so that a person must settle it."""

    cause: Literal["library", "sandbox", "stopped", "two-answers", "other-names"]
    subject: str  # what results with one remedy share, such as the library's name; may be empty
    message: Message
    location: Location | None = None


class Record(Struct, frozen=True, kw_only=True):
    schema: int = 1
    exercise: str
    title: str
    status: RecordStatus
    score: float | None  # None when ungraded
    max_score: float
    message: Message = NO_MESSAGE  # why the status is not "graded"
    mistakes: list[NamedMistake] = []
    findings: list[Finding] = []  # best first
    holds: list[Hold] = []
    notes: list[Message] = []
    checks: list[CheckResult] = []
    hidden_remain: bool = False  # the exercise has hidden checks that did not run
    submission: str = ""  # the file that was taken as the answer
    sources: list[Source] = []
    device: str = "cpu"
    isolation: Literal["sandbox", "limits"] = "limits"
    repeatable: bool = True  # False after a wall-clock timeout, which a busy machine can cause

    @property
    def all_passed(self) -> bool:
        return self.status == "graded" and all(
            check.status in ("passed", "skipped") for check in self.checks
        )

    def to_json(self) -> bytes:
        return to_worded_json(self)
