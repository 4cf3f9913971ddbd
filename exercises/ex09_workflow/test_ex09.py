"""Public checks for ex09."""

import contextlib
import pathlib
import tempfile
from unittest import mock

import pytest
import torch
from torch import Tensor, nn

from grader import (
    Spy,
    Trace,
    as_numbers,
    as_parts,
    as_tensor,
    assert_close,
    assert_same_run,
    describe_figure,
    expect,
    is_close,
)

# The model


def fill(model, values):
    for parameter, value in zip(model.parameters(), values, strict=True):
        parameter.data.fill_(value)
    return model


@pytest.mark.points(0.5)
def test_model_parameters(student):
    """`LinearRegressionModel` registers two parameters, with one number in each."""

    def build(code):
        """Built a `LinearRegressionModel`, and listed its parameters."""
        model = code.LinearRegressionModel()
        if not isinstance(model, nn.Module):
            return None
        parameters, flaw = list(model.parameters()), ""
        if len(parameters) < 2:
            held = [*vars(model).values(), *model.buffers()]
            listed = [part for each in held if isinstance(each, list | tuple) for part in each]
            if any(isinstance(each, Tensor) for each in held):
                flaw = "an attribute holds a plain tensor"
            elif any(isinstance(part, Tensor | nn.Module) for part in listed):
                flaw = "some are kept in a plain Python container"
            elif not torch.equal(model(torch.ones(1)), model(torch.ones(1))):
                flaw = "each call draws new ones"
        return parameters, flaw

    found = student.run(build)
    expect(found is not None, "`LinearRegressionModel` should be an `nn.Module`.")
    parameters, flaw = found
    sizes = [parameter.numel() for parameter in parameters]
    message = f"`parameters()` should list two tensors of one number each, but has sizes {sizes}."
    expect(not flaw, message, actual=flaw)
    expect(sizes == [1, 1], message)
    expect(all(p.requires_grad for p in parameters), "Both parameters should require gradients.")


def assert_line(student, rng, x):
    def apply(code, values, x):
        """Put `values` into the model's parameters, and called it on `x` and on its first entry."""
        model = code.LinearRegressionModel()
        fill(model.to(x) if x.dtype == torch.float64 else model.to(x.device), values)
        output = model(x)
        if getattr(output, "requires_grad", False):
            output.sum().backward()
        return output, model(x[:1]), [p.grad for p in model.parameters()], x

    values = rng.nonzero(2).tolist()
    output, single, gradients, x_after = student.run(apply, values, x)
    output = as_tensor(output, x.shape, what="the output")
    expect(as_tensor(single).dim(), "One input gives shape (), not (1,).", mistake="bare-squeeze")
    # Either parameter may be the weight.
    lines = [x * values[0] + values[1], x * values[1] + values[0]]
    second = is_close(output, lines[1], dtype=False)
    assert_close(output, lines[second].requires_grad_(), "the output", dtype=False)
    assert_close(single, lines[second][:1], "the output for one input", dtype=False, atol=1e-5)
    expect(None not in gradients, "One of the parameters gets no gradient.")
    expect(is_close(x_after, x, dtype=False), "The model changed `x`.", mistake="input-modified")
    return output, x_after


@pytest.mark.points(0.5)
@pytest.mark.needs("test_model_parameters")
def test_model_output(student, rng):
    """The model gives weight · x + bias, and gradients reach both parameters."""
    assert_line(student, rng, rng.nonzero(rng.integer(4, 9)))


