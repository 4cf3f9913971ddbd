"""What is said about files that were handed in."""

from collections.abc import Sequence

from grader.core.phrase import Message, Phrase, verbatim

_MAX_LISTED = 5


class Intake(Phrase):
    EMPTY = "The submission has no .py or .ipynb file. It is empty."
    NO_CODE = "The submission has no .py or .ipynb file. It holds {files}."
    NOTHING_FOR = "Nothing was handed in for {exercise}. The submission holds {files}."
    ONLY_STUB = "Nothing was handed in for {exercise}: {path} is the untouched stub."
    TAKEN_FOR_CODE = (
        "{path} was taken as the answer, not {others}: it has more of the task written."
    )
    TAKEN_FOR_NAME = "{path} was taken as the answer, not {others}: its name fits {exercise} best."
    TAKEN_FROM_MODULE = "`{name}` was taken from {path}."
    AND_MORE = "{files} and {count} more"


def listed(paths: Sequence[str]) -> Message:
    """The first few of these paths, as a parameter of a message."""
    shown = ", ".join(paths[:_MAX_LISTED])
    if len(paths) <= _MAX_LISTED:
        return verbatim(shown)
    return Intake.AND_MORE(files=shown, count=len(paths) - _MAX_LISTED)
