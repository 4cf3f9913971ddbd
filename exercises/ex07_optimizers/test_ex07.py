"""Public checks for ex07."""

import inspect
import math
import re

import pytest
import torch

from grader import (
    Trace,
    as_numbers,
    assert_close,
    assert_same_run,
    describe_figure,
    expect,
    is_close,
    linear,
    show_curves,
)

NAMES = ["SGD", "Adagrad", "Adam", "Adamax", "ASGD", "LBFGS", "RMSprop", "Rprop"]
FIRST_ORDER = [name for name in NAMES if name != "LBFGS"]
RTOL = 1e-3


# make_optimizer


def changed_settings(optimizer, kind):
    """The settings that are not the defaults of its class. Some only pick an implementation."""
    settings = optimizer.param_groups[0]
    return {
        key: settings[key]
        for key, parameter in inspect.signature(kind).parameters.items()
        if key not in ("params", "lr", "max_eval", "foreach", "fused")
        and settings[key] != parameter.default
        and not (key in ("betas", "etas") and tuple(settings[key]) == parameter.default)
    }


def two_steps(code, name, start, lr):
    """Gave `make_optimizer` a generator of two tensors, and stepped twice on sum(p²) / 2."""
    params = [tensor.clone().requires_grad_() for tensor in start]
    optimizer = code.make_optimizer(name, (p for p in params), lr)
    if not isinstance(optimizer, torch.optim.Optimizer):
        return repr(optimizer)[:80], {}, []
    kind = next(base for base in type(optimizer).__mro__ if base.__module__.startswith("torch."))

    def bowl():
        for p in params:
            p.grad = p.detach().clone()
        return sum(p.grad.square().sum() for p in params) / 2

    for _ in range(2):
        optimizer.step(bowl)
    moves = [p.detach() - tensor for p, tensor in zip(params, start, strict=True)]
    return kind.__name__, changed_settings(optimizer, kind), moves


def assert_optimizer(student, reference, rng, name):
    start, lr = [rng.nonzero(2, 3), rng.nonzero(2)], rng.number(0.02, 0.035)
    kind, changed, moves = student.run(two_steps, name, start, lr)
    expect(kind == name, f"{name!r} should give torch's {name} optimizer, but gives {kind}.")
    message = f"{name} should keep torch's defaults, but has {changed}."
    expect(not changed, message, mistake="settings-replaced")
    right = reference.run(two_steps, name, start, lr)[2]
    if not is_close(moves, right, rtol=RTOL) and any(move.any() for move in moves):
        same = is_close(student.run(two_steps, name, start, lr / 2)[2], moves, rtol=1e-6)
        expect(not same, f"{name} takes the same steps at half the rate.", mistake="lr-ignored")
    assert_close(moves, right, f"how far {name} moved them", rtol=RTOL)


def reaction(code, name, weight):
    """Called `make_optimizer` with this name."""
    try:
        result = code.make_optimizer(name, [weight.requires_grad_()], 0.01)
    except (ValueError, KeyError) as error:
        return "a ValueError" if isinstance(error, ValueError) else "a KeyError"
    return "None" if result is None else f"an object of the class {type(result).__name__}"


def assert_refused(student, rng, *names):
    for name in names:
        got = student.run(reaction, name, rng.tensor(2, 2))
        expect(got == "a ValueError", f"{name!r} should raise a ValueError, but gives {got}.")


@pytest.mark.points(1)
def test_optimizers(student, reference, rng):
    """`make_optimizer` builds the optimizer that is named, with torch's defaults."""
    for name in FIRST_ORDER:
        assert_optimizer(student, reference, rng, name)


@pytest.mark.points(0.25)
@pytest.mark.needs("test_optimizers")
def test_makes_lbfgs(student, reference, rng):
    """`make_optimizer` builds LBFGS too."""
    got = student.run(reaction, "LBFGS", rng.tensor(2, 2))
    expect(got.startswith("an object"), f"'LBFGS' gives {got}.", mistake="lbfgs-left-out")
    assert_optimizer(student, reference, rng, "LBFGS")


@pytest.mark.points(0.5)
@pytest.mark.needs("test_optimizers")
def test_other_names(student, rng):
    """`make_optimizer` raises `ValueError` for any other name."""
    assert_refused(student, rng, "Newton", "AdamW", "Adadelta")


# train_with


