"""What is said about a script or a notebook that cannot be read."""

from grader.core.phrase import Phrase

_HAND_IN = "Hand in the .py or .ipynb file itself."
_NO_NOTEBOOK = "{name} is not a readable notebook"


class Reading(Phrase):
    IS_PDF = "{name} is a PDF, not code. " + _HAND_IN
    IS_WEB_PAGE = "{name} is a web page, not code. " + _HAND_IN
    IS_RICH_TEXT = "{name} is a rich-text document, not code. " + _HAND_IN
    IS_ZIP = "{name} is a zip file or an office document, not code. " + _HAND_IN
    IS_OFFICE = "{name} is an office document, not code. " + _HAND_IN
    IS_PICTURE = "{name} is a picture, not code. " + _HAND_IN
    IS_ARCHIVE = "{name} is an archive other than a zip, not code. " + _HAND_IN
    NOT_UTF8 = (
        "{name}, line {line}: the file is not UTF-8 text (byte 0x{byte:02x}). "
        "Save it with the encoding UTF-8."
    )
    BAD_CODING_LINE = "{name}: its `coding` line cannot be used ({error})."
    NOTEBOOK_EMPTY = _NO_NOTEBOOK + ": it is empty."
    NOTEBOOK_BAD_JSON = _NO_NOTEBOOK + ": its JSON breaks at line {line} ({error})."
    NOTEBOOK_NOT_UTF8 = _NO_NOTEBOOK + ": it is not UTF-8 text."
    NOTEBOOK_TOO_DEEP = _NO_NOTEBOOK + ": its JSON holds too large or too deep a value."
    NOTEBOOK_NO_CELLS = _NO_NOTEBOOK + ": it has no list of cells."
    NOTEBOOK_BAD_CELL = _NO_NOTEBOOK + ": the code of cell {cell} is not text."
    TOO_MUCH_CODE = "{name} holds more than the limit of {limit} of code."
    TOO_DEEP = "SyntaxError: the code is nested too deeply"
    SYNTAX_ERROR = "{name}, line {line}: {error}"
