"""Tolerances, and what a mismatch says about the numbers."""

import pytest
import torch
from in_process import InProcess, rng_of

from grader import assert_close, assert_finite_differences, assert_gradients, is_close
from grader.checking.display import brief
from grader.checking.failure import CheckFailed
from grader.core.codec import from_msgpack, to_msgpack
from grader.core.phrase import Message
from grader.core.wording.toolkit import Pattern


def textbook_softmax(x):
    weights = (x - x.amax(1, keepdim=True)).exp()
    return weights / weights.sum(1, keepdim=True)


def with_gradient_of(right, wrong):
    return lambda x: right(x).detach() + (wrong(x) - wrong(x).detach())


def builtin_softmax(x):
    return x.softmax(1)


def through_logs(x):
    return (x - x.logsumexp(1, keepdim=True)).exp()


def compare_gradients(answer, right, seed, scale):
    rng = rng_of(seed)
    x = scale * rng.nonzero(*rng.sizes(2)) * rng.uniform(1, low=0.5, high=2)
    assert_gradients(InProcess(f=answer), InProcess(f=right), rng, "f", x)


@pytest.mark.parametrize("scale", [1, 10, 100, 300])
@pytest.mark.parametrize(
    ("answer", "right"),
    [
        (textbook_softmax, builtin_softmax),
        (builtin_softmax, textbook_softmax),
        (through_logs, builtin_softmax),
        (lambda x: 2 * (2 * x).sigmoid() - 1, torch.tanh),
    ],
)
def test_a_right_formula_in_another_order_passes(answer, right, scale):
    for seed in range(40):
        compare_gradients(answer, right, seed, scale)


@pytest.mark.parametrize(
    ("right", "wrong", "scale"),
    [
        (builtin_softmax, lambda x: 1.01 * x.softmax(1), 1),
        (builtin_softmax, lambda x: x.exp() / x.exp().sum(1, keepdim=True).detach(), 10),
        (builtin_softmax, lambda x: 1e-3 * x, 100),
        (lambda x: x.abs().log(), lambda x: 0 * x, 1e6),
        (lambda x: x.relu().square(), lambda x: 0 * x, 1e-6),
    ],
)
def test_a_wrong_gradient_fails_at_any_scale(right, wrong, scale):
    for seed in range(20):
        with pytest.raises(CheckFailed, match="gradient for"):
            compare_gradients(with_gradient_of(right, wrong), right, seed, scale)


def test_finite_differences_allow_for_a_slope_too_small_to_measure():
    for seed in range(5):
        x = 100 * rng_of(seed).tensor(2, 3, dtype=torch.float64)
        assert_finite_differences(InProcess(f=textbook_softmax), rng_of(seed), "f", x)


def test_a_zero_may_be_off_by_the_rounding_of_its_inputs():
    x = rng_of(0).tensor(7, 3)
    with InProcess(f=lambda x: (x - x.mean(0)).mean(0)) as student:
        assert student.f(x).any()
        assert_close(student.f(x), torch.zeros(3))
        assert not is_close(student.f(x) + 1e-5, torch.zeros(3))
        assert not is_close(torch.zeros(3), torch.full((3,), 1e-6))


def test_saturated_gradients_may_be_compared_by_hand():
    def gradient_of(softmax):
        def gradient(x, upstream):
            leaf = x.clone().requires_grad_()
            return torch.autograd.grad((softmax(leaf) * upstream).sum(), leaf)[0]

        return gradient

    for seed in range(100):
        x, upstream = 100 * rng_of(seed).tensor(3, 4), rng_of(-seed).nonzero(3, 4)
        right = gradient_of(builtin_softmax)(x, upstream)
        with InProcess(f=gradient_of(through_logs)) as student:
            assert_close(student.f(x, upstream), right)
            assert not is_close(right + 1e-3, right)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_has_a_wider_tolerance(dtype):
    x = rng_of(0).tensor(6, 9).to(dtype)
    assert_close(textbook_softmax(x), x.softmax(1))
    assert not is_close(1.2 * textbook_softmax(x), x.softmax(1))
    assert not is_close((1.003 * x.float()).to(dtype), x.float(), dtype=False)


def failure_of(actual, expected):
    with pytest.raises(CheckFailed) as caught:
        assert_close(actual, expected)
    return caught.value


def remark_on(actual, expected):
    remark = failure_of(actual, expected).message.parameters.get("second")
    return remark and remark.phrase


SQUARE, WIDE = rng_of(1).tensor(4, 4), rng_of(2).tensor(3, 5)


@pytest.mark.parametrize(
    ("actual", "expected", "remark"),
    [
        (2 * WIDE, WIDE, Pattern.TWICE),
        (0.37319, 0.74638, Pattern.HALF),
        (-0.37319, 0.37319, Pattern.OPPOSITE),
        (7 * 0.37319, 0.37319, Pattern.TIMES),
        (WIDE * 1.25, WIDE, Pattern.TIMES),
        (WIDE / 6, WIDE, Pattern.DIVIDED),
        (SQUARE.T, SQUARE, Pattern.TRANSPOSED),
        (WIDE.T, WIDE, Pattern.TRANSPOSED),
        (203, 202, Pattern.ONE_MORE),
        (torch.arange(1, 6), torch.arange(5), Pattern.ALL_HIGHER),
        (WIDE - 0.3, WIDE, Pattern.ALL_LOWER),
        (0 * WIDE, WIDE, Pattern.ALL_ZERO),
        (4.0, 2.0, None),
        (0.5123, 0.37319, None),
        (torch.full((5,), 3.0), torch.ones(5), None),
        (WIDE.reshape(5, 3), WIDE, None),
        (torch.full((3, 5), 1e9), WIDE, None),
        (torch.tensor([0.7123, 1e-9, 2e-8]), torch.tensor([0.91234, 3e-9, 0]), None),
    ],
)
def test_a_mismatch_says_what_is_plain(actual, expected, remark):
    assert remark_on(actual, expected) is remark


@pytest.mark.parametrize("shape", [(), (2,), (3,), (2, 2)])
def test_unrelated_numbers_show_nothing(shape):
    rng = rng_of(3)
    assert not any(remark_on(rng.tensor(*shape), rng.tensor(*shape)) for _ in range(200))


def test_a_message_and_its_symptom_survive_storage():
    failure = failure_of({"w": None}, {"w": WIDE})
    stored = from_msgpack(to_msgpack(failure.message), Message)
    assert stored == "'w' in the result should be a tensor, but is None."
    assert stored.phrase is failure.message.phrase
    assert failure_of(None, WIDE).symptom.form == "the result should be a tensor, but is None"


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (WIDE, "tensor (3, 5)"),
        (torch.arange(3).numpy(), "array (3,) int64"),
        (torch.tensor(0.5), "tensor(0.5)"),
        ((1, None), "(1, None)"),
        (list(range(40)), "list of 40"),
        (range(3), "range"),
    ],
)
def test_an_input_in_a_few_characters(value, text):
    assert brief(value) == text


def test_a_star_import_gives_the_toolkit():
    names = {}
    exec("from grader import *", names)
    assert names["assert_close"] is assert_close and "check" in names
