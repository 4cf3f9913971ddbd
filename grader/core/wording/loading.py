"""What is said about an answer's top level, its definitions, and what its code ran into."""

from grader.core.phrase import Phrase


class Loading(Phrase):
    TOO_MANY_MODULES = "{name} imports more than the limit of {count} modules or {size} of code."
    TOO_MANY_STATEMENTS = "{name} has more than the limit of {count:,} top-level statements."

    SKIPPED_FILE = "{reason} The file was skipped."
    SKIPPED_LINE = "{source}, line {lines} was skipped: not needed by the graded code."
    SKIPPED_LINES = "{source}, lines {lines} were skipped: not needed by the graded code."
    SKIPPED_MAGIC = "{source}, line {lines} was skipped: magics and shell commands are never run."
    SKIPPED_MAGICS = (
        "{source}, lines {lines} were skipped: magics and shell commands are never run."
    )
    SKIPPED_MORE = "{count} more cells or files had lines skipped that do not matter."
    MORE_NOTES = "{count} more notes like these are not shown."
    STEP_SYNTAX_ERROR = "{source}, line {line} was skipped: {error}."
    STEP_RAISED = "{source}, line {line} was skipped: it raised {error}"
    STEP_STOPPED = "{source}, line {line} was stopped. {reason}"
    STEP_GIVEN_UP = "Too many lines before it had to be stopped."
    DEFINED_LENIENTLY = (
        "{source}, line {line}: a default value or an annotation raised {error}. "
        "The definition is used without it."
    )
    FUNCTION_KEPT = (
        "The name `{name}` is later reused or deleted. The function of that name is graded."
    )
    SETTINGS_UNDONE = (
        "Your top-level code changes a setting for all that follows: {settings}. "
        "The checks failed with that, so they ran without it."
    )

    NOT_WRITTEN = "`{name}` is not written yet."
    NOT_DEFINED = "`{name}` is not defined."
    MISSPELT = "Rename `{found}` to `{name}`. The checks look for `{name}`, which is not defined."
    NESTED = (
        "`{name}` is defined inside `{outer}`, where the checks cannot reach it. "
        "Move it to the top level, with no indentation."
    )
    IN_TEXT_CELL = (
        "`{name}` is written in a text cell, which Python never runs. Make {source} a code cell."
    )
    DOES_NOT_COMPILE = (
        "`{name}` is defined in code that Python cannot compile. {source}, line {line}: {error}"
    )
    NEEDS_WHAT_DOES_NOT_COMPILE = (
        "`{name}` needs code that Python cannot compile. {source}, line {line}: {error}"
    )
    TAKES_TOO_FEW = (
        "Yours is `{yours}`, but the task asks for `{task}`: it takes {takes}, "
        "and the checks pass up to {passed} arguments."
    )
    NEEDS_TOO_MANY = (
        "Yours is `{yours}`, but the task asks for `{task}`: it needs {needs}, "
        "and the checks may pass only {passed}."
    )
    NEEDS_KEYWORD = (
        "Yours is `{yours}`, but the task asks for `{task}`: it needs `{keyword}`, "
        "which the checks do not pass."
    )
    FORBIDDEN = "`{name}` uses `{used}`, which this exercise forbids. {reason}"


ROUTINE_NOTES = (
    Loading.SKIPPED_LINE,
    Loading.SKIPPED_LINES,
    Loading.SKIPPED_MAGIC,
    Loading.SKIPPED_MAGICS,
    Loading.SKIPPED_MORE,
)


class Holding(Phrase):
    LIBRARY = "The answer imports `{library}`, which is not installed on the grading machine."
    SANDBOX = "The grading machine refused something that the answer does: {error}"
    IN_HIDDEN_CHECK = (
        "In a hidden check, the answer needs something that the grading machine lacks."
    )
    STOPPED = "{source}, line {line} could matter to the checks, and it was stopped. {reason}"
    TWO_ANSWERS = (
        "{taken} gets {score:g} points, and {other} gets {other_score:g}. "
        "Either could be the answer."
    )
    MANY_ANSWERS = "{taken} was graded, but {count} other files could be the answer."
    OTHER_NAMES = "`{name}` is not written, but there is other code at {source}, line {line}."
    DISK_FULL = "The temporary disk of the grading machine is full. Free some space in {folder}."
    WAITED = (
        "A call was still waiting after {seconds:g} s, which a busy machine can cause. "
        "Try again, and look for a call that sleeps or waits."
    )


class Stopping(Phrase):
    CPU = "Your code was still running after {seconds:g} s of CPU time."
    WALL = "Your code was still waiting after {seconds:g} s."
    MEMORY = "Your code used more than {megabytes} MB of memory."
    DISK = "Your code wrote more than {megabytes} MB, or too many files."
    EXITED = "Your code made Python exit with status {status}."
    CRASHED = "Your code made Python crash ({signal})."
    GARBLED = "Your code interfered with its connection to the grader."
    WORKER_LOST = "A worker ended with status {status} as it started."


class Explaining(Phrase):
    ENDLESS = "{what} Look for a loop that never ends."
    WAITING = "{what} Look for a call that sleeps or waits."
    GROWING = "{what} Look for a very large tensor, or a list that keeps growing."
    OUT_OF_MEMORY = "Your code ran out of memory."
    TO_DO = "Still to do ({source}, line {line})."
    NOT_SIMULATED = "Skipped: the simulated device cannot run this. That is no fault of your code."
    RAISED = "Your code raised {error}"
    RESULT_RAISED = "Using what your code returned raised {error}"
    CALLED_EXIT = "Your code called `exit` instead of returning."
    TOO_LARGE = "What your code returned is too large: {reason}."
    NEEDS_FAILED_LINE = "Your code needs a line that did not run to its end. {note}"
