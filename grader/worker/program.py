"""An answer as the program that a worker loads."""

from typing import Literal, NamedTuple

from msgspec import Struct

from grader.core.phrase import Message
from grader.core.record import Location, Source

ANSWER = "student_answer"  # the module in which the required names end up

# How much of the top level runs. A "glance" is all of it, with little time for what is not needed.
Extent = Literal["needed", "glance", "whole"]
StepKind = Literal[
    "definition",
    "library import",
    "helper import",
    "own result",  # `best = best(curves)`
    "work",
    "assignment",
]


class Span(NamedTuple):
    """Some whole lines of a Source."""

    source: str
    first: int
    last: int

    def holds(self, source: str, line: int) -> bool:
        return source == self.source and self.first <= line <= self.last


class Step(Struct, frozen=True):
    """One top-level statement."""

    module: str
    code: bytes  # a marshalled code object whose file name is the name of a Source
    lenient_code: bytes  # of a definition: the same, if a default or an annotation cannot be had
    location: Location
    span: Span
    binds: frozenset[str]
    libraries: frozenset[str]  # the packages that it imports, at any depth
    kind: StepKind
    is_needed: bool
    may_matter: bool  # it writes a needed name, or mentions one
    syntax_error: Message | None = None  # it then has no code

    @property
    def is_work(self) -> bool:
        return self.kind in ("work", "own result")

    def runs_in(self, extent: Extent) -> bool:
        return self.is_needed or extent != "needed" or self.kind == "helper import"


class Mention(NamedTuple):
    """A dotted name that skipped code uses, and how."""

    path: tuple[str, ...]
    how: str  # "read", "called" or "passed"
    is_library: bool


class Assumptions(Struct, frozen=True):
    """What the steps that are not needed would do. The worker tests that it cannot matter."""

    mentions: list[Mention]
    stored_attributes: list[str]  # on objects that the syntax does not show; "*" for any
    words: list[str]  # of the program's strings, which may name files that they write


class Problem(Struct, frozen=True):
    """Why a required name cannot be called at all."""

    kind: Literal["todo", "misplaced", "syntax", "forbidden"]
    message: Message
    location: Location | None = None


class Definition(Struct, frozen=True):
    """What the source says about one required name."""

    location: Location | None  # its `def` or `class` line
    span: Span | None = None  # with its decorators
    rests_on: tuple[Span, ...] = ()  # every statement that it reaches, its own included
    problem: Problem | None = None
    signature_problem: Message | None = None  # it cannot take every call that the task allows
    calls: frozenset[str] = frozenset()  # other required names that it uses, directly or not


class Program(Struct, frozen=True):
    answer: str  # the file that was taken as the answer
    modules: dict[str, str]  # the file in `files` of each module
    answer_aliases: tuple[str, ...]  # other names under which helpers import the answer
    steps: tuple[Step, ...]  # those of one module are in the order in which they run
    assumptions: Assumptions | None  # None if no step may be skipped
    functions: dict[str, bool]  # names that keep their function; True if also against an import
    definitions: dict[str, Definition]  # one for each required name
    sources: tuple[Source, ...]
    files: dict[str, bytes]  # written to the worker's working folder
    notes: tuple[Message, ...]
    skip_notes: tuple[Message, ...]  # on the steps that are not needed
    other_work: Location | None = None  # code that may be an answer under another name
