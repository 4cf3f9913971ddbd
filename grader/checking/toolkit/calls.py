"""Assertions that make their own calls: gradients, and arguments left unchanged."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from grader.checking.call_log import attach
from grader.checking.display import plottable, show
from grader.checking.failure import CheckFailed, Symptom
from grader.checking.inputs import Inputs
from grader.checking.student import Code
from grader.checking.toolkit.forms import as_parts, as_tensor, expect
from grader.checking.toolkit.tolerance import (
    ROUNDINGS,
    RTOL,
    differing,
    largest,
    noise_of_cancelling,
    rtol_for,
    to_float64,
)
from grader.checking.toolkit.values import assert_close, compare_keys, is_close, paired_leaves
from grader.core.record import Gradients
from grader.core.wording.toolkit import Form, Subject, Toolkit
from grader.worker import probes

_ENTRIES_SHOWN = 24


def assert_gradients(
    student: Code,
    reference: Code,
    rng: Inputs,
    name: str,
    *args: Any,
    wrt: Sequence[int] = (0,),
    rtol: float | None = None,
) -> None:
    """`name(*args)`, and its gradients for the arguments at `wrt`, match the reference's.

    The upstream gradient is random: with all ones, errors that cancel in a sum would not show.
    """
    upstream = rng.nonzero(*reference.call(name, *args).shape)
    wanted, expected = reference.probe(probes.gradients, name, args, {}, wrt, upstream)
    output, gradients = student.probe(probes.gradients, name, args, {}, wrt, upstream)
    assert_close(output, wanted, rtol=rtol, noise=noise_of_cancelling(wanted, args))
    for position, gradient, right in zip(wrt, gradients, expected, strict=True):
        what = Subject.GRADIENT(name=student.parameter(name, position))
        noise = largest(upstream) * noise_of_cancelling(right, args)
        compare_gradient(gradient, right, what, rtol=rtol, noise=noise)


def assert_finite_differences(
    student: Code, rng: Inputs, name: str, *args: Any, wrt: Sequence[int] = (0,)
) -> None:
    """The gradients of `name(*args)` agree with how its own output moves when inputs are nudged.

    Use a few small float64 tensors, at least 0.01 away from any kink. A wrong function can have
    the right slope, so check its values too.
    """
    plain = as_tensor(student.call(name, *args))
    upstream = rng.nonzero(*plain.shape)
    step, rtol = (1e-6, RTOL) if plain.dtype == torch.float64 else (1e-2, 2e-2)
    output, gradients = student.probe(probes.gradients, name, args, {}, wrt, upstream)
    assert_close(output, plain.detach().requires_grad_())
    for position, gradient in zip(wrt, gradients, strict=True):
        replies = student.probe(probes.nudged_outputs, name, args, {}, position, step)
        nudged = as_parts(replies, 2 * args[position].numel())
        sums = torch.stack(
            [(as_tensor(out, plain.shape).double() * upstream).sum() for out in nudged]
        )
        slopes = ((sums[::2] - sums[1::2]) / (2 * step)).detach().reshape(args[position].shape)
        # The smallest slope that a nudge can show. Capped, as the student's output sets it.
        resolution = ROUNDINGS * torch.finfo(plain.dtype).eps * largest(plain) / step
        parameter = student.parameter(name, position)
        what, title = Subject.SLOPE(name=parameter), Toolkit.SLOPE_TITLE(name=parameter)
        compare_gradient(gradient, slopes, what, title, rtol=rtol, noise=min(resolution, rtol / 10))


def assert_backward(
    student: Code,
    reference: Code,
    rng: Inputs,
    forward: str,
    backward: str,
    *args: Any,
    rtol: float | None = None,
) -> None:
    """A hand-written forward and backward pass match the reference's, in NumPy or torch.

    `forward(*args)` returns its outputs and then a cache, which may hold anything.
    `backward(*upstream, cache)` returns a gradient, or a tuple or dict of them.
    """
    *wanted, _ = reference.probe(probes.without_cache, forward, args, {})
    upstream = [_upstream_for(output, rng) for output in wanted]
    extras = forward, args, student.parameter(backward, 0) == "cache"
    expected = reference.probe(probes.forward_and_backward, backward, upstream, {}, *extras)

    result = student.probe(probes.without_cache, forward, args, {})
    *outputs, _ = as_parts(result, len(wanted) + 1, Subject.RESULT_OF(name=forward))
    for number, (output, right) in enumerate(zip(outputs, wanted, strict=True), 1):
        phrase = Subject.OUTPUT_OF if len(wanted) == 1 else Subject.NUMBERED_OUTPUT_OF
        noise = noise_of_cancelling(right, args)
        assert_close(output, right, phrase(name=forward, number=number), rtol=rtol, noise=noise)

    found = student.probe(probes.forward_and_backward, backward, upstream, {}, *extras)
    whole = Subject.RESULT_OF(name=backward)
    if not isinstance(expected, tuple | list | dict):
        found, expected = [found], [expected]
    elif isinstance(expected, dict):
        compare_keys(found, expected, whole)
    else:
        as_parts(found, len(expected), whole)
    for key in expected if isinstance(expected, dict) else range(len(expected)):
        got, right = found[key], expected[key]
        if right is None:  # a layer's other settings have no gradient
            continue
        if isinstance(expected, dict):
            what = Subject.KEY(key=repr(key), what=whole)
        elif key < len(args) and np.shape(args[key]) == np.shape(right):
            what = Subject.GRADIENT(name=student.parameter(forward, key))
        else:
            what = Subject.NUMBERED_GRADIENT(number=key + 1, name=backward)
        paired_leaves(got, right, what, dtype=False)
        noise = largest(upstream) * noise_of_cancelling(right, args)
        compare_gradient(got, right, what, rtol=rtol, noise=noise)


def _upstream_for(output: Any, rng: Inputs) -> Any:
    """A random gradient of the same kind as `output`."""
    if isinstance(output, torch.Tensor):
        return rng.nonzero(*output.shape, dtype=output.dtype)
    if isinstance(output, np.ndarray):
        return rng.nonzero(*output.shape).numpy().astype(output.dtype)
    return rng.number(0.5, 2)


def compare_gradient(
    actual: Any,
    expected: Any,
    what: str,
    title: str = "",
    *,
    rtol: float | None = None,
    noise: float = 0.0,
) -> None:
    """Like `assert_close`, and puts the two gradients side by side in the report."""
    expect(actual is not None, Toolkit.NO_GRADIENT(what=what), expected=expected, actual=actual)
    if isinstance(expected, torch.Tensor):
        as_tensor(actual, expected.shape, what=what)
    paired_leaves(actual, expected, what, dtype=False)
    got, wanted = to_float64(actual), to_float64(expected)
    rtol = rtol_for(expected) if rtol is None else rtol
    differs = differing(got.ravel(), wanted.ravel(), rtol, None, noise)
    attach(
        Gradients(
            title=str(title or Toolkit.TITLE(text=what)),
            shape=list(wanted.shape),
            expected=[plottable(number) for number in wanted.ravel()[:_ENTRIES_SHOWN]],
            actual=[plottable(number) for number in got.ravel()[:_ENTRIES_SHOWN]],
            differs=differs[:_ENTRIES_SHOWN].tolist(),
        )
    )
    assert_close(actual, expected, what, rtol=rtol, dtype=False, noise=noise)


def assert_unchanged(student: Code, name: str, *args: Any, mistake: str = "") -> None:
    """`name(*args)` leaves its arguments as they were.

    Values are compared, since a write through `.data` or NumPy leaves no other trace. Doing
    nothing passes too, so make the check need one that looks at the result.
    """
    after = student.probe(probes.arguments_after, name, args, {})
    for position, (now, before) in enumerate(zip(as_parts(after, len(args)), args, strict=True)):
        if not is_unchanged(now, before):
            argument = student.parameter(name, position)
            raise CheckFailed(
                Toolkit.ARGUMENT_CHANGED(name=name, argument=argument),
                expected=show(before),
                actual=show(now),
                symptom=Symptom(form=Form.ARGUMENT_CHANGED(), named=mistake),
            )


def is_unchanged(now: Any, before: Any) -> bool:
    # dtype=False and the tolerance allow for a device that has no float64.
    return is_close(now, before, rtol=1e-7, atol=0, dtype=False)