@pytest.mark.points(0.5)
@pytest.mark.needs("test_model_output")
def test_model_start(student, rng):
    """The weight is drawn by `torch.randn(1)`, and then the bias."""

    def start(code, seed):
        """Set the seed, built a model, and read its weight and bias off its output."""
        torch.manual_seed(seed)
        drawn = {"weight": torch.randn(1).item(), "bias": torch.randn(1).item()}
        torch.manual_seed(seed)
        model = code.LinearRegressionModel()
        bias, both = model(torch.tensor([0.0, 1.0])).tolist()
        return {"weight": both - bias, "bias": bias}, drawn, torch.initial_seed() != seed

    found, drawn, reseeded = student.run(start, rng.integer(10_000, 99_999))
    twins = reseeded and is_close(found["weight"], found["bias"], atol=1e-5)
    expect(not twins, "The weight and the bias start out equal.", mistake="reseeded-between-draws")
    expect(not reseeded, "The model sets the seed itself, so every model starts out the same.")
    assert_close(found, drawn, "the start", atol=1e-5)


# train


class Probe(nn.Module):
    """A line with given values, so that `train` is judged apart from the student's model."""

    def __init__(self, start):
        super().__init__()
        self.values = nn.ParameterList(value.reshape(1).clone() for value in start)

    def forward(self, x):
        return torch.addcmul(self.values[1], self.values[0], x)


