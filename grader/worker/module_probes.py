"""The experiments behind `assert_same_module`. They run in the worker."""

from collections.abc import Callable, Sequence
from functools import wraps
from types import ModuleType
from typing import Any

import torch
from torch import Tensor, nn

from grader.worker.loaded_module import Loaded
from grader.worker.nested import arrays_in, call_with, copy_of, send_back

SAMPLES = 100  # of a random output


def _on_new_module(experiment: Callable[..., Any]) -> Callable[..., Any]:
    """Makes a probe of a function that takes the module, once that is built."""

    @wraps(experiment)
    def probe(code: ModuleType, name: str, args: Any, kwargs: Any, inputs: Any, *rest: Any) -> Any:
        return experiment(Loaded(getattr(code, name)(*args, **kwargs), inputs), *rest)

    return probe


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


@_on_new_module
def outputs_with(
    loaded: Loaded, values: Tensor, changes: Sequence[tuple[Tensor, Tensor]], training: bool
) -> list[Any]:
    """The output for each change alone. A change puts some numbers at some places of `values`."""
    outputs = []
    for places, numbers in changes:
        changed = values.clone()
        changed[places] = numbers
        outputs.append(loaded.output(changed, training))
    return outputs


@_on_new_module
def stages(loaded: Loaded, values: Tensor, fill: float, order: Sequence[int]) -> dict[str, Any]:
    """For the reference: its output as one parameter after another leaves `fill` for its values.

    The next is the first of `order` that clearly moves the output. A key's weights, for example,
    do nothing while all the queries are alike.
    """
    sizes = [parameter.numel() for parameter in loaded.parameters.values()]
    places = torch.split(torch.arange(len(values), device=values.device), sizes)
    is_random = {mode: _is_random(loaded, values, mode) for mode in (True, False)}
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


def _is_random(loaded: Loaded, values: Tensor, training: bool) -> bool:
    """A small dropout on a small input often drops nothing twice in a row."""
    first = loaded.output(values, training)
    tries = SAMPLES // 4 if training else 2
    return not all(_are_equal(loaded.output(values, training), first) for _ in range(tries))


def _distance(one: Any, other: Any) -> float:
    """The largest difference between two outputs, relative to the size of the second."""
    pairs = zip(arrays_in(one), arrays_in(other), strict=True)
    gaps = [(a - b).abs().max() / b.abs().max() for a, b in pairs if b.is_floating_point()]
    return max((float(gap.nan_to_num(0)) for gap in gaps), default=0.0)


@_on_new_module
def behaviour(
    loaded: Loaded, values: Tensor, wrt: Sequence[int], upstream: Sequence[Tensor], is_random: bool
) -> dict[str, Any]:
    """What the module does in two passes in training mode, and then two in evaluation mode."""
    loaded.load(values)
    found = {}
    for mode in ("training", "evaluation"):
        loaded.module.train(mode == "training")
        found[mode] = {"buffers before": copy_of(loaded.buffers())}
        found[mode] |= _forward_and_backward(loaded, wrt, upstream)
        found[mode]["second output"] = copy_of(call_with(loaded.module, copy_of(loaded.inputs)))
        found[mode]["buffers"] = copy_of(loaded.buffers())
        loaded.detach_buffers()
        if is_random:  # and so are the statistics that it gathered
            loaded.load(values)
    if is_random:
        found["training"]["samples"] = _samples(loaded, values)
    return found


def _samples(loaded: Loaded, values: Tensor) -> Tensor:
    """For each of many calls in training mode: its size beside evaluation's, and its scatter."""

    def flat_output(training: bool) -> Tensor:
        parts = [part.flatten().float() for part in arrays_in(loaded.output(values, training))]
        return torch.cat(parts or [values[:0]])

    calm = flat_output(training=False)
    outputs = torch.stack([flat_output(training=True) for _ in range(SAMPLES)])
    if outputs.shape[1] != len(calm):
        calm = outputs.mean(0)
    size = outputs @ calm / calm.square().sum()
    scatter = (outputs - calm).square().sum(1) / calm.square().sum()
    return torch.stack([size, scatter])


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
