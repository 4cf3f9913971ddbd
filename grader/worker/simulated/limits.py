"""Tells a gap in the simulation from a mistake in the code that runs on it."""

import re

# How torch reports a kernel, hook or allocator that the spare backend lacks.
_MISSING_BACKEND = re.compile(
    r"PrivateUse1|privateuseone"
    r"|from the '\w*sim' backend"
    r"|module 'torch\.sim' has no attribute"
    r"|\w+_overrideable not implemented"
    r"|DispatchStub: (missing kernel|unsupported device type)"
    r"|Backend doesn't support"
    r"|Allocator for sim"
    r"|not linked with support for sim"
    r"|device type sim for Dlpack"
    # An argument that did not survive its way through a kernel written in Python.
    r"|aten::\w+\(\) Expected a value of type",
    re.IGNORECASE,
)
_TORCH_RAISES = (RuntimeError, NotImplementedError, AttributeError, AssertionError, ValueError)


class SimulationLimit(BaseException):
    """Real hardware could run this and the simulation cannot.

    Not an Exception, so that a student's `except Exception` does not swallow it.
    """


def is_limit(error: BaseException) -> bool:
    """Whether the simulation is at fault for this error, or for one that led to it."""
    seen: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in seen:
        if isinstance(link, SimulationLimit):
            return True
        if type(link) in _TORCH_RAISES and _MISSING_BACKEND.search(str(link)):
            return True
        seen.append(link)
        link = link.__cause__ or link.__context__
    return False