def linear_problem(rng, features=None, rows=None, dtype=torch.float32):
    """A layer's weight and bias, and data.

    Every target is at least 1 above its prediction, so no gradient comes near zero in a short run.
    There, rounding alone would decide which way Rprop goes.
    """
    features, rows = features or rng.integer(2, 3), rows or rng.integer(4, 7)
    weight, bias = rng.nonzero(1, features, dtype=dtype), rng.nonzero(1, dtype=dtype)
    x = rng.uniform(rows, features, low=0.1, high=0.6, dtype=dtype)
    y = x @ weight.T + bias + rng.uniform(rows, 1, low=1, high=2, dtype=dtype)
    return {"weight": weight, "bias": bias, "x": x, "y": y}


def layer_for(weight, bias):
    layer = linear(weight, bias)
    # Two calls then differ only in their arguments, even if the code draws random weights.
    torch.manual_seed(0)
    return layer


def moves_of(layer, weight, bias):
    return {"weight": layer.weight.detach() - weight, "bias": layer.bias.detach() - bias}


def training(code, name, lr, epochs, weight, bias, x, y):
    """Called `train_with` on an `nn.Linear` with this weight and bias."""
    model, passes = layer_for(weight, bias), []
    model.register_forward_hook(lambda *_: passes.append(1))
    losses = code.train_with(name, model, x, y, lr, epochs)
    return losses, moves_of(model, weight, bias), len(passes)


def traced_training(code, name, lr, weight, bias, x, y):
    """Called `train_with` for one epoch, on an `nn.Linear` with this weight and bias."""
    model = layer_for(weight, bias)
    with Trace() as trace:
        code.train_with(name, model, x, y, lr, 1)
    return trace.story


def train(code, name, lr, epochs, problem):
    """The losses, how far each parameter moved, and the number of forward passes."""
    losses, moves, passes = code.run(training, name, lr, epochs, **problem)
    return as_numbers(losses, "the result of `train_with`"), moves, passes


def assert_epochs(losses, epochs, name):
    expect(
        len(losses) == epochs,
        f"With `epochs={epochs}`, {name} should give that many losses, but gives {len(losses)}.",
    )


def assert_same_losses(losses, right, name):
    """Draws a chart only if they differ, so that a right answer's report has just one."""
    if not is_close(losses, right, rtol=RTOL, atol=0):
        assert_same_run(losses, right, f"{name} loss", rtol=RTOL, atol=1e-5 * right[0])


def assert_same_training(student, reference, name, lr, epochs, problem):
    losses, moves, _ = train(student, name, lr, epochs, problem)
    right_losses, right_moves, _ = train(reference, name, lr, epochs, problem)
    assert_same_losses(losses, right_losses, name)
    assert_close(moves, right_moves, f"the moves that {name} made", rtol=RTOL)


def assert_moved(student, name, lr, problem, moves):
    if not any(move.any() for move in moves.values()):
        story = student.run(traced_training, name, lr, **problem)
        expect(False, f"With {name}, the model that was passed in did not move.", actual=story)


def assert_arguments_count(first_loss, problem):
    """Explains a wrong first loss that depends on the model alone, or on the data alone."""
    loss = first_loss(problem)
    other_model = problem | {"weight": problem["weight"] + 1, "bias": problem["bias"] + 1}
    other_data = problem | {"x": problem["x"] * 3, "y": problem["y"] + 1}
    ignores_model, ignores_data = (first_loss(p) == loss for p in (other_model, other_data))
    if ignores_model != ignores_data:
        message = "The first loss is the same whatever {} passed in."
        expect(not ignores_model, message.format("model is"), mistake="different-starts")
        expect(not ignores_data, message.format("`x` and `y` are"), mistake="argument-shadowed")


@pytest.mark.points(0.5)
def test_first_loss(student, reference, rng):
    """`train_with` notes the summed squared error, before the step."""
    problem, lr = linear_problem(rng, features=1), rng.number(0.02, 0.035)
    losses = train(student, "SGD", lr, 1, problem)[0]
    if len(losses) > 4:
        expect(
            len(train(student, "SGD", lr, 2, problem)[0]) != len(losses),
            f"Training ran for {len(losses)} epochs whether `epochs` was 1 or 2.",
            mistake="settings-replaced",
        )
    assert_epochs(losses, 1, "SGD")
    if not is_close(losses, train(reference, "SGD", lr, 1, problem)[0]):
        assert_arguments_count(lambda other: train(student, "SGD", lr, 1, other)[0], problem)
    # On one set of data, two mistakes could give the same number by chance.
    # Feedback shows the inputs of the last call, so that one is compared first.
    problems = {"loss on other data": linear_problem(rng, features=1), "first loss": problem}
    losses, right = (
        {label: train(code, "SGD", lr, 1, each)[0][0] for label, each in problems.items()}
        for code in (student, reference)
    )
    assert_close(losses, dict(reversed(right.items())), "the results")


