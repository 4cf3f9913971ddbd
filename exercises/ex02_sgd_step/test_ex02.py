"""Public checks for ex02."""

import math

import pytest
import torch
from torch import Tensor

from grader import Trace, as_number, as_parts, assert_close, expect, is_close

NEVER = math.inf  # a target that no accuracy exceeds
INTERRUPTED = "interrupted"


def is_non_leaf(story):
    return "computed from another" in story


class Watch(Trace):
    """A trace that also tells why a `.grad` was empty, and follows updates made in plain floats.

    It only explains failures. `work` counts the gradients and the float updates.
    """

    def __init__(self):
        super().__init__()
        self.loss, self.cleared, self.work = None, set(), 0
        self.why_empty, self.read_empty, self.float_steps = "", False, set()

    def __torch_function__(self, func, types, args, kwargs=None):
        if func == Tensor.grad.__set__ and args[0].grad is not None:
            self.cleared.add(id(args[0]))
        result = super().__torch_function__(func, types, args, kwargs)
        if func is Tensor.backward:
            self.loss, self.cleared, self.work = args[0], set(), self.work + 1
        elif func in (Tensor.sub, Tensor.add) and self.loss is not None:
            result.made_after_backward = True
        elif func == Tensor.grad.__get__ and (result is None or not result.any()):
            self.read_empty = True
            self.why_empty = self.why_empty or self.explain_empty(args[0])
        return result

    def explain_empty(self, tensor):
        if self.loss is None:
            return ""
        if hasattr(tensor, "made_after_backward"):
            return "`.grad` was read from the new tensor that an update made"
        if not tensor.is_leaf:
            return "`.grad` was read from a tensor that is computed from another"
        if id(tensor) in self.cleared or tensor.grad is not None:
            return "`.grad` was read after it had been cleared"
        return "" if self.loss.grad_fn else "the loss is connected to nothing"

    def rate(self, lr):
        """`lr` as a float that notes what it multiplies."""
        watch = self

        class Rate(float):
            def __mul__(self, other):
                if isinstance(other, float):
                    watch.float_steps.add(other)
                    watch.work += 1
                return lr * other

            __rmul__ = __mul__

        return Rate(lr)

    def run(self, action, *args):
        """The result, or INTERRUPTED if a gradient that is missing for a known cause ended it."""
        with self:
            try:
                return action(*args)
            except (TypeError, AttributeError) as error:
                if not (self.why_empty and "NoneType" in str(error)):
                    raise
            except RuntimeError as error:  # such a tensor's own graph is freed by one `backward`
                if not (is_non_leaf(self.why_empty) and "a second time" in str(error)):
                    raise
        return "interrupted"

    def explanation(self):
        if self.float_steps == {0} or (self.loss is not None and not self.loss.any()):
            return "the error was zero, although the prediction should miss"
        if self.why_empty:
            return self.why_empty
        if self.float_steps:
            return "a step was computed, but it never reached the result"
        return self.story if self.loss is not None or self.read_empty else "no step was computed"


def example(rng):
    """w, b, x and y. Neither x nor the error is near 1 or 2, where wrong formulas can be right."""
    w, b, x, error = rng.nonzero(4).tolist()
    x, error = x + math.copysign(2, x), error + math.copysign(4, error)
    return [round(number, 2) for number in (w, b, x, w * x + b - error)]


@pytest.mark.points(1.75)
def test_gradients(student, reference, rng):
    """`gradients` gives the slope of the squared error for w and for b."""

    def watched(code, w, b, x, y):
        """Called `gradients`."""
        watch = Watch()
        result = watch.run(code.gradients, w, b, x, y)
        return result, watch.explanation() if watch.read_empty else ""

    arguments = example(rng)
    right = reference.gradients(*arguments)
    first, story = student.run(watched, *arguments)
    if story and (str(first) == INTERRUPTED or None in as_parts(first, 2)):
        expect(False, "A gradient is None.", actual=story)
    assert_close(first, right)
    again = student.gradients(*arguments)
    expect(
        not any(is_close(got, 2 * wanted) for got, wanted in zip(again, right, strict=True)),
        "A second call with the same arguments gives twice the gradient.",
        mistake="stale-grad-at-start",
    )
    w, b, x, y = arguments
    for others in ([w, b, x, 2 * (w * x + b) - y], [b, w, -x, y + 30]):
        assert_close(student.gradients(*others), reference.gradients(*others))


