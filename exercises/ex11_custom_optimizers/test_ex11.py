"""Public checks for ex11. They set gradients by hand, and look at how far the parameters move."""

import copy
import dis
import sys

import pytest
import torch
from torch.overrides import TorchFunctionMode

from grader import assert_close, assert_same_run, expect, is_close, linear

# The same in every check: state that leaks from an earlier optimizer then gives no shape error.
SHAPES = {"weight": (2, 3), "bias": (2,)}
TOLERANCE = {"rtol": 1e-3, "atol": 2e-5}


def random_tensors(rng):
    return {part: rng.nonzero(*shape) for part, shape in SHAPES.items()}


def random_settings(rng, name):
    """In the constructor's order. Each decay is far from its default, and from one minus itself."""
    fast, slow = rng.number(0.62, 0.74), rng.number(0.8, 0.87)
    decays = {"Momentum": {"momentum": fast}, "RMSprop": {"alpha": slow}}
    return {"lr": rng.number(0.15, 0.3), **decays.get(name, {"betas": (fast, slow)})}


def random_run(rng, name, steps=4):
    """The arguments that most experiments take."""
    settings, start = random_settings(rng, name), random_tensors(rng)
    return name, settings, start, [random_tensors(rng) for _ in range(steps)]


def assert_moves(moves, right):
    assert_close(moves, right, "the moves", **TOLERANCE)


def assert_same_moves(student, reference, experiment, *args):
    assert_moves(student.run(experiment, *args), reference.run(experiment, *args))


def are_same(moves, others):
    return is_close(moves, others, rtol=1e-6, atol=0)


def all_moved(moves):
    return all(move.any() and move.isfinite().all() for move in moves.values())


# Experiments


def parameters_at(start):
    return {part: torch.nn.Parameter(value.detach().clone()) for part, value in start.items()}


def build(code, name, params, settings):
    optimizer = getattr(code, name)(params, *settings.values())
    len(optimizer.param_groups)  # fails if the base class was never set up
    return optimizer


def one_step(optimizer, params, number):
    before = {part: p.detach().clone() for part, p in params.items()}
    optimizer.step()
    return {f"{part}, step {number}": p.detach() - before[part] for part, p in params.items()}


def take_steps(optimizer, params, gradients, first=1):
    """The moves, as in {"bias, step 2": ...}. A parameter that is left out has no gradient."""
    moves = {}
    for number, given in enumerate(gradients, first):
        for part, p in params.items():
            p.grad = given[part].clone() if part in given else None
        moves |= one_step(optimizer, params, number)
    return moves


def stepping(code, name, settings, start, gradients):
    """Took one step for each set of gradients, and noted how far the parameters moved."""
    params = parameters_at(start)
    return take_steps(build(code, name, list(params.values()), settings), params, gradients)


def stepping_twice(code, name, settings, start, gradients):
    """Made two optimizers for the same tensors, and gave each the same start and gradients."""
    params, runs = parameters_at(start), []
    for optimizer in [build(code, name, list(params.values()), settings) for _ in range(2)]:
        for part, p in params.items():
            p.detach().copy_(start[part])
        torch.manual_seed(0)
        runs.append(take_steps(optimizer, params, gradients))
    return runs


def stepping_in_groups(code, name, settings, start, gradients, for_bias):
    """Put the bias in a second group with settings of its own, and took some steps."""
    params = parameters_at(start)
    groups = [{"params": [params["weight"]]}, {"params": [params["bias"]], **for_bias}]
    return take_steps(build(code, name, groups, settings), params, gradients)


def resuming(code, name, settings, start, gradients):
    """After two steps, loaded the `state_dict()` into a new optimizer for a copy of the tensors."""
    params = parameters_at(start)
    saved = build(code, name, list(params.values()), settings)
    take_steps(saved, params, gradients[:2])
    checkpoint, copies = copy.deepcopy(saved.state_dict()), parameters_at(params)
    optimizer = build(code, name, list(copies.values()), settings)
    optimizer.load_state_dict(checkpoint)
    return take_steps(optimizer, copies, gradients[2:], first=3)


class ArithmeticWatch(TorchFunctionMode):
    """Notes what becomes of sums and products. It explains failures, and never earns a point."""

    def __init__(self, params):
        super().__init__()
        self.params, self.seen = params, set()

    def __torch_function__(self, func, types, args, kwargs=None):
        result = func(*args, **(kwargs or {}))
        method = getattr(func, "__name__", "").removeprefix("_foreach_")
        operation = method.strip("_")
        if operation not in ("add", "sub", "mul", "div", "addcmul", "addcdiv", "lerp", "clone"):
            return result
        is_new = method in (operation, f"__{operation}__") and "out" not in (kwargs or {})
        operands = [t for arg in args for t in (arg if isinstance(arg, list | tuple) else [arg])]
        addresses = {t.data_ptr() for t in operands if isinstance(t, torch.Tensor)}
        touched = [p for p in self.params if p.data_ptr() in addresses]
        self.seen.add("parameter used" if touched else "arithmetic")
        caller = sys._getframe(1)
        later = (i for i in dis.get_instructions(caller.f_code) if i.offset > caller.f_lasti)
        if is_new and next(later).opname == "POP_TOP":
            self.seen.add("result unused")
        elif is_new and touched and torch.is_tensor(result) and not result.equal(touched[0]):
            self.seen.add("new value")
        return result


