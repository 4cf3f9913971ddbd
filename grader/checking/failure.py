"""How a check says that it did not pass."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec import Struct

from grader.core.phrase import NO_MESSAGE, Message
from grader.core.record import CheckStatus, Location

if TYPE_CHECKING:  # until every caller gives a Message
    Form = str
else:
    Form = Message


class Symptom(Struct, frozen=True):
    """What a failure looked like, without what depends on how the code was written."""

    place: tuple[int, ...] = ()  # the lines of the check that were running
    form: Form = NO_MESSAGE  # a wrong type, shape, dtype or the like
    values: tuple[float, ...] = ()  # the wrong numbers
    tolerance: float = 0.0  # relative, for comparing them
    raised: str = ""  # "ExceptionType: text"
    backward_passes: int = 0  # how many had finished when it was raised
    reused_graph: bool = False  # see Returned
    named: str = ""  # the mistake that the check itself recognised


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

    def __str__(self) -> str:
        return str(self.message)
