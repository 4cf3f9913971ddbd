"""An answer as the program that a worker loads."""

from typing import Literal

from msgspec import Struct

from grader.core.record import Location, Source


class Step(Struct, frozen=True):
    """One top-level statement. The worker executes it in the namespace of `module`."""

    module: str
    code: bytes  # a marshalled code object whose file name is the name of a Source
    location: Location
    binds: frozenset[str]


class Problem(Struct, frozen=True):
    """Why a required name cannot be called at all."""

    kind: Literal["todo", "misspelt", "syntax", "forbidden"]
    message: str
    location: Location | None = None


class Definition(Struct, frozen=True):
    """What the source says about one required name."""

    location: Location | None  # its `def` or `class` line
    problem: Problem | None = None
    signature_problem: str = ""  # set when it cannot take every call that the task allows
    calls: frozenset[str] = frozenset()  # other required names that it uses, directly or not
    steps: frozenset[int] = frozenset()  # indexes of the steps that it rests on, its own included


class Program(Struct, frozen=True):
    answer: str  # the file that was taken as the answer
    module: str  # the module in which the required names end up
    modules: dict[str, str]  # every module that a step names, and its file in `files`
    steps: tuple[Step, ...]  # in the order in which they run
    definitions: dict[str, Definition]  # one for each required name
    sources: tuple[Source, ...]
    files: dict[str, bytes]  # written to the worker's working folder
    imports: frozenset[str]  # dotted names of the libraries that the steps import
    notes: tuple[str, ...]
