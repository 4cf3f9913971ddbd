"""How a check says that it did not pass."""

from dataclasses import dataclass

from msgspec import Struct

from grader.core.phrase import NO_MESSAGE, Message
from grader.core.record import CheckStatus, Location
from grader.worker.messages import Raised


class Symptom(Struct, frozen=True):
    """What a failure looked like, without what depends on how the code was written."""

    place: tuple[int, ...] = ()  # the lines of the check that were running
    form: Message = NO_MESSAGE  # a wrong type, shape, dtype or the like
    values: tuple[float, ...] = ()  # the wrong numbers
    tolerance: float = 0.0  # relative, for comparing them
    raised: str = ""  # "ExceptionType: text"
    backward_passes: int = 0  # how many had finished when it was raised
    reused_graph: bool = False  # see Returned
    named: str = ""  # the mistake that the check itself recognised


def is_same_form(seen: object, known: object) -> bool:
    """Compares two forms by code and parameters, so that neither wording nor language matters."""
    if isinstance(seen, Message) and isinstance(known, Message) and _is_coded(seen, known):
        # A key of format 1 does not know every parameter.
        return seen.phrase is known.phrase and all(
            is_same_form(seen.parameters.get(name), value)
            for name, value in known.parameters.items()
        )
    return str(seen) == str(known)


def _is_coded(*messages: Message) -> bool:
    return all(message.phrase is not NO_MESSAGE.phrase for message in messages)


@dataclass(eq=False)
class CheckFailed(AssertionError):
    message: str  # a Message; a plain string is taken as an author's words
    status: CheckStatus = "failed"
    expected: str = ""
    actual: str = ""
    location: Location | None = None
    symptom: Symptom = Symptom()  # noqa: RUF009
    credit: float = 0.0  # the share of the points that is earned all the same
    repeatable: bool = True
    is_forbidden: bool = False
    raised: Raised | None = None  # the exception behind it, as the worker told it
    frames: tuple[tuple[str, int], ...] = ()  # the student's sources and lines, outermost first

    def __str__(self) -> str:
        return str(self.message)