def problem(rng, dtype=torch.float32):
    """A start, the four tensors and a rate. No error comes near the kink of |error| in 6 epochs."""
    start, data = rng.nonzero(2, dtype=dtype), []
    for part, rows in enumerate(rng.sizes(2, low=8, high=15), 1):
        x = rng.uniform(rows, low=part - 0.5, high=part + 0.5, dtype=dtype).sort().values
        errors = part * rng.uniform(rows, low=3, high=5, dtype=dtype)
        errors[: rows // 4] *= -1
        data += [x, start[0] * x + start[1] + errors]
    return start, data, rng.number(0.1, 0.15)


def run_train(code, start, data, lr, epochs, training=True):
    """Called `train` on a line whose weight and bias are `start`."""
    spy = Spy(Probe(start))
    losses = code.train(nn.Sequential(spy).train(training), *data, lr, epochs)
    passes = [(each["input"].numel(), each["training"], each["grad"]) for each in spy.passes]
    return {
        "losses": losses,
        "parameters": torch.cat([p.detach() for p in spy.parameters()]),
        "gradients": [0.0 if p.grad is None else p.grad.item() for p in spy.parameters()],
        "train modes": [mode for rows, mode, grad in passes if rows == len(data[0]) and grad],
        "test modes": [mode for rows, mode, _ in passes if rows == len(data[2])],
        "test graphs": [grad for rows, _, grad in passes if rows == len(data[2])],
        "data": data,
    }


def history(run, which):
    both = as_parts(run["losses"], 2, "the result of `train`")
    return as_numbers(both[which == "test"], f"the {which} losses")


def assert_same_training(student, reference, *arguments, histories=("training",), rtol=1e-4):
    run, right = student.run(run_train, *arguments), reference.run(run_train, *arguments)
    for which in histories:
        assert_same_run(history(run, which), history(right, which), f"{which} loss", rtol=rtol)
    assert_close(run["parameters"], right["parameters"], "the weight and the bias", rtol=rtol)
    return run


@contextlib.contextmanager
def suspecting_globals(student):
    """Puts a failure down to the data or the models that `train` reads from outside, if any."""

    def read_from_outside(code):
        used = getattr(getattr(code.train, "__code__", None), "co_names", ())
        return [name for name in used if isinstance(vars(code).get(name), Tensor | nn.Module)]

    names = ", ".join(student.run(read_from_outside))
    try:
        yield
    except AssertionError as failure:
        expect(
            not names,
            f"`train` reads `{names}` from outside. {failure}",
            mistake="argument-shadowed",
        )
        raise


@pytest.mark.points(0.5)
@pytest.mark.parametrize("rows", ["first data set", "second data set"])
def test_first_loss(student, reference, rng, rows):
    """`train` notes the L1 loss on the training rows, once an epoch."""
    start, data, lr = problem(rng)
    right = history(reference.run(run_train, start, data, lr, 2), "training")
    with suspecting_globals(student):
        longer = history(student.run(run_train, start, data, lr, 3), "training")
        losses = history(student.run(run_train, start, data, lr, 2), "training")
        message = f"Two epochs gave {len(losses)} training losses, and three gave {len(longer)}."
        expect(not 4 < len(losses) == len(longer), message, mistake="settings-replaced")
        expect((len(losses), len(longer)) == (2, 3), message)
        squared = (start[0] * data[0] + start[1] - data[1]).square().mean().item()
        message = "The first loss is the mean squared error, but this task asks for the L1 loss."
        expect(not is_close(losses[0], squared), message)
        assert_close(losses[0], right[0], "the first training loss")


@pytest.mark.points(0.5)
@pytest.mark.needs("test_first_loss")
def test_first_step(student, reference, rng):
    """The first step moves the model's own parameters by `lr` times their gradient."""

    def traced(code, start, data, lr):
        """Called `train` for one epoch, on a line whose weight and bias are `start`."""
        model = Probe(start)
        with Trace() as trace:
            code.train(model, *data, lr, 1)
        return torch.cat([p.detach() for p in model.parameters()]) - start, trace.story

    start, data, lr = problem(rng)
    losses = history(student.run(run_train, start, data, lr, 2), "training")
    at_half_rate = student.run(traced, start, data, lr / 2)[0]
    step, story = student.run(traced, start, data, lr)
    message = "The loss changes, but the model that was passed in does not. Is a copy trained?"
    expect(step.any() or losses[0] == losses[1], message)
    expect(step.any(), "The parameters did not move.", actual=story)
    message = "The step is the same at half the rate."
    expect(not torch.equal(step, at_half_rate), message, mistake="lr-ignored")
    right = reference.run(traced, start, data, lr)[0]
    assert_close(step, right, "the step of the weight and the bias", atol=1e-5)


@pytest.mark.points(1)
@pytest.mark.needs("test_first_step")
def test_later_steps(student, reference, rng):
    """Each later step uses the gradient of that epoch alone."""
    assert_same_training(student, reference, *problem(rng), 6)


@pytest.mark.points(0.75)
@pytest.mark.needs("test_later_steps")
def test_test_losses(student, reference, rng):
    """Each epoch ends with the L1 loss on the test rows, taken after the step."""
    with suspecting_globals(student):
        assert_same_training(student, reference, *problem(rng), 4, histories=["test"])


@pytest.mark.points(0.5)
@pytest.mark.needs("test_first_loss")
def test_testing_only_measures(student, rng):
    """The test rows are scored without a graph, and the model learns nothing from them."""
    start, (*data, y_test), lr = problem(rng)
    low, high = (student.run(run_train, start, [*data, y_test + n], lr, 1) for n in (-99, 99))
    for part, mistake in (
        ("parameters", "eval-updates-weights"),
        ("gradients", "eval-leaks-gradient"),
    ):
        message = f"After one epoch, the {part} depend on the test targets."
        expect(is_close(low[part], high[part]), message, mistake=mistake)
    message = "Autograd was recording while the model ran on the test rows."
    expect(not any(high["test graphs"]), message, mistake="eval-builds-graph")


@pytest.mark.points(0.25)
@pytest.mark.needs("test_first_step")
def test_evaluation_mode(student, rng):
    """The test rows are scored in evaluation mode."""
    modes = student.run(run_train, *problem(rng), 3)["test modes"]
    message = f"{modes.count(True)} of {len(modes)} passes over the test rows ran in training mode."
    expect(not any(modes), message, mistake="eval-mode-missing")


@pytest.mark.points(0.25)
@pytest.mark.needs("test_evaluation_mode")
def test_training_mode(student, rng):
    """Every step is taken in training mode, even if the model arrives in evaluation mode."""
    modes = student.run(run_train, *problem(rng), 3, False)["train modes"]
    message = f"{modes.count(False)} of {len(modes)} training passes ran in evaluation mode."
    expect(all(modes), message, mistake="stuck-in-eval")


@pytest.mark.points(0.25)
@pytest.mark.needs("test_later_steps")
def test_worked_example(student, reference):
    """The worked example is reproduced in float64, and its data is left unchanged."""
    x = torch.arange(50, dtype=torch.float64) / 50
    data = [x[:40], 0.7 * x[:40] + 0.3, x[40:], 0.7 * x[40:] + 0.3]
    run = assert_same_training(student, reference, x.new_tensor([-2.1188, 0.0635]), data, 0.1, 100)
    unchanged = is_close(run["data"], data, dtype=False)
    expect(unchanged, "`train` changed its data.", mistake="input-modified")


# Saving and loading


@contextlib.contextmanager
def empty_folder():
    with tempfile.TemporaryDirectory(dir=".") as folder, contextlib.chdir(folder):
        yield


def written_by(save, model, path):
    """What `save` writes, in words, and the state dict if it is one."""
    save(model, path)
    if not pathlib.Path(path).is_file():
        return "no file", None
    saved = torch.load(path, map_location="cpu", weights_only=False)
    if not isinstance(saved, dict):
        kind = "a method" if callable(saved) else f"a {type(saved).__name__}"
        return "a whole model" if isinstance(saved, nn.Module) else kind, None
    if any(isinstance(value, dict) for value in saved.values()):
        return "a dict with another dict inside it", None
    return "a state dict", saved


def assert_saves(student, rng, path, as_path):
    def save_twice(code, values, x, path, as_path):
        """Saved a small model to `path`, put `values` into it, and saved it there again."""
        model = nn.Sequential(nn.Linear(1, 1)).to(x.device)
        path = pathlib.Path(path) if as_path else path
        with empty_folder():
            code.save_model(model, path)
            kind, saved = written_by(code.save_model, fill(model, values), path)
        return kind, saved, [p.item() for p in model.parameters() if p.device == x.device]

    values = rng.nonzero(2).tolist()
    kind, saved, after = student.run(save_twice, values, torch.ones(1), path, as_path)
    expect(saved is not None, f"There should be a state dict at {path}.", actual=kind)
    wanted = {"0.weight": torch.tensor([values[:1]]), "0.bias": torch.tensor(values[1:])}
    assert_close(saved, wanted, "the saved state dict", rtol=1e-6)
    expect(is_close(after, values), "`save_model` changed or moved the model.")


@pytest.mark.points(0.5)
def test_save(student, rng):
    """`save_model` writes the state dict."""
    assert_saves(student, rng, "./model.pth", False)


@pytest.mark.points(0.5)
@pytest.mark.needs("test_save")
@pytest.mark.parametrize("given", ["a string", "a Path"])
def test_save_folders(student, rng, given):
    """`save_model` creates missing folders."""
    assert_saves(student, rng, f"models/run{rng.integer(1, 99)}/line.pth", given == "a Path")


def load(code, values, as_path, prefix=""):
    """Saved the state dict of your model, with `values` in it, and called `load_model`."""
    state = fill(code.LinearRegressionModel(), values).state_dict()
    outcomes, load_state_dict = [], nn.Module.load_state_dict

    def noting(*args, **options):
        outcomes.append(load_state_dict(*args, **options))
        return outcomes[-1]

    with empty_folder(), mock.patch.object(nn.Module, "load_state_dict", noting):
        torch.save({prefix + key: value for key, value in state.items()}, "model.pth")
        try:
            model = code.load_model(pathlib.Path("model.pth") if as_path else "model.pth")
        except Exception:
            if prefix:
                return "an error", values, False
            if not saves_whole_model(code):
                raise
            model = {}
        if isinstance(model, dict):
            return "a whole model" if saves_whole_model(code) else "a dict", None, None
    if not isinstance(model, code.LinearRegressionModel):
        return f"an object of type {type(model).__name__}", None, None
    kind = "a model with names left out" if any(o.missing_keys for o in outcomes) else "a model"
    return kind, [p.item() for p in model.parameters()], model.training


def saves_whole_model(code):
    """Then a loader that expects one is part of that mistake, and not a second one."""
    with contextlib.suppress(Exception):
        return written_by(vars(code)["save_model"], nn.Identity(), "./m.pth")[0] == "a whole model"
    return False


def loaded_in_training_mode(student, rng, as_path):
    values = rng.nonzero(2).tolist()
    kind, found, training = student.run(load, values, as_path)
    message = "`load_model` expects a whole model in the file, but the task asks for a state dict."
    expect(kind != "a whole model", message, mistake="whole-module-saved")
    message = "The names did not fit the model, yet no error was raised."
    expect(kind != "a model with names left out", message, mistake="mismatch-silenced")
    expect(kind == "a model", "`load_model` should return a `LinearRegressionModel`.", actual=kind)
    expect(is_close(found, values), f"The model should hold {values}, but holds {found}.")
    return training


@pytest.mark.points(0.5)
def test_load(student, rng):
    """`load_model` returns a model with the saved weights."""
    loaded_in_training_mode(student, rng, False)


@pytest.mark.points(0.25)
@pytest.mark.needs("test_load")
def test_load_mode(student, rng):
    """`load_model` takes a Path too, and returns the model in evaluation mode."""
    training = loaded_in_training_mode(student, rng, True)
    expect(not training, "The model is in training mode.", mistake="no-eval-after-load")


@pytest.mark.points(0.25)
@pytest.mark.needs("test_load")
def test_load_mismatch(student, rng):
    """`load_model` never returns a model with other weights than those in the file."""
    values = rng.nonzero(2).tolist()
    kind, found, _ = student.run(load, values, False, "other_")
    expect(
        not kind.startswith("a model") or is_close(found, values),
        "The names in the file did not fit, yet a model came back, with other weights.",
        mistake="mismatch-silenced",
    )


# The plot


def plot_data(rng):
    """x_train, y_train, x_test, y_test and predictions."""
    train_rows, test_rows = rng.sizes(2, low=4)
    return [rng.tensor(rows) for rows in (train_rows, train_rows, test_rows, test_rows, test_rows)]


def assert_plotted(figure, x_train, y_train, x_test, y_test, predictions=None):
    expect(figure is not None, "`plot_predictions` should return a matplotlib `Figure`.")
    wanted = {"training rows": (x_train, y_train), "test rows": (x_test, y_test)}
    wanted |= {} if predictions is None else {"predictions": (x_test, predictions)}
    drawn = figure["scatters"] + figure["lines"]
    labels = {each["label"] for each in drawn if each["label"][:1] not in ("", "_")}
    for name, (x, y) in wanted.items():
        points = sorted(zip(x.tolist(), y.tolist(), strict=True))
        sets = [
            each
            for each in drawn
            if is_close(sorted(zip(each["x"], each["y"], strict=True)), points)
        ]
        expect(sets, f"No set of points in the figure shows the {name}.", expected=points)
        # A legend can be handed the labels directly.
        labelled = any(each["label"] in labels for each in sets) or not labels
        expect(labelled, f"The {name} have no label.")
    labels = sorted(labels or set(figure["legend"]))
    message = f"The figure should have {len(wanted)} sets of points, each with a label of its own."
    expect(len(labels) == len(wanted), message, actual=labels)


@pytest.mark.points(1)
@pytest.mark.parametrize("given", ["without predictions", "with predictions"])
def test_plot(student, rng, given):
    """`plot_predictions` returns a figure with a labelled set of points for each kind of row."""

    def plot(code, arguments):
        """Called `plot_predictions` with these arguments."""
        return describe_figure(code.plot_predictions(*arguments))

    arguments = plot_data(rng)[: 5 if given == "with predictions" else 4]
    assert_plotted(student.run(plot, arguments), *arguments)