def parameters(rng, dtype=torch.float32):
    """Values and gradients for a matrix, a vector and a scalar."""
    rows, cols = rng.sizes(2, high=4)
    shapes = [(rows, cols), (cols,), ()]
    return [[rng.nonzero(*shape, dtype=dtype) for shape in shapes] for _ in range(2)]


def backward_with(params, gradients):
    """Adds each gradient to its parameter's `.grad`, as a real loss would."""
    pairs = zip(params, gradients, strict=True)
    sum((p * gradient).sum() for p, gradient in pairs if gradient is not None).backward()


def steps(code, values, gradients, lr, count=1):
    """Gave the tensors these gradients with `backward`, and then called `sgd_step`."""
    params = [value.requires_grad_() for value in values]
    for _ in range(count):
        backward_with(params, gradients)
        code.sgd_step(list(params), lr)
    return [p.detach() for p in params], [p.grad for p in params]


@pytest.mark.points(1.25)
def test_step(student, reference, rng):
    """`sgd_step` moves each tensor, in place, by `lr` times its gradient."""

    def watched(code, values, gradients, lr):
        """Gave the tensors these gradients with `backward`, and then called `sgd_step`."""
        params, watch = [value.requires_grad_() for value in values], Watch()
        watch.run(lambda: (backward_with(params, gradients), code.sgd_step(list(params), lr)))
        return params, watch.explanation()

    (values, gradients), lr = parameters(rng), rng.number(0.21, 0.24)
    moved, story = student.run(watched, values, gradients, lr)
    expect(not is_close(moved, values), "The tensors did not change.", actual=story)
    expect(
        not is_close(student.run(steps, values, gradients, lr / 2)[0], [p.detach() for p in moved]),
        "The step is the same at half the rate.",
        mistake="lr-ignored",
    )
    right = reference.run(steps, values, gradients, lr)[0]
    assert_close(student.run(steps, values, gradients, lr)[0], right, "`params`")


@pytest.mark.points(1)
@pytest.mark.needs("test_step")
def test_step_clears(student, reference, rng):
    """`sgd_step` clears the gradients, so that a second step follows only the new ones."""
    (values, gradients), lr = parameters(rng), rng.number(0.1, 0.3)
    left = student.run(steps, values, gradients, lr)[1]
    kept = [gradient is not None and bool(gradient.any()) for gradient in left]
    expect(
        not any(kept),
        f"After the step, {sum(kept)} of the {len(kept)} tensors still hold a gradient.",
        actual=left,
        mistake="grads-never-cleared" if all(kept) else "one-grad-cleared",
    )
    right = reference.run(steps, values, gradients, lr, 2)[0]
    assert_close(student.run(steps, values, gradients, lr, 2)[0], right, "`params` after two steps")


@pytest.mark.points(0.5)
@pytest.mark.needs("test_step")
def test_step_skips(student, reference, rng):
    """`sgd_step` skips a tensor without a gradient, and goes on to the next."""
    (values, gradients), lr = parameters(rng), rng.number(0.1, 0.3)
    gradients[1] = None
    right = reference.run(steps, values, gradients, lr)[0]
    assert_close(student.run(steps, values, gradients, lr)[0], right, "`params`")


def pairs(rng, count):
    """Examples that the starting model misses clearly, with y at least 1."""
    rows = zip(rng.nonzero(count).tolist(), rng.nonzero(count).tolist(), strict=True)
    return [(round(x, 2), round(2.5 * x + 8 + noise, 2)) for x, noise in rows]


