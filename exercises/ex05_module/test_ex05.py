"""Public checks for ex05."""

import pytest
import torch
from torch import Tensor, nn

from grader import (
    Spy,
    Trace,
    as_numbers,
    as_tensor,
    assert_close,
    assert_same_run,
    expect,
    is_close,
    linear,
)

# Looking inside a module. What these find only explains a failure.


def leaves(node):
    if hasattr(node, "variable"):
        return {node.variable}
    return {leaf for parent, _ in getattr(node, "next_functions", ()) for leaf in leaves(parent)}


def strays(model):
    for name in vars(model).keys() - vars(nn.Module()).keys():
        value = vars(model)[name]
        parts = list(value.values()) if isinstance(value, dict) else value
        if isinstance(parts, list | tuple) and any(
            isinstance(p, nn.Module | Tensor) for p in parts
        ):
            return "some are kept in a plain Python container"
    if any(isinstance(value, Tensor) for value in (*vars(model).values(), *model.buffers())):
        return "an attribute holds a plain tensor"
    return ""


def unsteadiness(model, x):
    first, second = model.eval()(x), model(x)
    if not isinstance(first, Tensor):
        return ""
    if leaves(first.grad_fn) != leaves(second.grad_fn):
        return "each call makes new parameters"
    return "" if first.allclose(second, equal_nan=True) else "the output is random"


# The three models


def build(code, name, sizes):
    """Built the model with these sizes, and listed its parameters."""
    model = getattr(code, name)(*sizes)
    if not isinstance(model, nn.Module):
        return None
    parameters, flaw = list(model.parameters()), ""
    if len(parameters) < 2:
        flaw = strays(model) or unsteadiness(model, torch.ones(4, sizes[0]))
    return {
        "parameters": sorted(parameters, key=lambda p: (-p.numel(), -p.dim())),
        "flaw": flaw,
        "linear layers": sum(isinstance(part, nn.Linear) for part in model.modules()),
        "chain": [n for n, _ in model.named_children()]
        if isinstance(model, nn.Sequential)
        else None,
    }


def built(student, name, sizes, weight_shape):
    """The facts about a model that has a weight of this shape and a bias, in that order."""
    model = student.run(build, name, sizes)
    expect(model is not None, f"`{name}` should give an `nn.Module`.")
    shapes = [tuple(p.shape) for p in model["parameters"]]
    message = f"`parameters()` should list a weight and a bias, but lists {len(shapes)} tensor(s)."
    expect(not model["flaw"], message, actual=model["flaw"])
    expect(len(shapes) == 2, message)
    if shapes[0] != weight_shape:
        for index in range(len(sizes)):
            other = [size + (position == index) for position, size in enumerate(sizes)]
            expect(
                [tuple(p.shape) for p in student.run(build, name, other)["parameters"]] != shapes,
                f"The parameters have the shapes {shapes} for the sizes {sizes} and {other} alike.",
                mistake="size-argument-ignored",
            )
        student.run(build, name, sizes)  # so that the feedback shows these sizes
    as_tensor(model["parameters"][0], weight_shape, what="the weight")
    trainable = all(p.requires_grad for p in model["parameters"])
    expect(trainable, "Both parameters should require gradients, or they cannot be trained.")
    return model


def apply(code, name, sizes, weight, bias, x, upstream):
    """Put `weight` and `bias` into the model, and called it on `x` and on its first row."""
    model = getattr(code, name)(*sizes)
    model.to(x) if x.dtype == torch.float64 else model.to(x.device)
    parameters = sorted(model.parameters(), key=lambda p: -p.numel())
    for parameter, value in zip(parameters, (weight, bias), strict=True):
        parameter.data.copy_(value.reshape(parameter.shape))
    flaw = unsteadiness(model, x.repeat(32, 1))
    output = model.train()(x)
    if isinstance(output, Tensor) and output.requires_grad and output.shape == upstream.shape:
        (output * upstream).sum().backward()
    gradients = [None if p.grad is None else p.grad.flatten() for p in parameters]
    return flaw, (output, model(x[:1])), gradients, x


