"""What is said about files that were handed in."""

from collections.abc import Sequence

from grader.core.phrase import Message, Phrase, verbatim

_MAX_LISTED = 5


class Intake(Phrase):
    """A message about one file calls it `path`, by which sorting tells whom it concerns."""

    LINK = "{path} is a link or a special file."
    OUTSIDE = "{path} is a path that leads outside its zip."
    ENCRYPTED = "{path} is encrypted. Hand it in without a password."
    ODD_METHOD = "{path} uses an unusual compression method. Zip it with Deflate."
    DAMAGED = "{path} cannot be read: the zip that holds it is damaged."
    BAD_ZIP = "{path} is a damaged zip file, or was not downloaded completely."
    CANNOT_READ = "{path} cannot be read: {error}."
    TOO_LARGE = "{path} is larger than the limit of {limit} for one file."
    NO_ROOM = "{path} does not fit within the limit of {limit} for all files."
    ZIP_TOO_FULL = "{path} has more than the limit of {limit:,} entries."
    ZIP_TOO_DEEP = "{path} is past the limit of {limit} nested zips."
    TOO_MANY_FILES = "The submission holds more than the limit of {limit:,} files."
    TOO_DEEP = "The submission nests folders deeper than the limit, {limit}."
    TOO_MANY_IMPORTS = "{path} imports more than the limit of {modules} modules or {limit} of code."
    LEFT_OUT = "{reason} It was left out."
    DOES_NOT_EXIST = "{path} does not exist."

    EMPTY = "The submission has no .py or .ipynb file. It is empty."
    NO_CODE = "The submission has no .py or .ipynb file. It holds {files}."
    NOTHING_FOR = "Nothing was handed in for {exercise}. The submission holds {files}."
    ONLY_STUB = "Nothing was handed in for {exercise}: {path} is the untouched stub."
    TAKEN_FOR_CODE = (
        "{path} was taken as the answer, not {others}: it has more of the task written."
    )
    TAKEN_FOR_NAME = "{path} was taken as the answer, not {others}: its name fits {exercise} best."
    TAKEN_FROM_MODULE = "`{name}` was taken from {path}."
    ENCODING_GUESSED = (
        "{path} is not Unicode, and was read as {encoding}. If names look wrong, give --encoding."
    )
    WHICH_EXERCISE = "Which exercise is {path} for? Name it first, as in `grade {exercise} {path}`."
    AND_MORE = "{files} and {count} more"


_RESTART = "Restart the kernel, run all cells from the top, and check again."


class Notebook(Phrase):
    NO_KERNEL = "`check` is for Jupyter, Colab and IPython. For a file, run `grade`."
    BAD_DEVICE = "`device` must be one of {devices}, not {given}."
    BAD_SEED = "`seed` must be a whole number from 0, not {given}."
    INTERRUPTED = "The check was interrupted. Run the cell again to start it again."
    NAME_IS_GONE = (
        "`{name}` came from cell {cell}, which you have changed or deleted since. "
        "The kernel still remembers it, but your saved notebook will not have it."
    )
    SAVED_FAILS = (
        "The saved file {path} does not pass yet. Save the notebook, and check again. "
        "If this note stays, the cells do not work from top to bottom. {reason}"
    )
    MAY_FAIL_WHEN_SAVED = (
        "These cells may fail once they are saved. They pass only with an earlier version of a "
        "cell, or in the order in which you last ran them. " + _RESTART + " {reason}"
    )
    WOULD_FAIL_CHECK = 'The check "{title}" fails there: {message}'


def listed(paths: Sequence[str]) -> Message:
    """The first few of these paths, as a parameter of a message."""
    shown = ", ".join(paths[:_MAX_LISTED])
    if len(paths) <= _MAX_LISTED:
        return verbatim(shown)
    return Intake.AND_MORE(files=shown, count=len(paths) - _MAX_LISTED)