def watching(code, name, settings, start, gradients):
    """Took one step, and followed its arithmetic."""
    params = parameters_at(start)
    optimizer = build(code, name, list(params.values()), settings)
    for part, p in params.items():
        p.grad = gradients[0][part]
    with ArithmeticWatch(list(params.values())) as watch:
        optimizer.step()
    return sorted(watch.seen)


# The formula


def explain_arithmetic(student, run, moves):
    seen = student.run(watching, *run)
    message = "`step` computes a new tensor, and then does nothing with it."
    expect("result unused" not in seen, message, mistake="result-discarded")
    if not any(move.any() for move in moves.values()):
        message = "The parameters did not move."
        expect("new value" not in seen, message, mistake="update-rebinds")
        expect(seen != ["arithmetic"], message, mistake="step-missing")
        expect(False, message)


def check_first_step(student, reference, rng, name):
    def is_optimizer(code, name):
        """Looked at the base classes."""
        kind = getattr(code, name)
        return isinstance(kind, type) and issubclass(kind, torch.optim.Optimizer)

    message = f"`{name}` should be a subclass of `torch.optim.Optimizer`."
    expect(student.run(is_optimizer, name), message)
    run = _, settings, start, gradients = random_run(rng, name)
    moves, again = student.run(stepping_twice, *run)
    message = f"A second `{name}` moves differently from the first, on the same gradients."
    expect(are_same(moves, again), message, mistake="state-leaks-between-runs")
    right = reference.run(stepping, *run)
    first = [f"{part}, step 1" for part in SHAPES]
    if is_close([moves[key] for key in first], [right[key] for key in first], **TOLERANCE):
        return
    explain_arithmetic(student, run, moves)
    slower = student.run(stepping, name, settings | {"lr": settings["lr"] / 2}, start, gradients)
    ignored = all_moved(moves) and are_same(moves, slower)
    expect(not ignored, "The moves are the same at half the rate.", mistake="lr-ignored")
    # With the later steps, since several mistakes share a first one.
    assert_moves(student.run(stepping, *run), right)


def check_later_steps(student, reference, rng, name):
    def remembers(code, name, settings, start, gradients, move):
        """Took the steps, and looked for the velocity in the optimizer's state."""
        params = parameters_at(start)
        optimizer = build(code, name, list(params.values()), settings)
        take_steps(optimizer, params, gradients)
        kept = [v for v in optimizer.state[params["bias"]].values() if torch.is_tensor(v)]
        return [v * -settings["lr"] for v in kept if v.shape == move.shape]

    run = random_run(rng, name)
    moves, right = student.run(stepping, *run), reference.run(stepping, *run)
    if is_close(moves, right, **TOLERANCE):
        return
    explain_arithmetic(student, run, moves)
    if name == "Momentum":  # from the moves alone, this looks like a velocity that is lost
        last = right["bias, step 4"]
        unused = any(is_close(v, last, **TOLERANCE) for v in student.run(remembers, *run, last))
        expect(not unused, "The velocity that you store is right, but the moves do not follow it.")
    assert_moves(student.run(stepping, *run), right)


# What else an optimizer has to do


def defaults(student, reference, rng, name):
    _, settings, start, gradients = random_run(rng, name, steps=12)
    # A large first gradient shows how fast it is forgotten, and tiny ones show `eps`.
    gradients[0]["weight"] *= 10
    for given in gradients if name != "Momentum" else ():
        given["bias"] *= 1e-8
    assert_same_moves(student, reference, stepping, name, {"lr": settings["lr"]}, start, gradients)


def large_eps(student, reference, rng, name):
    _, settings, start, gradients = random_run(rng, name)
    settings["eps"] = rng.number(0.2, 0.4)
    assert_same_moves(student, reference, stepping, name, settings, start, gradients)


def parameter_groups(student, reference, rng, name):
    run = random_run(rng, name)
    own = {"lr": rng.number(0.4, 0.6), "momentum": 0.4, "alpha": 0.6, "betas": (0.4, 0.6)}
    for_bias = {key: own[key] for key in run[1]}
    moves = student.run(stepping_in_groups, *run, for_bias)
    right = reference.run(stepping_in_groups, *run, for_bias)
    if not is_close(moves, right, **TOLERANCE) and all_moved(moves):
        for key in for_bias:
            others = {other: value for other, value in for_bias.items() if other != key}
            expect(
                not are_same(moves, student.run(stepping_in_groups, *run, others)),
                f"The bias moves the same whether or not its group has its own `{key}`.",
                mistake="group-settings-ignored",
            )
        moves = student.run(stepping_in_groups, *run, for_bias)
    assert_moves(moves, right)


