"""What a gradebook says about a result."""

from grader.core.phrase import Phrase


class Held(Phrase):
    TIMED_OUT = "A check waited past its time limit, which a busy machine can cause."
    TIME_LOST = "An earlier release left this result out of its reports, and did not keep its time."
    SEVERAL_EXERCISES = "{files} could be for any of {exercises}."
    UNPLACED_WORK = (
        "Nothing was found for {exercise}, but {files} holds code that is for no other exercise."
    )
    TWO_SENDERS = "Different work came in from {senders}, and all of it seems to be this student's."
    NEWER_WORK = "A newer hand-in, {paths}, could not be read or does not show its exercise."


class Pending(Phrase):
    NOTHING = "Nothing was handed in."
    UNFINISHED = "The batch has not finished. If it was interrupted, run `grade batch` again."
    NO_FILES = "The batch was interrupted before the upgrade. Grade its download again."


class Graded(Phrase):
    GRADE = "Your grade for {exercise}: {score} / {most}"
    NO_GRADE_YET = "You have no grade for {exercise} yet."
    DUE = "Due {time}."
    EXTENDED = "Your extension: until {time}."
    HANDED_IN = "Handed in {time}."
    BEST_ATTEMPT = "This is the best of your {count} attempts."
    LAST_ATTEMPT = "This is the last of your {count} attempts."
    CHECKS = "The checks gave {score} / {most}."
    CARRIED = "{points} more points are for checks that pass once the fault is repaired."
    DAY_LATE = "{days} day late."
    DAYS_LATE = "{days} days late."
    PENALTY = "The late penalty is {percent}%: {points} points off."
    SET_BY_STAFF = "The grade was set by the staff."
    HELD = "This is not your grade yet. The staff will look at your work first."
    COMMENT = "Comment: {text}"
    PAGE_GRADE = "Grade"
    PAGE_TOTAL = "Total"
    PAGE_NO_GRADE = "No grade yet"
    PAGE_MISSING = "Nothing handed in"
    PROVISIONAL = "This score is provisional. Ask the course staff to look at your work."
    FIX_INSERT = "To repair it, put this before line {start}:"
    FIX_REPLACE = "To repair it, replace lines {start} to {end} with:"