def assert_linear(student, reference, rng, name, sizes, outputs, dtype=torch.float32):
    x = rng.nonzero(rng.integer(5, 7), sizes[0], dtype=dtype)
    x = torch.cat([x, -x])  # with a negative bias, some outputs are sure to be negative
    weight = rng.nonzero(outputs, sizes[0], dtype=dtype)
    bias = -rng.uniform(outputs, low=0.5, dtype=dtype)
    arguments = name, sizes, weight, bias, x, rng.nonzero(len(x), outputs, dtype=dtype)
    flaw, (output, single), gradients, x_after = student.run(apply, *arguments)
    _, right, right_gradients, _ = reference.run(apply, *arguments)
    expect(not flaw, "Two calls on the same input should do the same.", actual=flaw)
    expect(
        as_tensor(output, what="the output").dim() <= as_tensor(single).dim(),
        f"The output has shape {tuple(output.shape)} for {len(x)} rows, "
        f"but {tuple(single.shape)} for one.",
        mistake="bare-squeeze",
    )
    exact = dtype == torch.float64
    assert_close(output, right[0], "the output", dtype=exact)
    assert_close(single, right[1], "the output for one row", dtype=exact, atol=1e-4)
    for part, got, wanted in zip(("weight", "bias"), gradients, right_gradients, strict=True):
        expect(got is not None, f"No gradient reaches the {part}.")
        assert_close(got, wanted, f"the gradient of the {part}", dtype=False, atol=1e-4)
    expect(is_close(x_after, x), "The model changed its input.", mistake="input-modified")


@pytest.mark.points(0.75)
def test_own_parameters(student, rng):
    """`LinearModel` registers a weight of ones and a bias of zero."""
    d = rng.integer(4, 9)
    weight, bias = built(student, "LinearModel", [d], (d, 1))["parameters"]
    assert_close(weight, torch.ones(d, 1), "the weight", dtype=False)
    bias = as_tensor(bias, (1,), (), (1, 1), what="the bias")
    assert_close(bias, torch.zeros(1), "the bias", dtype=False)


@pytest.mark.points(0.75)
@pytest.mark.needs("test_own_parameters")
def test_own_forward(student, reference, rng):
    """`LinearModel` gives one prediction a row, and gradients reach its parameters."""
    assert_linear(student, reference, rng, "LinearModel", [rng.integer(4, 9)], 1)


@pytest.mark.points(0.5)
def test_net_layer(student, rng):
    """`LinearNet` registers one `nn.Linear` of the given sizes, with one output by default."""
    d, outputs = rng.sizes(2, low=4)
    layers = built(student, "LinearNet", [d, outputs], (outputs, d))["linear layers"]
    expect(layers == 1, f"`LinearNet` should hold one `nn.Linear`, but holds {layers}.")
    built(student, "LinearNet", [d], (1, d))


@pytest.mark.points(0.5)
@pytest.mark.needs("test_net_layer")
@pytest.mark.parametrize("width", ["one output", "several outputs"])
def test_net_forward(student, reference, rng, width):
    """`LinearNet` returns the output of its layer."""
    d, outputs = rng.sizes(2, low=3)
    outputs = 1 if width == "one output" else outputs
    assert_linear(student, reference, rng, "LinearNet", [d, outputs], outputs)


@pytest.mark.points(0.5)
def test_sequential_layer(student, reference, rng):
    """`make_sequential` gives an `nn.Sequential` with one layer, named `linear`."""
    d = rng.integer(4, 9)
    model = built(student, "make_sequential", [d], (1, d))
    expect(model["chain"] is not None, "The model should be an `nn.Sequential`.")
    expect(
        model["chain"] == ["linear"],
        "The model should have one layer, named `linear`.",
        expected=["linear"],
        actual=model["chain"],
    )
    assert_linear(student, reference, rng, "make_sequential", [d], 1)


@pytest.mark.points(0.5)
@pytest.mark.needs("test_sequential_layer")
def test_sequential_start(student, rng):
    """`make_sequential` draws its weights from N(0, 0.01²), and zeroes its bias."""
    # With this many weights, each bound is more than six standard errors wide.
    d = rng.integer(20_000, 30_000)
    weight, bias = (
        p.detach() for p in built(student, "make_sequential", [d], (1, d))["parameters"]
    )
    mean, spread = weight.mean().item(), weight.std().item()
    expect(abs(mean) < 5e-4, f"The weights should have a mean near 0, but have {mean:.3g}.")
    expect(
        abs(spread - 0.01) < 4e-4,
        f"The weights should have a standard deviation near 0.01, but have {spread:.3g}.",
    )
    near = (weight.abs() < 0.01).float().mean().item()
    expect(
        abs(near - 0.6827) < 0.025,
        f"A normal distribution has 68% of the weights within 0.01 of zero; yours has {near:.0%}.",
    )
    assert_close(bias, torch.zeros(1), "the bias", dtype=False)


