"""`assert_backward`, and gradients of an `autograd.Function`."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from in_process import InProcess, rng_of

from grader import assert_backward, assert_gradients
from grader.checking.failure import CheckFailed


def forward(x, w, b):
    out = x @ w + b
    return out * (out > 0), (x, w, out)


def backward(dout, cache):
    x, w, out = cache
    dout = dout * (out > 0)
    return dout @ w.T, x.T @ dout, dout.sum(0)


def forward_with_an_object(x, w, b):
    out, (_, _, before) = forward(x, w, b)
    return out, SimpleNamespace(is_off=lambda: before <= 0, x=x, w=w)


def backward_in_place(dout, cache):
    dout[cache.is_off()] = 0
    return [(cache.w @ dout.T).T, (dout.T @ cache.x).T, sum(dout)]


def compare(its_forward, its_backward, convert=lambda x: x, seed=0):
    rng = rng_of(seed)
    rows, inputs, outputs = rng.sizes(3, low=3)
    args = [rng.tensor(rows, inputs), rng.tensor(inputs, outputs), rng.tensor(outputs)]
    student, reference = InProcess(f=its_forward, b=its_backward), InProcess(f=forward, b=backward)
    assert_backward(student, reference, rng, "f", "b", *map(convert, args))


@pytest.mark.parametrize("convert", [lambda x: x, lambda x: x.double().numpy()])
def test_the_cache_may_hold_anything(convert):
    for seed in range(10):
        compare(forward_with_an_object, backward_in_place, convert, seed)


def changed(index, change):
    def wrong(dout, cache):
        gradients = list(backward(dout, cache))
        gradients[index] = change(gradients[index], dout)
        return gradients

    return wrong


@pytest.mark.parametrize(
    ("wrong", "told"),
    [
        (changed(0, lambda dx, dout: -dx), "gradient for `x` .* opposite sign"),
        (changed(1, lambda dw, dout: dw.T), "gradient for `w` should have shape .* transposed"),
        (changed(1, lambda dw, dout: dw / len(dout)), "gradient for `w` .* divided by"),
        (changed(2, lambda db, dout: dout.sum(0)), "gradient for `b` differs"),
        (
            changed(2, lambda db, dout: None),
            "gradient for `b` should be a NumPy array, but is None",
        ),
        (lambda dout, cache: backward(dout, cache)[0], "should hold 3 values"),
        (lambda dout, cache: backward(np.ones_like(dout), cache), "gradient for `x` differs"),
    ],
)
def test_a_wrong_backward_pass_is_told_which_gradient(wrong, told):
    with pytest.raises(CheckFailed, match=told):
        compare(forward, wrong, lambda x: x.numpy())


def test_the_forward_pass_is_checked_first():
    with pytest.raises(CheckFailed, match="The result of `f` should hold 2 values"):
        compare(lambda x, w, b: forward(x, w, b)[0], backward)
    with pytest.raises(CheckFailed, match="The output of `f` differs"):
        compare(lambda x, w, b: forward(x, w, 0), backward)


def test_a_global_is_no_cache():
    kept = {}

    def forgetful(x, w, b):
        out, kept["cache"] = forward(x, w, b)
        return out, None

    with pytest.raises(CheckFailed, match="gradient"):
        compare(forgetful, lambda dout, cache: backward(dout, kept["cache"]))


def test_an_autograd_function_is_applied():
    class Square(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.save_for_backward(x)
            return x * x

        @staticmethod
        def backward(ctx, upstream):
            return upstream * ctx.saved_tensors[0]

    student, reference = InProcess(f=Square), InProcess(f=torch.square)
    student.parameter = lambda name, position: "x"
    with pytest.raises(CheckFailed, match="half as large"):
        assert_gradients(student, reference, rng_of(0), "f", rng_of(1).tensor(5))