def trained(result):
    """The w, b and epochs in what `train_per_sample` returned."""
    parts = as_parts(result, 3, "the result of `train_per_sample`")
    return tuple(map(as_number, parts, ("w", "b", "the number of epochs")))


def run(code, *arguments):
    return trained(code.train_per_sample(*arguments))


def assert_same_model(result, right, **options):
    assert_close({"w": result[0], "b": result[1]}, {"w": right[0], "b": right[1]}, **options)


def watched_training(code, train, val, lr, target, max_epochs):
    """Called `train_per_sample`."""
    watch = Watch()
    result = watch.run(code.train_per_sample, train, val, watch.rate(lr), target, max_epochs)
    return result, watch.explanation(), watch.work


@pytest.mark.points(0.25)
def test_training_responds(student, reference, rng):
    """Training moves the parameters, in a way that depends on its arguments alone."""
    train, val, lr = pairs(rng, 1), pairs(rng, 2), rng.number(0.031, 0.039)
    right = run(reference, train, val, lr, NEVER, 2)[:2]
    result, story, _ = student.run(watched_training, train, val, lr, NEVER, 2)
    w, b, epochs = (1, 0, 2) if str(result) == INTERRUPTED else trained(result)
    expect(epochs or (w, b) != (1, 0), "No epoch ran, although `max_epochs` was 2.")
    has_stalled = (w, b) == (1, 0) or ((w == 1 or b == 0) and is_non_leaf(story))
    expect(not has_stalled, "The parameters did not both move.", actual=story)

    def repeats(*arguments):
        return is_close(run(student, *arguments)[:2], (w, b), rtol=1e-6)

    if is_close((w, b), right):
        expect(
            repeats(train, val, lr, NEVER, 2),
            "The first run is right, but the same call then gives another result.",
            mistake="state-leaks-between-runs",
        )
    other_train, other_val = ([(x + 0.5, y + 3) for x, y in data] for data in (train, val))
    ignores_data = repeats(other_train, other_val, lr, NEVER, 2)
    expect(
        ignores_data or epochs <= 4 or not repeats(train, val, lr, NEVER, 3),
        f"Training ran for {epochs:g} epochs whether `max_epochs` was 2 or 3.",
        mistake="settings-replaced",
    )
    ignores_rate = repeats(train, val, lr / 2, NEVER, 2)
    expect(not (ignores_data and ignores_rate), "Other data and another rate give the same result.")
    expect(not ignores_rate, "Half the rate gives the same result.", mistake="lr-ignored")
    expect(
        not ignores_data,
        "Other data gives the same result.",
        actual=(w, b),
        mistake="argument-shadowed" if b else "",
    )


@pytest.mark.points(0.5)
@pytest.mark.needs("test_training_responds")
def test_first_step(student, reference, rng):
    """Training starts from w = 1 and b = 0, and its first step follows the gradient."""
    arguments = pairs(rng, 1), pairs(rng, 2), rng.number(0.02, 0.04), NEVER, 1
    (w, b, _), right = run(student, *arguments), run(reference, *arguments)[:2]
    # Many mistakes share one first step, so this gives no numbers to name a mistake by.
    expect(is_close((w, b), right), f"One step led to w = {w:.6g} and b = {b:.6g}.", expected=right)


@pytest.mark.points(1.25)
@pytest.mark.needs("test_training_responds")
def test_later_steps(student, reference, rng):
    """Each epoch takes one step a pair, in order, and each step follows that pair alone."""

    def training(code, train, val, lr, target, max_epochs):
        """Called `train_per_sample`."""
        return code.train_per_sample(train, val, lr, target, max_epochs), train, val

    train, val, lr = pairs(rng, 6), pairs(rng, 3), rng.number(0.02, 0.04)
    one_epoch, right = (run(reference, train, val, lr, NEVER, epochs) for epochs in (1, 3))
    result, train_after, val_after = student.run(training, train, val, lr, NEVER, 3)
    is_reordered = train_after != train and sorted(train_after, key=str) == sorted(train, key=str)
    expect(not is_reordered, "`train` is in another order now.", mistake="caller-data-shuffled")
    expect((train_after, val_after) == (train, val), "A list changed.", mistake="input-modified")
    if is_close(trained(result)[:2], one_epoch[:2]) and trained(result)[2] > 1:
        work = [student.run(watched_training, train, val, lr, NEVER, n)[2] for n in (1, 3)]
        expect(
            not 0 < work[0] == work[1],
            "Three epochs take no more steps than one.",
            mistake="iterator-exhausted",
        )
    assert_same_model(trained(result), right)


