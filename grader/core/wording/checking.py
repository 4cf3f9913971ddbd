"""What is said about a check, an answer key and a job."""

from grader.core.phrase import Phrase


class Checking(Phrase):
    """For the student."""

    NEEDS_EARLIER = 'Runs once "{title}" passes.'
    RESTS_ON = "Rests on `{name}`, which has to work first."
    SKIPPED = "Skipped: {reason}"
    ASSERTION = "An assertion failed."
    NOT_TRUE = "This should be true, but is not: `{code}`"
    UNANSWERED = "Still to do: `{name}` is `...`."
    OBJECT_LOST = "The `{kind}` that your code made is gone, since your program had to be stopped."
    UNEXPECTED_FORM = (
        "What your code returned does not have the form that the task describes. "
        "Compare its type, length and shape with the task."
    )
    NOTHING_HANDED_IN = "Nothing was handed in."
    NO_SUCH_CHECK = "There is no check {name!r} to run. There are {names}."
    MISSPELT_CHECK = "There is no check {name!r} to run. Did you mean {close}?"


class Author(Phrase):
    """Faults of an exercise, for its author."""

    BROKEN = "The exercise is broken, which is for its author to fix. {problem}"
    AT = "{place}: {problem}"
    RAISED = "{place}: {kind}: {text}"
    NO_FIXTURE = "{place}: there is no fixture `{name}`"
    NO_FILE = "{path} is missing."
    NO_CHECKS = "{path} holds no checks."
    NO_REFERENCE = "{exercise} has no reference solution at {path}."
    NO_PACKAGE = "{path}: key `packages`: `{name}` is not installed."
    NO_POINTS = "{place}: `{name}` needs `@pytest.mark.points(n)`."
    NO_TITLE = "{place}: `{name}` needs a docstring, which is its title."
    SAME_NAME = "{place}: a public and a hidden check are both named `{name}`."
    NOT_EARLIER = "{place}: `needs` names {name!r}, not an earlier check."
    NEVER_CALLS = "{place}: `{check}` never calls the student."
    NOT_REQUIRED = "`{name}` is not under `required` in the manifest"
    CANNOT_SEND = "an argument cannot be sent to the worker: {reason}"
    FOREIGN_HANDLE = "a `{kind}` of one program is given to another; pass its data instead"
    EXPIRED_HANDLE = "a `{kind}` from an earlier check is used; make it in a fixture of wider scope"
    WHOLE_MODULE = "an experiment uses the module `{name}`; import what it needs from it by name"
    NOT_AN_EXPERIMENT = "an experiment must be a function whose first parameter takes the code"
    IDLE_EXPERIMENT = "an experiment uses no required name, as in `code.predict(...)`"
    OUTSIDE_VALUE = "an experiment uses `{name}` from outside; pass it as an argument"
    JUDGE_ONLY = "`{name}` belongs in the check, not in an experiment"
    REFERENCE_STOPPED = "the reference solution was stopped. {how}"
    REFERENCE_RAISED = "the reference solution, at {path}, line {line}, raised {kind}: {text}"
    EXPERIMENT_RAISED = "the experiment on the reference solution raised {kind}: {text}"
    REFERENCE_FAILS = "{place}: the reference solution fails `{check}`. {failure}"
    REFERENCE_FAILS_AT = (
        "{place}: the reference solution, at {path}, line {line}, fails `{check}`. {failure}"
    )


_RESTORE = "Run `grade init` on this folder again, or fetch it again from your instructor."


class Key(Phrase):
    """Faults of a practice key, for whoever holds a student's copy."""

    MISSING = "{path} is missing, and so is {solutions}. " + _RESTORE
    UNREADABLE = "{path} cannot be read: {reason}."
    DAMAGED = "{path} is damaged. " + _RESTORE
    TOO_NEW = "{path} has format {format}, which needs a newer torch-grader."
    INPUT_MISSING = "{path} is missing. " + _RESTORE
    INPUT_EDITED = (
        "{path} was edited, so the practice key does not fit it. "
        "Undo the edit, or move the file away to get a fresh one. " + _RESTORE
    )
    OTHER_SEED = (
        "This copy of the course has answers for the practice seed, {practice}, only. "
        "Seed {seed} needs the course with its solutions."
    )
    UNFORESEEN = (
        "The practice key has no answer for this. Either another version of the grader made it, "
        "or what the check asks of the reference depends on the machine or on your code. "
        + _RESTORE
    )
    NOT_MADE = "{exercise} has no practice key. {reason}"


class Judging(Phrase):
    """Faults of the grader or of the machine."""

    GRADER_FAILED = "The grader failed.\n{traceback}"
    BUSY = "{check} ran into the wall-clock limit; is the machine busy?"
    ENDED_AT_START = "The judge's process ended as it started."
    NO_VERDICT = "The judge ended without a verdict."
    NEEDS_LINUX = "it needs Linux"
    NO_SANDBOX = (
        "The sandbox is not available: {reason}. Grade on Linux 5.13 or later with Landlock and "
        "libseccomp, or pass --no-sandbox inside a machine or container that you can throw away."
    )


class Pytest(Phrase):
    """What plain `pytest` prints."""

    NOT_GRADED = "Not graded: {reason}"
    EXERCISE_NOT_GRADED = "{exercise} was not graded. {reason}"
    NOT_A_CHECK = "`student`, `reference`, `rng` and `device` are for the checks of an exercise"
    TRIED = "tried"
    EXPECTED = "expected"
    GOT = "got"
    YOUR_CODE = "your code"
    PRINTED = "printed"
    THE_CHECK = "The check: {title}"
    NOTE = "Note: {note}"
    MISTAKE = "Mistake {id}: {text}"
    SCORE = "{exercise}: {score:g} of {maximum:g} points"
    SCORE_SO_FAR = "{exercise}: {score:g} of {maximum:g} points in the checks that ran."
    PUBLIC_PASSED = "{score}. The public checks passed; more remain, which {runner} runs."
    PUBLIC_ONLY = "{score}. These are the public checks; more remain, which {runner} runs."
    INSTRUCTOR = "your instructor"
