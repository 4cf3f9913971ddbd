"""The ways in which grading can fail that are not a wrong answer."""


class UsageError(Exception):
    """The call or its input cannot be used. The message names the cause."""


class Unreadable(UsageError):
    """A submission cannot be read, or does not hold Python that parses."""


class GraderFault(Exception):
    """The grader failed. The submission is ungraded, never given a zero."""


class AuthorError(GraderFault):
    """A check, a reference solution or a known mistake is itself broken."""
