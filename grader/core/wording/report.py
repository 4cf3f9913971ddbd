"""What reports, hints and the student's commands say."""

from grader.core.phrase import Phrase


class Label(Phrase):
    """Words that stand alone: statuses, headings, and the names of rows and columns."""

    PASSED = "passed"
    FAILED = "failed"
    ERROR = "error"
    TIMEOUT = "too slow"
    MEMORY = "out of memory"
    BLOCKED = "blocked"
    TODO = "to do"
    SKIPPED = "skipped"
    HIDDEN = "hidden"

    TRIED = "tried"
    INPUTS = "inputs"
    EXPECTED = "expected"
    GOT = "got"
    PRINTED = "printed"
    YOUR_CODE = "your code"
    ALSO = "also"
    RERUN = "rerun"

    SCORE = "Score: {score}"
    TOTAL = "Total: {score} / {maximum}"
    NOT_GRADED = "not graded"
    MISTAKE = "Mistake: {name}"
    PLACE = "{source}, line {line}"
    NOTE = "Note:"
    HELD = "Held:"
    HINT = "Hint:"
    NUMBERED_HINT = "Hint {number} of {count}:"
    NEXT_HINT = "Next hint:"
    TASK = "Task:"
    EDIT = "Edit:"
    GRADE = "Grade:"
    NEXT = "Next:"
    REPORT = "Report:"
    REPORTS = "Reports:"

    CHANGE = "What kind of change is needed?"
    FIX = "Show a fix"
    CHECKS = "Checks"
    PASSED_CHECKS = "Checks that passed: {count}"
    LISTING = "Your code"
    OUTPUT = "What your code printed"
    SKIPPED_LINES = "Lines that were not run"
    FULL_REPORT = "The full report, with every check and your code"
    MACHINE = "device: {device} · isolation: {isolation}"

    MORE_LINES = "[... {count:,} more lines ...]"
    MORE_CHARACTERS = "[... {count:,} more characters]"
    NOT_FINITE = "not finite"
    POINTS = "{status}: {points} of {maximum} points"
    HIDDEN_POINTS = "{status}: {points} of {maximum} points (hidden)"

    IN_PROGRESS = "in progress"
    NOT_GRADED_YET = "not graded yet"
    EDITED_SINCE = "{state}, edited since"


class Report(Phrase):
    MISSING = "No submission was found."
    UNREADABLE = "The submission could not be read."
    UNGRADED = "The grader could not finish. This is not a zero."
    NO_CHECKS = "No checks ran."
    ALL_PASSED = "Done! All checks passed."
    PUBLIC_PASSED = "Done! The public checks passed."
    NOT_STARTED = "Not started yet."
    SOME_PASSED = "{passed} of {count} checks passed."
    ONLY_CHECK_FAILED = "The check did not pass."
    ONE_CHECK_RAN = "Only this check ran, after any that it needs."
    HIDDEN_REMAIN = "The hidden checks did not run."
    BUSY_MACHINE = "A check ran out of time, which a busy machine can cause."
    HELD = "A person has to look at this result before it counts as a grade."

    SEARCHING = "Looking for the line ..."
    HIDDEN_FAILED = (
        "A hidden check shows only its title. Read the task again, with this title in mind."
    )
    ONE_MORE_CHECK = "1 more check did not pass."
    MORE_CHECKS = "{count} more checks did not pass."
    SEE_EVERYTHING = "Add -v to see everything."
    PRINTED = "Your code printed this in one of the checks:"
    MORE_NOTES = "{count:,} more notes are in the report."
    LONG_LISTING = "The submission is long, so this listing leaves out {count:,} of its lines."
    MORE_REMARKS = "and {count} more"
    SEE_ABOVE = "The cause is explained above."
    WRITE_IN_NOTEBOOK = "Write your answer in a cell, run that cell, and then run this one again."
    NOT_TRUSTED = (
        "Charts and the full report are hidden, because this notebook is not trusted. "
        "Run this cell again to see them."
    )


class Chart(Phrase):
    LOG_SCALE = "{what} (log scale)"
    FIRST_STEPS = "{step} (shown up to {shown:,}, of {last:,})"
    DESCRIPTION = "{title}: {what} by {step}"
    FIRST_DIFFERENCE = "first difference"
    ENDS_AT = "ends at {value}"
    NOT_FINITE_AT = "not finite at {step} {number:,}"
    NO_VALUES = "no values"

    LEAVES = "Your run leaves the reference at {step} {number:,}."
    LEAVES_WITH = (
        "Your run leaves the reference at {step} {number:,}: "
        "{actual} where the reference has {expected}."
    )
    OTHER_LENGTH = "Your run stops at {step} {actual:,}, and the reference at {step} {expected:,}."
    BLOWS_UP = "From {step} {number:,} on, your run gives infinity or NaN instead of a number."
    OFF_THE_CHART = "It grows so fast that it goes off the chart."
    ENDS_LOWER = "It ends lower, but lower does not mean right: a right run follows the reference."
    SHOULD_FOLLOW = "A right run follows the reference all the way."

    ENTRY = "entry"
    YOURS = "yours"
    RATIO = "yours ÷ expected"
    ALL_ENTRIES = "Shape {shape}. Entries that differ: {count} of {shown}."
    FIRST_ENTRIES = "Shape {shape}. Entries that differ: {count} of the first {shown}."


class Hint(Phrase):
    LOOK_AT = "Look at {source}, line {line}. {evidence}"
    LOOK_IN = "Look in {source}, from line {line}. {evidence}"
    FIX = "Here is a fix. Make sure that you see why it works."
    LAST = "That was the last hint."
    NO_HINTS = "{exercise} has no hints."
    NOT_NEEDED = "{exercise} passes, so you may need no hint."


class Study(Phrase):
    NOTHING_LEFT = "No exercise is left to pass. Name the one that you mean."
    NO_FILE = "There is no {name} here. Name your file: `grade {exercise} FILE`."
    NOT_WRITTEN = "{path} cannot be written: {reason}."
    NOT_READ = "{path} cannot be read: {reason}."
    PDB_WITH_JSON = "--pdb needs the terminal, so it cannot go with --json."
    NO_REPORT_TO_OPEN = "A run with --check or --pdb writes no report to open."
    NO_BROWSER = "No browser was found to show the report in."
    NOTHING_TO_DEBUG = "Nothing to debug: no public check failed in a call to your code."

    PASSED_SO_FAR = "{passed} of {count} passed."
    NEXT_EXERCISE = "Next: read `grade show {exercise}`, edit {path}, run `grade {exercise}`."
    NEXT_WORKSPACE = "Next: make a workspace with `grade init DIR`."

    NOTHING_TO_WATCH = "There is nothing to watch here. Make a workspace with `grade init DIR`."
    STARTING = "Starting the grader ..."
    WATCHING = "Watching {path}. Ctrl-C ends it."
    WATCH_ERROR = "Error: {error}\nWatching for a change."
    EXERCISE_PASSED = "{exercise} passed: {score}. {title}"
    COURSE_PASSED = "Every exercise has passed."
