"""Adds to an exception's text what tells its possible causes apart."""

import difflib
import dis
from collections.abc import Iterator, Sequence
from types import FrameType, TracebackType

from torch import Tensor, nn


def advice_on(error: BaseException, entries: Sequence[TracebackType]) -> str:
    """`entries` are those of the student's own frames, outermost first."""
    if not (frames := [entry.tb_frame for entry in entries]):
        return ""
    if str(error) == "'NoneType' object has no attribute 'data'":
        return _next_attribute(entries[-1])
    if isinstance(error, NameError) and error.name:
        return _typing_error(error.name, frames[-1])
    if isinstance(error, TypeError) and str(error).endswith("object is not callable"):
        return _hidden_builtin(entries[-1])
    if "does not require grad" in str(error):
        tensors = (t for frame in frames for v in frame.f_locals.values() for t in _tensors_in(v))
        if not any(tensor.requires_grad for tensor in tensors):
            return ". No tensor here has `requires_grad=True`."
    return ""


def _next_attribute(entry: TracebackType) -> str:
    """Tells clearing a gradient that is missing, as `.grad.data.zero_()` does, from reading it."""
    steps = dis.get_instructions(entry.tb_frame.f_code)
    following = next(step for step in steps if step.offset > entry.tb_lasti)
    is_attribute = following.opname in ("LOAD_ATTR", "LOAD_METHOD")
    return f", in `.data.{following.argval}`" if is_attribute else ""


def _hidden_builtin(entry: TracebackType) -> str:
    frame = entry.tb_frame
    variables = frame.f_globals | dict(frame.f_locals)
    hidden = {name for name in frame.f_builtins if not callable(variables.get(name, id))}
    steps = list(dis.get_instructions(frame.f_code))
    # The name that is called starts at the same line and column as the call.
    starts = {step.offset: step.positions and step.positions[::2] for step in steps}
    for step in steps:
        if str(step.argval) in hidden and starts[step.offset] == starts.get(entry.tb_lasti):
            return f". Your variable `{step.argval}` hides Python's function."
    return ""


def _typing_error(name: str, frame: FrameType) -> str:
    """Tells a typing error from a name that was never there, as `model_0` beside `model` is."""
    if name in dir(frame.f_locals.get("self")):
        return f". Did you mean 'self.{name}'?"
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
