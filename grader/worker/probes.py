"""Ready-made experiments, and tools for writing others. All of it runs in the worker."""

from collections.abc import Callable, Iterator, Sequence
from types import ModuleType
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn


def arrays_in(value: Any) -> Iterator[Any]:
    """The tensors and NumPy arrays in nested lists, tuples and dicts, in order."""
    if isinstance(value, Tensor | np.ndarray):
        yield value
    elif isinstance(value, list | tuple | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from arrays_in(part)


def copy_of(value: Any) -> Any:
    """A copy of nested containers and of the arrays in them. Tensors stay in their graph."""
    if isinstance(value, Tensor):
        return value.clone()
    if isinstance(value, np.ndarray):
        return value.copy()
    if isinstance(value, dict):
        return {key: copy_of(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        parts = [copy_of(part) for part in value]
        return parts if isinstance(value, list) else tuple(parts)
    return value


def call_with(function: Callable[..., Any], arguments: Any) -> Any:
    """Call with a dict of arguments by name, or with a sequence of them by position."""
    return function(**arguments) if isinstance(arguments, dict) else function(*arguments)


def send_back(outputs: Sequence[Any], upstream: Sequence[Tensor]) -> None:
    """Run a backward pass from those of `outputs` that have the form for it."""
    sums = [
        (output * gradient.to(output)).sum()
        for output, gradient in zip(outputs, upstream, strict=False)
        if isinstance(output, Tensor) and output.requires_grad and output.shape == gradient.shape
    ]
    if sums:  # passing `upstream` to backward would import SymPy, which takes half a second
        torch.autograd.backward(sums)


def call(code: ModuleType, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    target = getattr(code, name)
    if isinstance(target, type) and issubclass(target, torch.autograd.Function):
        return target.apply(*args, **kwargs)  # type: ignore[no-untyped-call]
    return target(*args, **kwargs)


def arguments_after(
    code: ModuleType, name: str, args: Sequence[Any], kwargs: dict[str, Any]
) -> Any:
    call(code, name, args, kwargs)
    return args


def gradients(
    code: ModuleType,
    name: str,
    args: Sequence[Any],
    kwargs: dict[str, Any],
    wrt: Sequence[int],
    upstream: Tensor,
) -> tuple[Any, list[Tensor | None]]:
    """The output, and what flows back from it to the arguments at the positions `wrt`."""
    leaves = [args[position].requires_grad_() for position in wrt]
    output = call(code, name, args, kwargs)
    send_back([output], [upstream])
    return output, [leaf.grad for leaf in leaves]


def forward_and_backward(
    code: ModuleType,
    name: str,
    upstream: Sequence[Any],
    kwargs: dict[str, Any],
    forward: str,
    args: Sequence[Any],
    cache_first: bool,
) -> Any:
    """What the hand-written backward pass `name` makes of the cache that `forward` returns last."""
    cache = call(code, forward, copy_of(args), {})[-1]
    # As in a network, another forward pass comes between the two.
    others = copy_of(args)
    for array in arrays_in(others):
        if "float" in str(array.dtype):
            array *= 0.5
    call(code, forward, others, {})
    return call(code, name, [cache, *upstream] if cache_first else [*upstream, cache], kwargs)


def without_cache(code: ModuleType, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """The result of a forward pass, with None for the cache, which need not be data."""
    result = call(code, name, args, kwargs)
    return (*result[:-1], None) if isinstance(result, tuple | list) and result else result


def nudged_outputs(
    code: ModuleType,
    name: str,
    args: Sequence[Any],
    kwargs: dict[str, Any],
    position: int,
    step: float,
) -> list[Any]:
    """The outputs with each entry of one argument in turn raised, then lowered, by `step`."""
    outputs = []
    for index in range(args[position].numel()):
        for change in (step, -step):
            nudged = [arg.clone() if isinstance(arg, Tensor) else arg for arg in args]
            nudged[position].view(-1)[index] += change
            outputs.append(call(code, name, nudged, kwargs))
    return outputs


def linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    """An `nn.Linear` with copies of these (out, in) and (out,) values, on their device."""
    layer = nn.Linear(weight.shape[1], weight.shape[0])
    layer.weight = nn.Parameter(weight.detach().clone())
    layer.bias = nn.Parameter(bias.detach().clone())
    return layer


class Spy(nn.Module):
    """Wraps a model, and notes the input and the modes of each forward pass in `passes`."""

    def __init__(self, model: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.model = model
        self.passes: list[dict[str, Any]] = []

    def forward(self, x: Tensor) -> Tensor:
        self.passes.append(
            {
                "input": x.detach().clone(),
                "training": self.training,
                "grad": torch.is_grad_enabled(),
            }
        )
        return self.model(x)


def describe_figure(figure: Any) -> dict[str, Any] | None:
    """The lines, point sets and legend of a matplotlib Figure. None for anything else."""
    from matplotlib.figure import Figure

    if not isinstance(figure, Figure):
        return None

    def series(artist: Any, points: Any) -> dict[str, Any]:
        pairs = points.tolist()
        return {
            "label": str(artist.get_label()),
            "x": [pair[0] for pair in pairs],
            "y": [pair[1] for pair in pairs],
        }

    legends = [*figure.legends, *(axes.get_legend() for axes in figure.axes)]
    return {
        "lines": [series(line, line.get_xydata()) for axes in figure.axes for line in axes.lines],
        "scatters": [series(c, c.get_offsets()) for axes in figure.axes for c in axes.collections],
        "legend": [text.get_text() for legend in legends if legend for text in legend.get_texts()],
    }