@pytest.mark.points(0.5)
@pytest.mark.needs("test_first_loss")
def test_first_step(student, reference, rng):
    """One epoch of SGD moves the model itself, by `lr` times its gradient."""
    problem, lr = linear_problem(rng), rng.number(0.02, 0.035)
    moves = train(student, "SGD", lr, 1, problem)[1]
    assert_moved(student, "SGD", lr, problem, moves)
    right = train(reference, "SGD", lr, 1, problem)[1]
    if not is_close(moves, right, rtol=RTOL):
        same = is_close(train(student, "SGD", lr / 2, 1, problem)[1], moves, rtol=1e-6)
        expect(not same, "The step is the same at half the rate.", mistake="lr-ignored")
        moves = train(student, "SGD", lr, 1, problem)[1]
    assert_close(moves, right, "the step", rtol=RTOL)


@pytest.mark.points(0.75)
@pytest.mark.needs("test_first_loss")
def test_later_steps(student, reference, rng):
    """Each later epoch takes one step, on the gradient of that epoch alone."""
    problem, lr = linear_problem(rng), rng.number(0.02, 0.035)
    losses, moves, passes = train(student, "SGD", lr, 5, problem)
    assert_epochs(losses, 5, "SGD")
    if any(move.any() for move in moves.values()):
        message = "The model made one prediction in five epochs."
        expect(passes != 1, message, mistake="forward-outside-loop")
        message = "The loss is the same in all five epochs, although the parameters end up moved."
        expect(len(set(losses)) > 1, message, actual=moves)
    else:
        assert_moved(student, "SGD", lr, problem, moves)
    assert_same_training(student, reference, "SGD", lr, 5, problem)


@pytest.mark.points(0.75)
@pytest.mark.needs("test_first_step", "test_later_steps")
def test_optimizers_with_memory(student, reference, rng):
    """Each optimizer keeps what it has learnt from one epoch to the next."""
    for name in FIRST_ORDER[1:]:
        problem, lr = linear_problem(rng), rng.number(0.02, 0.035)
        assert_same_training(student, reference, name, lr, 5, problem)


@pytest.mark.points(1.25)
@pytest.mark.needs("test_first_step", "test_later_steps")
def test_lbfgs(student, reference, rng):
    """LBFGS takes one `step` an epoch too, with a fresh loss and gradient for each of its moves."""

    def piled_up(code, lr, weight, bias, x, y):
        """Called `train_with` for an epoch of LBFGS, and looked at `.grad` in each `backward`."""
        model, leftovers = layer_for(weight, bias), []
        model.bias.register_hook(lambda _: leftovers.append(has_gradient(model.bias)))
        code.train_with("LBFGS", model, x, y, lr, 1)
        return sum(leftovers)

    problem, lr = linear_problem(rng), rng.number(0.02, 0.035)
    losses, moves, _ = student.run(training, "LBFGS", lr, 3, **problem)
    moved = any(move.any() for move in moves.values())
    gave_up = not moved and (losses is None or (isinstance(losses, list) and not losses))
    expect(not gave_up, "LBFGS trains nothing and gives no losses.", mistake="lbfgs-left-out")
    count = len(as_numbers(losses, "the result of `train_with`"))
    if count > 15:
        grows = len(train(student, "LBFGS", lr, 1, problem)[0]) < count
        expect(not grows, f"Three epochs give {count} losses.", mistake="history-in-closure")
    assert_epochs(losses, 3, "LBFGS")
    assert_moved(student, "LBFGS", lr, problem, moves)
    if not is_close(moves, train(reference, "LBFGS", lr, 3, problem)[1], rtol=RTOL):
        expect(
            not student.run(piled_up, lr, **problem),
            "With LBFGS, `backward` ran while an earlier gradient was still in `.grad`.",
            mistake="closure-no-reset",
        )
    assert_same_training(student, reference, "LBFGS", lr, 3, problem)


def has_gradient(parameter):
    return parameter.grad is not None and bool(parameter.grad.any())


@pytest.mark.points(0.25)
@pytest.mark.needs("test_first_step", "test_later_steps")
def test_training_mode(student, rng):
    """The model trains in training mode."""

    def modes(code, weight, bias, x, y):
        """Noted the mode of each forward pass that a gradient came back through."""
        model, seen = layer_for(weight, bias), []

        def note(module, _, output):
            mode = module.training
            if output.requires_grad:
                output.register_hook(lambda _: seen.append(mode))

        model.register_forward_hook(note)
        code.train_with("SGD", model, x, y, 0.02, 3)
        return seen

    seen = student.run(modes, **linear_problem(rng))
    expect(all(seen), "A step was computed in evaluation mode.", mistake="stuck-in-eval")


