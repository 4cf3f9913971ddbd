"""The experiments behind `assert_same_module`. They run in the worker.

A module's trainable parameters are handled as one flat vector, in the order of their registration.
"""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

import torch
from torch import Tensor, nn

from grader.worker.nested import arrays_in, call_with, copy_of, send_back


class Loaded:
    """A module on the device of its inputs, whose parameters can be set."""

    def __init__(self, module: nn.Module, inputs: Any) -> None:
        tensors = [each for each in arrays_in(inputs) if isinstance(each, Tensor)]
        if tensors:
            module.to(tensors[0].device)
        if floats := [tensor for tensor in tensors if tensor.is_floating_point()]:
            module.to(floats[0].dtype)
        if any(isinstance(p, nn.UninitializedParameter) for p in module.parameters()):
            call_with(module.eval(), copy_of(inputs))
        self.module = module
        self.inputs = inputs
        self.parameters = {name: p for name, p in module.named_parameters() if p.requires_grad}
        self._first_buffers = {name: b.detach().clone() for name, b in self.buffers().items()}

    def buffers(self) -> dict[str, Tensor]:
        """Frozen parameters count too."""
        frozen = {name: p for name, p in self.module.named_parameters() if not p.requires_grad}
        return dict(self.module.named_buffers()) | frozen

    def load(self, values: Tensor) -> None:
        """Set the parameters, and put the buffers back as they were built."""
        sizes = [parameter.numel() for parameter in self.parameters.values()]
        for parameter, part in zip(
            self.parameters.values(), torch.split(values, sizes), strict=True
        ):
            parameter.data.copy_(part.reshape(parameter.shape))
        for name, buffer in self.buffers().items():
            if name in self._first_buffers:
                buffer.data = self._first_buffers[name].clone()

    def detach_buffers(self) -> None:
        for layer in self.module.modules():
            for name, buffer in list(layer.named_buffers(recurse=False)):
                setattr(layer, name, buffer.detach())

    def output(self, values: Tensor, training: bool) -> Any:
        self.load(values)
        self.module.train(training)
        with torch.no_grad():
            return copy_of(call_with(self.module, copy_of(self.inputs)))


def outline(
    code: ModuleType, name: str, args: Sequence[Any], kwargs: dict[str, Any], inputs: Any
) -> dict[str, Any] | None:
    """The shapes of the parameters, and the start of those that are not random."""
    built = [getattr(code, name)(*copy_of(args), **kwargs) for _ in range(2)]
    if not all(isinstance(module, nn.Module) for module in built):
        return None
    one, other = (Loaded(module, inputs) for module in built)
    starts = {
        key: parameter.detach().cpu().clone()
        for key, parameter in one.parameters.items()
        if _are_equal(parameter, other.parameters.get(key))
    }
    return {
        "shapes": {key: tuple(parameter.shape) for key, parameter in one.parameters.items()},
        "starts": starts,
        "random buffers": not _are_equal(one.buffers(), other.buffers()),
        "unlisted": _has_unlisted_layers(one.module),
    }


def _are_equal(one: Any, other: Any) -> bool:
    ones, others = list(arrays_in(one)), list(arrays_in(other))
    return len(ones) == len(others) and all(
        first.shape == second.shape and bool(((first == second) | (first != first)).all())
        for first, second in zip(ones, others, strict=True)
    )


def _has_unlisted_layers(module: nn.Module) -> bool:
    """Whether a plain list or dict holds layers or parameters, where `parameters()` misses them."""
    listed = {id(each) for each in (*module.modules(), *module.parameters())}
    for layer in module.modules():
        for value in vars(layer).values():
            parts = list(value.values()) if isinstance(value, dict) else value
            if isinstance(parts, list | tuple) and any(
                isinstance(part, nn.Module | nn.Parameter) and id(part) not in listed
                for part in parts
            ):
                return True
    return False


def outputs_with(
    code: ModuleType,
    name: str,
    args: Sequence[Any],
    kwargs: dict[str, Any],
    inputs: Any,
    values: Tensor,
    changes: Sequence[tuple[Tensor, Tensor]],
    training: bool,
) -> list[Any]:
    """The output for each change alone. A change puts some numbers at some places of `values`."""
    loaded = Loaded(getattr(code, name)(*args, **kwargs), inputs)
    outputs = []
    for places, numbers in changes:
        changed = values.clone()
        changed[places] = numbers
        outputs.append(loaded.output(changed, training))
    return outputs


