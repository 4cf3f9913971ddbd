"""Adds to an exception's text what tells its possible causes apart."""

import difflib
from collections.abc import Iterator, Sequence
from types import FrameType

from torch import Tensor, nn


def clue(error: BaseException, frames: Sequence[FrameType]) -> str:
    """`frames` are the student's own, outermost first."""
    if not frames:
        return ""
    if isinstance(error, NameError) and error.name:
        return _typing_error(error.name, frames[-1])
    if "does not require grad" in str(error):
        tensors = (t for frame in frames for v in frame.f_locals.values() for t in _tensors_in(v))
        if not any(tensor.requires_grad for tensor in tensors):
            return ". No tensor here has `requires_grad=True`."
    return ""


def _typing_error(name: str, frame: FrameType) -> str:
    """Tells a typing error from a name that was never there, as `model_0` beside `model` is."""
    known = [*frame.f_locals, *frame.f_globals, *frame.f_builtins]
    typos = [other for other in known if abs(len(other) - len(name)) <= 1 and other != name]
    close = difflib.get_close_matches(name, typos, n=1, cutoff=0.75) if len(name) > 3 else []
    return f". Did you mean '{close[0]}'?" if close else ""


def _tensors_in(value: object) -> Iterator[Tensor]:
    if isinstance(value, nn.Module):
        yield from value.parameters()
    else:
        parts = value[:100] if isinstance(value, list | tuple) else [value]
        yield from (part for part in parts if isinstance(part, Tensor))
