"""Raises an exception of the code under test in the check, with its type, for `pytest.raises`."""

from collections.abc import Mapping, Sequence

from grader.checking.handles import library_class

# Of others, such as pytest's or the grader's own, a worker could choose one that ends the grading.
_LIBRARIES = ("builtins", "json", "numpy", "torch")
# These would end a loop of the check without a trace, or need more than a text.
_NEVER = (StopIteration, StopAsyncIteration, BaseExceptionGroup)


class CodeRaised(Exception):
    """If the check lets it through, `failure` is what becomes of the check."""

    failure: Exception

    def __str__(self) -> str:
        return str(self.args[0])


def as_raised(
    classes: Sequence[str], text: str, failure: Exception, required: Mapping[str, type]
) -> CodeRaised:
    """`classes` are as the worker tells them. `required` are those that the task asks for."""
    known = [name for name in classes if name.partition(":")[0].partition(".")[0] in _LIBRARIES]
    base = library_class(known, Exception)
    names = dict.fromkeys(name.rpartition(":")[2] for name in classes)
    bases = [CodeRaised, *(required[name] for name in names if name in required)]
    if base and base is not Exception and not issubclass(base, _NEVER):
        bases.append(base)
    name = next(filter(str.isidentifier, names), "Exception")
    kind: type[CodeRaised] = type(name, tuple(bases), {})
    error = kind.__new__(kind)  # no constructor runs, since each wants other arguments
    error.args = (text,)
    error.failure = failure
    return error