@pytest.mark.points(0.25)
@pytest.mark.needs("test_first_step", "test_later_steps")
def test_float64(student, reference, rng):
    """`train_with` works in the dtype of its arguments, and leaves the data unchanged."""

    def data_afterwards(code, weight, bias, x, y):
        """Called `train_with`, and then looked at `x` and `y`."""
        code.train_with("SGD", layer_for(weight, bias), x, y, 0.02, 2)
        return x, y

    problem = linear_problem(rng, dtype=torch.float64)
    assert_same_training(student, reference, "SGD", rng.number(0.02, 0.035), 3, problem)
    data = student.run(data_afterwards, **problem)
    same = is_close(data, (problem["x"], problem["y"]), rtol=1e-6, dtype=False)
    expect(same, "`train_with` changed its data.", mistake="input-modified")


# compare


def comparing(code, names, lr, epochs, weight, bias, x, y):
    """Called `compare` on an `nn.Linear` with this weight and bias."""
    model = layer_for(weight, bias)
    curves = code.compare(model, x, y, names, lr, epochs)
    return curves, moves_of(model, weight, bias), [names, x, y]


def curves_of(code, names, lr, epochs, problem):
    curves, _, afterwards = code.run(comparing, names, lr, epochs, **problem)
    unchanged = is_close(afterwards, [names, problem["x"], problem["y"]], rtol=1e-6)
    expect(unchanged, "`compare` changed `names`, `x` or `y`.")
    expect(isinstance(curves, dict), "`compare` should return a dict.", actual=curves)
    absent = [name for name in names if curves.get(name) is None or is_close(curves[name], [])]
    expect(absent != ["LBFGS"], "There are no losses for LBFGS.", mistake="lbfgs-left-out")
    message = "The keys should be the names that were passed in."
    expect(curves.keys() == set(names), message, expected=names, actual=list(curves))
    return {name: as_numbers(curves[name], f"the losses of {name}") for name in names}


def explain_comparison(student, lr, problem, starts_are_right):
    def runs(lr, epochs, problem):
        return list(curves_of(student, ["Adagrad", "SGD"], lr, epochs, problem).values())

    longer = runs(lr, 2, problem)
    if starts_are_right:
        ignored = len(set(longer[1])) > 1 and longer == runs(lr / 2, 2, problem)
        expect(not ignored, "The losses are the same at half the rate.", mistake="lr-ignored")
        return
    # With one model for both, the second start alone depends on how long the first run was.
    kept = {a[:1] == b[:1] for a, b in zip(runs(lr, 1, problem), longer, strict=True)}
    message = "Where a run starts depends on how long the optimizer before it trained."
    expect(kept != {True, False}, message, mistake="model-shared")
    assert_arguments_count(lambda other: runs(lr, 1, other)[1], problem)


@pytest.mark.points(1)
def test_compare(student, reference, rng):
    """`compare` trains a fresh copy of the model with each of the eight optimizers."""
    problem, lr = linear_problem(rng, features=1), rng.number(0.02, 0.035)
    curves, right = (curves_of(code, NAMES, lr, 3, problem) for code in (student, reference))
    if is_close(curves, right, rtol=RTOL, atol=0):
        return
    show_curves(curves, f"Your eight optimizers, at rate {lr}")
    for name, losses in curves.items():
        assert_epochs(losses, 3, name)
    starts, right_starts = ({name: c[name][0] for name in NAMES} for c in (curves, right))
    explain_comparison(student, lr, problem, is_close(starts, right_starts))
    curves_of(student, NAMES, lr, 3, problem)  # feedback shows the inputs of the last call
    assert_close(starts, right_starts, "the first losses")
    for name in NAMES:
        assert_same_losses(curves[name], right[name], name)


@pytest.mark.points(0.25)
@pytest.mark.needs("test_compare")
def test_longer_comparison(student, reference, rng):
    """`compare` gives eight whole curves in a longer run."""
    problem, lr = linear_problem(rng, features=1, rows=4), rng.number(0.08, 0.1)
    curves = curves_of(student, NAMES, lr, 10, problem)
    show_curves(curves, f"Your eight optimizers, at rate {lr}")
    for name, losses in curves.items():
        assert_epochs(losses, 10, name)
    # The other three amplify rounding once they are near the minimum.
    steady = [name for name in NAMES if name not in ("LBFGS", "RMSprop", "Rprop")]
    for name, right in curves_of(reference, steady, lr, 10, problem).items():
        assert_same_losses(curves[name], right, name)


