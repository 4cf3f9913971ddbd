"""Assertions that make their own calls: gradients, and arguments left unchanged."""

from collections.abc import Sequence
from typing import Any

import torch

from grader.checking.display import plottable, show
from grader.checking.failure import CheckFailed, Symptom
from grader.checking.inputs import Inputs
from grader.checking.outcome import attach
from grader.checking.student import Code
from grader.checking.toolkit.values import (
    RTOL,
    as_parts,
    as_tensor,
    assert_close,
    differing,
    expect,
    is_close,
    to_float64,
)
from grader.core.record import Gradients
from grader.worker import probes

_ENTRIES_SHOWN = 24


def assert_gradients(
    student: Code,
    reference: Code,
    rng: Inputs,
    name: str,
    *args: Any,
    wrt: Sequence[int] = (0,),
    rtol: float = RTOL,
) -> None:
    """`name(*args)`, and its gradients for the arguments at `wrt`, match the reference's.

    The upstream gradient is random: with all ones, errors that cancel in a sum would not show.
    """
    upstream = rng.nonzero(*reference.call(name, *args).shape)
    wanted, expected = reference.probe(probes.gradients, name, args, {}, wrt, upstream)
    output, gradients = student.probe(probes.gradients, name, args, {}, wrt, upstream)
    assert_close(output, wanted, rtol=rtol)
    for position, gradient, right in zip(wrt, gradients, expected, strict=True):
        what = f"the gradient for `{student.parameter(name, position)}`"
        _compare_gradient(gradient, right, what, rtol)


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
        what = (
            f"the gradient for `{student.parameter(name, position)}`, against finite differences,"
        )
        _compare_gradient(gradient, slopes, what, rtol)


def _compare_gradient(actual: Any, expected: torch.Tensor, what: str, rtol: float) -> None:
    title = what.removesuffix(",")
    expect(
        actual is not None,
        f"`backward` ran, but {what} was never filled in: the result is not connected to it.",
        expected=expected,
        actual=actual,
    )
    got = to_float64(as_tensor(actual, expected.shape, what=what)).ravel()
    wanted = to_float64(expected).ravel()
    attach(
        Gradients(
            title=title[0].upper() + title[1:],
            shape=list(expected.shape),
            expected=[plottable(number) for number in wanted[:_ENTRIES_SHOWN]],
            actual=[plottable(number) for number in got[:_ENTRIES_SHOWN]],
            differs=differing(got, wanted, rtol, None)[:_ENTRIES_SHOWN].tolist(),
        )
    )
    assert_close(actual, expected, what, rtol=rtol, dtype=False)


def assert_unchanged(student: Code, name: str, *args: Any, mistake: str = "") -> None:
    """`name(*args)` leaves its arguments as they were.

    Values are compared, since a write through `.data` or NumPy leaves no other trace. Doing
    nothing passes too, so make the check need one that looks at the result.
    """
    after = student.probe(probes.arguments_after, name, args, {})
    for position, (now, before) in enumerate(zip(as_parts(after, len(args)), args, strict=True)):
        # dtype=False and the tolerance allow for a device that has no float64.
        if not is_close(now, before, rtol=1e-7, atol=0, dtype=False):
            raise CheckFailed(
                f"`{name}` changed its argument `{student.parameter(name, position)}`.",
                expected=show(before),
                actual=show(now),
                symptom=Symptom(form="an argument changed", named=mistake),
            )
