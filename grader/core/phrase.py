"""Messages: a code with parameters, put into words by the process that shows it."""

from enum import Enum
from typing import Any, Self

_by_code: dict[str, "Phrase"] = {}


class Phrase(Enum):
    """Base of the catalogues in `wording/`. A member is one whole sentence, or several.

    Its value is a template for `str.format`. Calling it gives the message:
    `Loading.NOT_DEFINED(name="predict")`.
    """

    def __init__(self, template: str) -> None:
        self.template = template
        self.code = f"{type(self).__name__}.{self.name}".lower()
        _by_code[self.code] = self

    def __call__(self, **parameters: "Parameter") -> "Message":
        return Message(self, parameters)


class Message(str):
    """What the grader has to say. Show it as a string; decide by `phrase` and `parameters`."""

    phrase: Phrase
    parameters: dict[str, "Parameter"]

    def __new__(cls, phrase: Phrase, parameters: dict[str, "Parameter"]) -> Self:
        message = super().__new__(cls, phrase.template.format_map(parameters))
        message.phrase = phrase
        message.parameters = parameters
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        return Message, (self.phrase, self.parameters)


Parameter = str | int | float  # a string may itself be a Message


class _Quoted(Phrase):
    TEXT = "{text}"


def verbatim(text: str) -> Message:
    """Carry words that are not the grader's, such as an author's. A Message stays as it is."""
    if isinstance(text, Message):
        return text
    return _Quoted.TEXT(text=text)


NO_MESSAGE = verbatim("")


def to_stored(message: Message) -> str | dict[str, Any]:
    """The form in which a message is kept or sent. Its parameters may hold further messages."""
    if message.phrase is _Quoted.TEXT:
        return str(message)
    # The text is for a later release, whose catalogue may no longer have the code.
    return {"code": message.phrase.code, "parameters": message.parameters, "text": str(message)}


def from_stored(stored: str | dict[str, Any]) -> Message:
    """Word a stored message afresh, or as it was if the catalogue has moved on."""
    if isinstance(stored, str):
        return verbatim(stored)
    parameters = {
        name: from_stored(value) if isinstance(value, dict) else value
        for name, value in stored["parameters"].items()
    }
    try:
        return _by_code[stored["code"]](**parameters)
    except (KeyError, ValueError):
        return verbatim(stored["text"])