@pytest.mark.points(0.25)
@pytest.mark.needs("test_compare")
def test_compare_some(student, rng):
    """`compare` runs just the optimizers that are named, and leaves the model as it was."""
    problem, names = linear_problem(rng), ["Rprop", "LBFGS", "SGD"]
    curves_of(student, names, 0.02, 2, problem)
    moves = student.run(comparing, names, 0.02, 2, **problem)[1]
    moved = any(move.any() for move in moves.values())
    expect(not moved, "`compare` changed the model that it was given.", mistake="input-modified")


# best and plot_curves


def made_up_curves(rng, count):
    """Runs whose last losses rise in the order of the dict, while all their others fall."""
    names = [NAMES[index] for index in rng.permutation(len(NAMES))[:count]]
    return {
        name: [rng.number(50, 51) - 5 * n, rng.number(0.8, 0.85) - n / 10, rng.number(1, 1.5) + n]
        for n, name in enumerate(names)
    }


def rotations(curves):
    """The same dict, with each name first in turn."""
    items = list(curves.items())
    return [dict(items[start:] + items[:start]) for start in range(len(items))]


def assert_winner(winner, curves):
    """The first name in `curves` is the right one."""
    right = next(iter(curves))
    message = f"{right!r} has the lowest last loss."
    expect(
        isinstance(winner, str) and winner == right,
        message,
        expected=repr(right),
        actual=repr(winner),
    )


@pytest.mark.points(0.25)
def test_best(student, rng):
    """`best` gives the name with the lowest last loss."""
    curves = made_up_curves(rng, 4)
    for order in rotations(curves):
        assert_winner(student.best(order), curves)
    curves = dict(zip(reversed(curves), curves.values(), strict=True))
    assert_winner(student.best(curves), curves)


@pytest.mark.points(0.25)
@pytest.mark.needs("test_best")
def test_best_after_divergence(student, rng):
    """A run that ends in NaN or infinity never wins."""
    curves = made_up_curves(rng, 5)
    _, with_nan, _, with_infinity, last = curves
    curves[with_nan][-1] = curves[last][-1] = math.nan
    curves[with_infinity][-1] = math.inf
    for order in rotations(curves):
        winner = student.best(order)
        diverged = isinstance(winner, str) and winner in (with_nan, last)
        expect(not diverged, f"{winner!r} wins, although it ends in NaN.", mistake="nan-wins")
        assert_winner(winner, curves)


def plotting(code, curves):
    """Called `plot_curves`, and read the lines and the legend from its result."""
    figure = code.plot_curves(curves)
    return describe_figure(figure), type(figure).__name__


def mentions(label, name):
    """As a whole word, so that "Adamax" does not pass for "Adam"."""
    return bool(re.search(rf"(?i)(?<![a-z]){name}(?![a-z])", label))


def runs_through(line, losses):
    """The axis may be logarithmic, or the values themselves."""
    scales = (float, math.log, math.log10)
    return any(is_close(line["y"], [scale(loss) for loss in losses]) for scale in scales)


def assert_plotted(student, curves):
    figure, kind = student.run(plotting, curves)
    expect(figure is not None, f"The result should be a `Figure`, but its type is `{kind}`.")
    legend, lines = figure["legend"], [line for line in figure["lines"] if line["y"]]
    for name, losses in curves.items():
        if not math.isfinite(losses[-1]):  # how to draw a run that diverged is left open
            continue
        found = [n for n, line in enumerate(lines) if runs_through(line, losses)]
        drawn = [line["y"] for line in lines]
        expect(found, f"No line runs through the losses of {name}.", expected=losses, actual=drawn)
        # `legend(names)` labels lines by their order, and leaves their own labels unset.
        labels = [
            legend[n] if lines[n]["label"].startswith("_") and legend[n:] else lines[n]["label"]
            for n in found
        ]
        labelled = any(mentions(label, name) for label in labels)
        expect(labelled, f"The line of {name} should be labelled with that name.", actual=labels)
        listed = any(mentions(text, name) for text in legend)
        expect(listed, f"The figure should have a legend that lists {name}.", actual=legend)


@pytest.mark.points(0.5)
def test_plot_curves(student, rng):
    """`plot_curves` returns a figure with a labelled line for each optimizer, and a legend."""
    assert_plotted(student, made_up_curves(rng, 5))