def missing_gradients(student, reference, rng, name):
    run = *_, gradients = random_run(rng, name, steps=5)
    del gradients[0]["weight"], gradients[2]["weight"], gradients[3]["bias"]
    assert_same_moves(student, reference, stepping, *run)


def state_dict(student, reference, rng, name):
    run = random_run(rng, name)
    moves, right = student.run(resuming, *run), reference.run(resuming, *run)
    expect(
        is_close(moves, right, **TOLERANCE),
        "After `load_state_dict`, the moves are not those of an unbroken run.",
        expected=right,
        actual=moves,
        mistake="optimizer-state-dropped",
    )


def gradients_left_alone(student, reference, rng, name):
    def refilling(code, name, settings, start, gradients):
        """Wrote each gradient into the same `.grad` tensor, as `backward` does after zeroing."""
        params, moves, afterwards = parameters_at(start), {}, []
        optimizer = build(code, name, list(params.values()), settings)
        for number, given in enumerate(gradients, 1):
            for part, p in params.items():
                p.grad = given[part].clone() if p.grad is None else p.grad.copy_(given[part])
            moves |= one_step(optimizer, params, number)
            afterwards.append({part: copy.deepcopy(p.grad) for part, p in params.items()})
        return moves, afterwards

    run = *_, gradients = random_run(rng, name)
    moves, afterwards = student.run(refilling, *run)
    expect(are_same(afterwards, gradients), "`step` changed a `.grad`.", mistake="input-modified")
    assert_moves(moves, reference.run(stepping, *run))


def training_a_model(student, reference, rng, name):
    def training(code, name, settings, start, x, y):
        """Gave it `model.parameters()`, and trained an `nn.Linear` for 15 epochs."""
        model, losses = linear(start["weight"], start["bias"]), []
        optimizer = build(code, name, model.parameters(), settings)
        for _ in range(15):
            loss = (model(x) - y).square().mean()
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            losses.append(loss.item())
        return losses

    # The targets stay out of reach: near a minimum, RMSprop amplifies rounding.
    settings = random_settings(rng, name) | {"lr": rng.number(0.03, 0.05)}
    start, x = random_tensors(rng), rng.uniform(5, 3, low=0.1, high=0.6)
    y = x @ start["weight"].T + start["bias"] + rng.uniform(5, 2, low=3, high=4)
    arguments = name, settings, start, x, y
    right = reference.run(training, *arguments)
    assert_same_run(student.run(training, *arguments), right, f"{name} loss")


DUTIES = [
    defaults,
    parameter_groups,
    missing_gradients,
    state_dict,
    gradients_left_alone,
    training_a_model,
]


def each_of(*duties):
    return pytest.mark.parametrize("duty", duties, ids=lambda duty: duty.__name__.replace("_", " "))


@pytest.mark.points(0.5)
def test_momentum_first_step(student, reference, rng):
    """A new `Momentum` starts from rest, and takes the right first step."""
    check_first_step(student, reference, rng, "Momentum")


@pytest.mark.points(0.5)
@pytest.mark.needs("test_momentum_first_step")
def test_momentum_later_steps(student, reference, rng):
    """`Momentum` carries its velocity from step to step."""
    check_later_steps(student, reference, rng, "Momentum")


@pytest.mark.points(1.5)
@pytest.mark.needs("test_momentum_later_steps")
@each_of(*DUTIES)
def test_momentum_duties(student, reference, rng, duty):
    """`Momentum` can stand in for torch's."""
    duty(student, reference, rng, "Momentum")


@pytest.mark.points(0.5)
def test_rmsprop_first_step(student, reference, rng):
    """A new `RMSprop` starts its average at zero, and takes the right first step."""
    check_first_step(student, reference, rng, "RMSprop")


@pytest.mark.points(0.5)
@pytest.mark.needs("test_rmsprop_first_step")
def test_rmsprop_later_steps(student, reference, rng):
    """`RMSprop` carries its average from step to step."""
    check_later_steps(student, reference, rng, "RMSprop")


@pytest.mark.points(1.75)
@pytest.mark.needs("test_rmsprop_later_steps")
@each_of(large_eps, *DUTIES)
def test_rmsprop_duties(student, reference, rng, duty):
    """`RMSprop` can stand in for torch's."""
    duty(student, reference, rng, "RMSprop")


@pytest.mark.points(0.5)
def test_adam_first_step(student, reference, rng):
    """A new `Adam` starts its averages at zero, and takes the right first step."""
    check_first_step(student, reference, rng, "Adam")


@pytest.mark.points(1)
@pytest.mark.needs("test_adam_first_step")
def test_adam_later_steps(student, reference, rng):
    """`Adam` carries its averages from step to step, and their correction fades."""
    check_later_steps(student, reference, rng, "Adam")


@pytest.mark.points(1.75)
@pytest.mark.needs("test_adam_later_steps")
@each_of(large_eps, *DUTIES)
def test_adam_duties(student, reference, rng, duty):
    """`Adam` can stand in for torch's."""
    duty(student, reference, rng, "Adam")