# fit


def problem(rng, features, dtype=torch.float32):
    """A weight, a bias, x, y and a rate. Errors have both signs, but mostly one."""
    rows = rng.integer(6, 12)
    shapes = [(1, features), (1,), (rows, features), (rows, 1)]
    weight, bias, x, errors = (rng.nonzero(*shape, dtype=dtype) for shape in shapes)
    y = x @ weight.T + bias + 4 * errors.clamp(min=-0.2)
    return weight, bias, x, y, rng.number(0.04, 0.08)


def fit_linear(code, weight, bias, x, y, lr, epochs):
    """Called `fit` on an `nn.Linear` with this weight and bias."""
    model = linear(weight, bias)
    return code.fit(model, x, y, lr, epochs), list(model.parameters()), (x, y)


def assert_same_fit(student, reference, experiment, *arguments, rtol=1e-4):
    """Compares the losses and the parameters, and returns what else the experiment found."""
    losses, parameters, found = student.run(experiment, *arguments)
    right_losses, right_parameters, _ = reference.run(experiment, *arguments)
    assert_same_run(losses, right_losses)
    assert_close(parameters, right_parameters, "the trained parameters", rtol=rtol)
    return found


@pytest.mark.points(0.75)
@pytest.mark.parametrize("data", ["first data set", "second data set"])
def test_first_loss(student, reference, rng, data):
    """`fit` notes one mean squared error an epoch."""

    def outside_data(code):
        names = getattr(getattr(code.fit, "__code__", None), "co_names", ())
        found = {name: vars(code).get(name) for name in names}
        return [name for name, value in found.items() if isinstance(value, Tensor | nn.Module)]

    start = problem(rng, 1)
    outside = student.run(outside_data)
    try:
        losses = as_numbers(student.run(fit_linear, *start, 2)[0], "the losses")
        if len(losses) > 4:
            expect(
                len(student.run(fit_linear, *start, 3)[0]) != len(losses),
                f"Training ran for {len(losses)} epochs whether `epochs` was 2 or 3.",
                mistake="settings-replaced",
            )
        expect(len(losses) == 2, f"Two epochs should give two losses, but gave {len(losses)}.")
        assert_close(losses[0], reference.run(fit_linear, *start, 2)[0][0], "the first loss")
    except AssertionError as failure:
        message = f"`fit` reads `{', '.join(outside)}` from outside. {failure}"
        expect(not outside, message, mistake="argument-shadowed")
        raise


@pytest.mark.points(0.75)
@pytest.mark.needs("test_first_loss")
def test_first_step(student, reference, rng):
    """The first step moves the model's own parameters by `lr` times their gradient."""

    def one_step(code, weight, bias, x, y, lr):
        """Called `fit` for one epoch, on an `nn.Linear` with this weight and bias."""
        model = linear(weight, bias)
        with Trace() as trace:
            code.fit(model, x, y, lr, 1)
        return {"weight": model.weight.data - weight, "bias": model.bias.data - bias}, trace.story

    *start, lr = problem(rng, rng.integer(2, 4))
    right = reference.run(one_step, *start, lr)[0]
    slower = student.run(one_step, *start, lr / 2)[0]
    losses = student.run(fit_linear, *start, lr, 2)[0]
    step, story = student.run(one_step, *start, lr)
    if not any(part.any() for part in step.values()):
        expect(
            is_close(losses[1], float(losses[0])),
            "The loss changes, but the model that was passed in does not. Is a copy trained?",
        )
        expect(False, "The parameters did not move.", actual=story)
    same = is_close(slower, step, rtol=1e-7)
    expect(not same, "The step is the same at half the rate.", mistake="lr-ignored")
    assert_close(step, right, "the step", atol=1e-5)


@pytest.mark.points(1)
@pytest.mark.needs("test_first_step")
def test_later_steps(student, reference, rng):
    """Each later step uses the gradient of that epoch alone."""
    assert_same_fit(student, reference, fit_linear, *problem(rng, rng.integer(2, 4)), 6)