def stages(
    code: ModuleType,
    name: str,
    args: Sequence[Any],
    kwargs: dict[str, Any],
    inputs: Any,
    values: Tensor,
    fill: float,
    order: Sequence[int],
) -> dict[str, Any]:
    """For the reference: its output as one parameter after another leaves `fill` for its values.

    The next is the first of `order` that clearly moves the output. A key's weights, for example,
    do nothing while all the queries are alike.
    """
    loaded = Loaded(getattr(code, name)(*args, **kwargs), inputs)
    sizes = [parameter.numel() for parameter in loaded.parameters.values()]
    places = torch.split(torch.arange(len(values), device=values.device), sizes)
    is_random = {
        mode: not _are_equal(loaded.output(values, mode), loaded.output(values, mode))
        for mode in (True, False)
    }
    modes = [False] if is_random[True] else [True, False]
    jitter = 1 + 1e-6 * torch.arange(len(values)).square().remainder(1009).cos().to(values)

    def stage(index: int | None, before: Tensor, training: bool) -> dict[str, Any]:
        after = before.clone()
        if index is not None:
            after[places[index]] = values[places[index]]
        output = loaded.output(after, training)
        noise = _distance(loaded.output(after * jitter, training), output)
        effect = _distance(loaded.output(before, training), output)
        found = {"index": index, "training": training, "output": output, "noise": noise}
        return found | {"clarity": effect / (1e-3 + 10 * noise)}

    current, waiting = torch.full_like(values, fill), list(order)
    done = [stage(None, current, modes[0])]
    while waiting:
        tried = []
        for training, index in ((mode, index) for mode in modes for index in waiting):
            tried.append(stage(index, current, training))
            if tried[-1]["clarity"] > 10:
                break
        done.append(max(tried, key=lambda each: each["clarity"]))
        waiting.remove(index := done[-1]["index"])
        current[places[index]] = values[places[index]]
    return {"stages": done, "random": is_random, "output": loaded.output(values, False)}


def _distance(one: Any, other: Any) -> float:
    """The largest difference between two outputs, relative to the size of the second."""
    pairs = zip(arrays_in(one), arrays_in(other), strict=True)
    gaps = [(a - b).abs().max() / b.abs().max() for a, b in pairs if b.is_floating_point()]
    return max((float(gap.nan_to_num(0)) for gap in gaps), default=0.0)


def behaviour(
    code: ModuleType,
    name: str,
    args: Sequence[Any],
    kwargs: dict[str, Any],
    inputs: Any,
    values: Tensor,
    wrt: Sequence[int],
    upstream: Sequence[Tensor],
    is_random: bool,
) -> dict[str, Any]:
    """What the module does in two passes in training mode, and then two in evaluation mode."""
    loaded = Loaded(getattr(code, name)(*args, **kwargs), inputs)
    loaded.load(values)
    found = {}
    for mode in ("training", "evaluation"):
        loaded.module.train(mode == "training")
        found[mode] = {"buffers before": copy_of(loaded.buffers())}
        found[mode] |= _forward_and_backward(loaded, wrt, upstream)
        found[mode]["second output"] = copy_of(call_with(loaded.module, copy_of(inputs)))
        found[mode]["buffers"] = copy_of(loaded.buffers())
        loaded.detach_buffers()
        if is_random:  # and so are the statistics that it gathered
            loaded.load(values)
    return found


def _forward_and_backward(
    loaded: Loaded, wrt: Sequence[int], upstream: Sequence[Tensor]
) -> dict[str, Any]:
    leaves = copy_of(loaded.inputs)
    tracked = [each.requires_grad_() for n, each in enumerate(arrays_in(leaves)) if n in wrt]
    passed = copy_of(leaves)  # a layer that works in place would refuse a leaf
    output = call_with(loaded.module, passed)
    loaded.module.zero_grad()
    send_back(list(arrays_in(output)), upstream)
    parameters = list(loaded.parameters.values())
    return {
        "output": copy_of(output),
        "inputs": passed,
        "input gradients": [leaf.grad for leaf in tracked],
        "gradients": [
            torch.zeros_like(p) if p.grad is None else p.grad.clone() for p in parameters
        ],
    }
