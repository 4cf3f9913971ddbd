"""The ways in which grading can fail that are not a wrong answer."""

from grader.core.phrase import Message, verbatim
from grader.core.record import Location, Source


class GraderError(Exception):
    """Raised with one argument, which says what went wrong."""

    @property
    def message(self) -> Message:
        return verbatim(self.args[0] if self.args else str(self))


class UsageError(GraderError):
    """The call or its input cannot be used. The message names the cause."""


class Unreadable(UsageError):
    """A submission cannot be read, or does not hold Python that parses."""


class BadSyntax(Unreadable):
    """A script does not parse. It carries the code, so that a report can show the place."""

    def __init__(self, message: Message, source: Source, location: Location) -> None:
        super().__init__(message, source, location)
        self.source = source
        self.location = location

    def __str__(self) -> str:
        return str(self.message)


class GraderFault(GraderError):
    """The grader failed. The submission is ungraded, never given a zero."""


class AuthorError(GraderFault):
    """A check, a reference solution or a known mistake is itself broken."""