@pytest.mark.points(0.5)
@pytest.mark.needs("test_later_steps")
def test_training_mode(student, reference, rng):
    """`fit` trains in training mode, whichever mode the model arrives in."""

    def fit_resting_model(code, weight, bias, x, y, lr):
        """Called `fit` for three epochs, on a model in evaluation mode."""
        spy = Spy(linear(weight, bias))
        losses = code.fit(nn.Sequential(spy).eval(), x, y, lr, 3)
        return losses, list(spy.parameters()), [p["training"] for p in spy.passes if p["grad"]]

    modes = assert_same_fit(student, reference, fit_resting_model, *problem(rng, 2))
    message = f"{modes.count(False)} of {len(modes)} training passes ran in evaluation mode."
    expect(all(modes), message, mistake="stuck-in-eval")


@pytest.mark.points(0.25)
@pytest.mark.needs("test_later_steps")
def test_frozen_parameter(student, reference, rng):
    """`fit` trains a model that has a frozen parameter, and leaves that one as it is."""

    def fit_frozen_bias(code, weight, bias, x, y, lr):
        """Called `fit` on an `nn.Linear` whose bias does not require gradients."""
        model = linear(weight, bias)
        model.bias.requires_grad_(False)
        return code.fit(model, x, y, lr, 3), list(model.parameters()), None

    assert_same_fit(student, reference, fit_frozen_bias, *problem(rng, 3))


@pytest.mark.points(0.25)
@pytest.mark.needs("test_later_steps")
def test_fit_float64(student, reference, rng):
    """`fit` works in the dtype of its data, and leaves the data unchanged."""
    weight, bias, x, y, lr = problem(rng, 3, torch.float64)
    data = assert_same_fit(student, reference, fit_linear, weight, bias, x, y, lr, 3)
    unchanged = is_close(data, (x, y), dtype=False)
    expect(unchanged, "`fit` changed its data.", mistake="input-modified")


# predict


def predict_with(code, weight, bias, x, dropout):
    """Called `predict` on a linear layer followed by dropout, in training mode."""
    spy = Spy(linear(weight, bias))
    output = code.predict(nn.Sequential(spy, nn.Dropout(dropout)), x)
    return {
        "output": output.detach() if isinstance(output, Tensor) else output,
        "graph": getattr(output, "requires_grad", False),
        "training": any(each["training"] for each in spy.passes),
        "arguments": (*spy.parameters(), x),
        "trainable": torch.is_grad_enabled() and all(p.requires_grad for p in spy.parameters()),
    }


def predicted(student, reference, *arguments):
    found = student.run(predict_with, *arguments)
    if arguments[-1]:  # the dropout
        message = "The model ran in training mode."
        expect(not found["training"], message, mistake="eval-mode-missing")
    assert_close(found["output"], reference.run(predict_with, *arguments)["output"], atol=1e-4)
    return found


@pytest.mark.points(0.5)
@pytest.mark.parametrize("batch", ["several rows", "one row in float64"])
def test_predict(student, reference, rng, batch):
    """`predict` returns the model's output, and changes nothing."""
    several = batch == "several rows"
    weight, bias, x, *_ = problem(rng, 3, torch.float32 if several else torch.float64)
    x = x if several else x[:1]
    found = predicted(student, reference, weight, bias, x, 0.0)
    *parameters, x_after = found["arguments"]
    expect(is_close(x_after, x, dtype=False), "`predict` changed `x`.", mistake="input-modified")
    unchanged = is_close(parameters, (weight, bias), rtol=1e-7, dtype=False)
    expect(unchanged, "`predict` changed the parameters.", mistake="eval-updates-weights")
    expect(found["trainable"], "Gradients stay switched off after `predict`, so nothing can train.")


@pytest.mark.points(0.5)
@pytest.mark.needs("test_predict")
def test_predict_mode(student, reference, rng):
    """`predict` runs the model in evaluation mode."""
    predicted(student, reference, *problem(rng, 2)[:3], 0.5)


@pytest.mark.points(0.5)
@pytest.mark.needs("test_predict")
def test_predict_graph(student, reference, rng):
    """`predict` returns a tensor without a graph."""
    found = predicted(student, reference, *problem(rng, 2)[:3], 0.0)
    expect(not found["graph"], "The output requires gradients.", mistake="eval-builds-graph")
