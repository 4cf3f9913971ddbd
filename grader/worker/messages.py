"""What the judge and a worker say to each other."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from grader.worker.program import Assumptions, StepKind

MAX_TEXT = 2_000
MAX_FRAMES = 20
MAX_SIGHTINGS = 100  # of failed statements, or of forbidden calls
MAX_TREE_BYTES = 1 << 20
MAX_ARRAY_BYTES = 32 << 20
MAX_REPLY_BYTES = MAX_TREE_BYTES + MAX_ARRAY_BYTES + (1 << 20)

ShortText = Annotated[str, Meta(max_length=MAX_TEXT)]
Output = Annotated[str, Meta(max_length=300_000)]
Frame = tuple[ShortText, int]  # the name of a Source, and a line
Cause = Literal[
    "error",
    "todo",
    "memory",
    "device",
    "simulation",
    "library",  # it is not installed
    "refused",  # by the sandbox, or for a path outside the working folder
    "no file",  # within the working folder
    "disk full",
]


class Packed(Struct, frozen=True):
    """A value in transit. Array contents travel apart, so that each part has its own limit."""

    tree: bytes
    arrays: bytes


class Confinement(Struct, frozen=True):
    readable_folders: list[str]
    readable_files: list[str]
    listable_folders: list[str]


class Setup(Struct):
    """The first message. The worker answers it before any student code runs."""

    device: str
    confinement: Confinement | None
    memory_mb: int
    disk_mb: int
    output_kb: int
    files: dict[str, bytes]  # written before any limit holds
    links: dict[str, str] = {}  # the targets of those that are too large to copy


class Ready(Struct):
    device: str  # "auto" resolved
    device_problem: str
    sandbox_problem: str  # empty if confinement was asked for and passed its self-test
    is_disk_full: bool = False  # so that it could not move in


class Statement(Struct):
    """A step of the program, as far as the worker needs to know it."""

    index: int
    module: str
    code: bytes
    lenient_code: bytes
    binds: list[str]
    kind: StepKind
    follows_skipped_work: bool


class Rule(Struct):
    """A rule of `forbidden` in exercise.yaml."""

    names: tuple[str, ...]
    allowed: tuple[str, ...]


class Load(Struct, tag=True, kw_only=True):
    """Run a program's top level. The worker sends an Entering before each statement."""

    serial: int = 0
    files: dict[str, bytes] | None = None  # None if they came with the Setup
    handed_in: list[str]  # those of them that are not the course's
    modules: dict[str, str]
    answer_aliases: tuple[str, ...]
    late_modules: list[str]  # to import after the answer, if it has not
    source_names: frozenset[str]
    statements: list[Statement]
    assumptions: Assumptions | None  # None if nothing is skipped
    functions: dict[str, bool]
    required: list[str]
    rules: list[Rule]
    keeps_settings: bool  # calls find the process's settings as the top level left them


class Terms(Struct, omit_defaults=True):
    """How a call treats the objects that stay in the worker. See sharing.py."""

    alive: list[str] | None = None  # the only ones that the judge still knows; None for all
    shares: Literal["nothing", "parameters", "attribute"] = "nothing"  # of the data in its result
    keeps_graph: bool = False  # so that `backward` can be asked for later
    continues: bool = False  # from the last call, with no new seed
    grad_enabled: bool | None = None
    random_state: bytes = b""
    cpu_seconds: float | None = None  # if the judge gives it less than the exercise does
    notes_names: bool = False  # the reply is to say which required names were taken


class Call(Struct, tag=True):
    """Run one experiment."""

    serial: int
    experiment: bytes
    arguments: Packed
    seed: int
    terms: Terms = field(default_factory=Terms)


class Entering(Struct, tag=True):
    index: int  # of the statement that runs from now on


class ForbiddenCall(Struct, frozen=True):
    rule: int
    used: ShortText
    frames: Annotated[tuple[Frame, ...], Meta(max_length=MAX_FRAMES)]  # from the innermost


Sightings = Annotated[list[ForbiddenCall], Meta(max_length=MAX_SIGHTINGS)]
Names = Annotated[list[ShortText], Meta(max_length=MAX_SIGHTINGS)]


class _Ending(Struct, kw_only=True, tag=True):
    """What is told of a call however it ended."""

    serial: int = 0
    output: Output = ""
    forbidden: Sightings = []
    took: Names = []
    missed_a_file: bool = False  # one that a skipped statement may have been meant to write


class Returned(_Ending):
    value: Packed
    reused_graph: bool  # two backward passes went through the same operation


class Raised(_Ending):
    kind: ShortText
    text: ShortText
    frames: Annotated[list[Frame], Meta(max_length=MAX_FRAMES)]  # the student's
    cause: Cause
    classes: Names = []  # its class and their bases, each as `module:name`
    missing_name: ShortText = ""  # the variable or the library that is not there
    backward_passes: int = 0  # tells apart mistakes that end in the same exception


class Loaded(Struct, tag=True):
    serial: int
    failed: Annotated[dict[int, Raised], Meta(max_length=MAX_SIGHTINGS)]  # by statement
    lenient: Annotated[list[int], Meta(max_length=MAX_SIGHTINGS)]  # of those, defined after all
    kept_functions: Names
    changed_settings: Names
    assumptions_hold: bool
    forbidden: dict[str, Sightings]  # by required name


class Replay(Struct):
    """All that a debugger needs to repeat the call on which a check failed."""

    check: str
    setup: Setup
    sources: dict[str, str]  # texts by name
    load: Load
    earlier: list[Call]  # those that left the objects on which it works
    call: Call
    raises: bool  # it ended in an exception, within the student's code


Request = Load | Call
Reply = Returned | Raised
