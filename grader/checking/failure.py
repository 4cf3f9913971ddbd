"""How a check says that it did not pass."""

from dataclasses import dataclass

from msgspec import Struct

from grader.core.record import CheckStatus, Location


class Symptom(Struct, frozen=True):
    """What a failure looked like, without what depends on how the code was written."""

    place: tuple[int, ...] = ()  # the lines of the check that were running
    form: str = ""  # a wrong type, shape, dtype or the like, in words
    values: tuple[float, ...] = ()  # the wrong numbers
    tolerance: float = 0.0  # relative, for comparing them
    raised: str = ""  # "ExceptionType: text"
    backward_passes: int = 0  # how many had finished when it was raised
    reused_graph: bool = False  # see Returned
    named: str = ""  # the mistake that the check itself recognised


@dataclass(eq=False)
class CheckFailed(AssertionError):
    message: str
    status: CheckStatus = "failed"
    expected: str = ""
    actual: str = ""
    location: Location | None = None
    symptom: Symptom = Symptom()  # noqa: RUF009
    credit: float = 0.0  # the share of the points that is earned all the same
    repeatable: bool = True

    def __str__(self) -> str:
        return self.message
