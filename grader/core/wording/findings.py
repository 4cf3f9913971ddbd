"""What a finding says: its evidence, the kind of change that is needed, and advice on slips."""

from grader.core.phrase import Phrase


class Evidence(Phrase):
    """Reaches every student, so it tells neither the kind of change nor the fix."""

    CHANGE = "A small change to this line makes the checks of `{name}` pass."
    CHANGE_BELOW = "A change that starts at this line makes the checks of `{name}` pass."
    MISSING = "Something is missing near this line. With it, the checks of `{name}` pass."
    ONE_OF_SEVERAL = "This is one of {count} places to change. Then the checks of `{name}` pass."
    CALLED_FROM = (
        "The error came up inside `{callee}`, which passes its own checks. "
        "Look at what this line gives to it."
    )
    ENDLESS_LOOP = "Your code stayed in this loop until its time ran out."
    STUCK = "Your code was at this line when its time ran out."
    VALUE = (
        "This is the first line to compute a value that no right answer computes, "
        "and your result depends on it."
    )
    SEARCH_FAILED = (
        "The search for the faulty line failed ({error}). The score does not depend on it."
    )


class Change(Phrase):
    """The kind of a change, with no text of the fix."""

    OPERATOR = "An operator is wrong."
    COMPARISON = "A comparison or a condition is wrong."
    SIGN = "A sign is wrong."
    CONSTANT = "A number, or another fixed value, is wrong."
    OFF_BY_ONE = "A number is one too large or one too small."
    VARIABLE = "The wrong variable is used."
    FUNCTION = "The wrong function or method is used."
    SPELLING = "A name is spelt wrongly."
    ORDER = "Two things are in the wrong order."
    BRACKETS = "Brackets are missing, or in the wrong place."
    ARGUMENT = "A call needs other arguments."
    SLICE = "An index or a slice picks the wrong part."
    ASSIGNMENT = "The result is stored in the wrong way."
    MISSING_OPERATION = "One more operation is needed on a value."
    EXTRA_OPERATION = "There is one operation too many."
    MISSING_STATEMENT = "A statement is missing."
    EXTRA_STATEMENT = "A statement should not be there."
    PLACE = "A statement is in the wrong place."
    INDENTATION = "A statement has the wrong indentation."
    FLOW = "The loop or the function ends in the wrong way."
    GRADIENT_MODE = "Gradients are tracked where they should not be, or the other way round."
    EXPRESSION = "Something else has to be computed here."
    REWRITE = "These lines have to do something else."
    CHARACTER = "A character has to be replaced."


class Slip(Phrase):
    """Advice on typing slips."""

    WIDE_CHARACTER = (
        "`{typed}` is not Python's `{meant}`. It comes from a Chinese or Japanese keyboard, or "
        "from pasted text. Type it again with an English keyboard."
    )
    WIDE_SPACE = (
        "This line has a special space ({code}), as a Chinese or Japanese keyboard or pasted "
        "text gives. Replace it with ordinary spaces."
    )
    CARET = "In Python `^` does not raise to a power. That is written `**`."
    SPECIAL_METHOD = "Python never calls `{typed}`. `{meant}` has two underscores on each side."
    MISSPELT = "There is no `{typed}` here. Did you mean `{meant}`?"
    PARAMETER_ORDER = "The parameters are in another order than in the task: `{signature}`."
