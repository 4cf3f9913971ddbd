"""What was handed in, and which part of it answers an exercise."""

from msgspec import Struct

from grader.core.phrase import Message


class Submission(Struct, frozen=True):
    """Files held in memory, so that they can be sent to another process or machine."""

    files: dict[str, bytes]  # by relative POSIX path
    answer: str | None = None  # the file that the user named; None leaves the choice open
    notes: tuple[Message, ...] = ()


class Answer(Struct, frozen=True):
    """A submission once its answer has been chosen."""

    files: dict[str, bytes]
    path: str  # the file that is run
    elsewhere: dict[str, str] = {}  # required names that it lacks, each with the file that has it
    rivals: tuple[str, ...] = ()  # files with other code that could as well be the answer
    notes: tuple[Message, ...] = ()
