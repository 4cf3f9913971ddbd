"""Ready-made experiments, and tools for writing others. All of it runs in the worker."""

from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import torch
from torch import Tensor, nn

# Loaded with this module, since the grader's files are unreadable once a worker is locked in.
from grader.worker import module_probes as module_probes
from grader.worker import rounding as rounding
from grader.worker import training_probe as training_probe
from grader.worker.nested import arrays_in, copy_of, send_back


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
