"""What the judge and a worker say to each other."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

MAX_TEXT = 2_000
MAX_FRAMES = 20
MAX_TREE_BYTES = 1 << 20
MAX_ARRAY_BYTES = 32 << 20
MAX_REPLY_BYTES = MAX_TREE_BYTES + MAX_ARRAY_BYTES + (1 << 20)

ShortText = Annotated[str, Meta(max_length=MAX_TEXT)]
Output = Annotated[str, Meta(max_length=300_000)]


class Packed(Struct, frozen=True):
    """A value in transit. Array contents travel apart, so that each part has its own limit."""

    tree: bytes
    arrays: bytes


class Confinement(Struct, frozen=True):
    readable_folders: list[str]
    readable_files: list[str]
    listable_folders: list[str]


class Layout(Struct):
    """A program's files, and the modules that they make."""

    files: dict[str, bytes]
    modules: dict[str, str]
    main_module: str
    source_names: frozenset[str]


class Setup(Struct):
    """The first message. The worker answers it before any student code runs."""

    device: str
    confinement: Confinement | None
    memory_mb: int
    disk_mb: int
    output_kb: int
    layout: Layout


class Ready(Struct):
    device: str  # "auto" resolved
    device_problem: str
    sandbox_problem: str  # empty if confinement was asked for and passed its self-test


class Execute(Struct, tag=True):
    """Run one top-level statement of the submission."""

    serial: int
    module: str
    code: bytes


class Call(Struct, tag=True):
    """Run one experiment."""

    serial: int
    experiment: bytes
    arguments: Packed
    seed: int


class Renew(Struct, tag=True):
    """Forget the program and its files, if there is one, and take this one."""

    serial: int
    layout: Layout


class Returned(Struct, tag=True):
    serial: int
    value: Packed
    output: Output
    reused_graph: bool  # two backward passes went through the same operation


class Raised(Struct, tag=True):
    serial: int
    kind: ShortText
    text: ShortText
    frames: Annotated[list[tuple[ShortText, int]], Meta(max_length=MAX_FRAMES)]  # the student's
    cause: Literal["error", "todo", "memory", "device", "simulation"]
    backward_passes: int  # tells apart mistakes that end in the same exception
    output: Output


class Replay(Struct):
    """All that a debugger needs to repeat the call on which a check failed."""

    check: str
    setup: Setup
    sources: dict[str, str]  # texts by name
    steps: list[Execute]
    call: Call
    raises: bool  # it ended in an exception, within the student's code


Request = Execute | Call | Renew
Reply = Returned | Raised