@pytest.mark.points(0.25)
@pytest.mark.needs("test_later_steps")
def test_max_epochs(student, rng):
    """If the target is out of reach, `max_epochs` epochs run and are counted."""
    nearly_right, count = [(2.0, 2.01), (3.0, 3.01)], rng.integer(4, 9)
    first, last = (run(student, nearly_right, nearly_right, 0.01, NEVER, n) for n in (1, count))
    expect(
        last[:2] != first[:2],
        "Training stopped at an accuracy of about 0.997, although `target` was higher.",
        mistake="settings-replaced",
    )
    assert_close(last[2], count, "the number of epochs")


@pytest.mark.points(0.75)
@pytest.mark.needs("test_later_steps")
def test_validation_accuracy(student, reference, rng):
    """What decides whether to stop is the accuracy on `val`, after the epoch's steps."""

    def highest_target_met(code, train, val, lr):
        """Searched for the highest `target` at which training stops after one epoch."""
        unstopped = code.train_per_sample(train, val, lr, math.inf, 2)[0]
        low, high = -128.0, 128.0
        while high - low > 1e-5:
            middle = (low + high) / 2
            has_stopped = code.train_per_sample(train, val, lr, middle, 2)[0] != unstopped
            low, high = (middle, high) if has_stopped else (low, middle)
        return low

    # With these numbers the first epoch is exact in any float type, and so is one prediction.
    train, lr = [(0.25, 0.25), (2.0, 9 + rng.integer(0, 16) / 16)], 1 / 32
    w, b, _ = run(reference, train, train, lr, NEVER, 1)
    val = [(1.0, w + b)]
    for x, ratio in [(3.0, 1.6), (-2.0, 1.25), (0.5, 0.92)]:
        val.append((x, round((w * x + b) * ratio * rng.number(0.99, 1.01), 3)))
    accuracy = student.run(highest_target_met, train, val, lr)
    expect(accuracy > -128, "Training does not stop early, however low `target` is.")
    right = reference.run(highest_target_met, train, val, lr)
    assert_close(accuracy, right, "the accuracy that decides after the first epoch")


@pytest.mark.points(0.5)
@pytest.mark.needs("test_validation_accuracy")
def test_stopping(student, reference, rng):
    """Training stops at the end of the first epoch whose accuracy exceeds the target."""
    # Each step takes a tenth off the error, so the target is passed early in a known epoch.
    y, epoch = rng.number(4, 6), rng.integer(3, 6)
    target = 1 - (1 - 1 / y) * 0.9 ** (3 * epoch - 2.5)
    arguments = [(1.0, y)] * 3, [(1.0, y)], 0.025, round(target, 4), 20
    result = run(student, *arguments)
    assert_close(result[2], epoch, "the number of epochs")
    assert_same_model(result, run(reference, *arguments))


@pytest.mark.points(0.5)
@pytest.mark.needs("test_stopping")
def test_worked_example(student, reference):
    """With the default settings, the worked example is reproduced."""
    train, val = ([(float(x), 2.0 * x + 1) for x in xs] for xs in ([2, 5, 6, 7, 8], [12, 1]))
    result = run(student, train, val)
    # The accuracy passes the target so narrowly that rounding may cost an epoch.
    expect(result[2] in (202, 203), f"Training should take 202 epochs, but took {result[2]:g}.")
    assert_same_model(result, run(reference, train, val), atol=1e-3)
