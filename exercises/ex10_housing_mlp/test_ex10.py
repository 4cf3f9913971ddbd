"""Public checks for ex10."""

import contextlib
import itertools
import pathlib
import traceback

import numpy as np
import pytest
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from grader import (
    Trace,
    as_parts,
    as_tensor,
    assert_close,
    assert_tiers,
    assert_unchanged,
    expect,
    is_close,
)
from grader.checking.failure import CheckFailed, Symptom

# standardize


def tables(rng, rows, dtype=torch.float32):
    """Training and test rows that differ in distribution, with columns of very different scales."""
    columns = rng.integer(4, 6)
    spread = torch.logspace(-0.7, 2.3, columns, dtype=dtype)[rng.permutation(columns)]
    centre = 2 * rng.nonzero(columns, dtype=dtype)
    train_x = centre + rng.tensor(rows, columns, dtype=dtype)
    test_x = centre + 1 + 2 * rng.tensor(rng.integer(12, 20), columns, dtype=dtype)
    return spread * train_x, spread * test_x


def scaled(code, train_x, test_x):
    train, test = as_parts(code.standardize(train_x, test_x), 2, "the result of `standardize`")
    return {
        "training rows": as_tensor(train, train_x.shape, what="the scaled training table"),
        "test rows": as_tensor(test, test_x.shape, what="the scaled test table"),
    }


def assert_standardized(found, right):
    # Leaves room for a small epsilon and, with hundreds of rows, for either N or N - 1.
    for part in right:
        assert_close(found[part], right[part], f"the table of {part}", rtol=3e-3)


@pytest.mark.points(1.5)
def test_standardize(student, reference, rng):
    """`standardize` scales both tables by the statistics of the training columns."""
    train_x, test_x = tables(rng, rng.integer(400, 450))
    moved = scaled(student, train_x, torch.cat([test_x[:1], 30 * test_x[1:]]))
    found = scaled(student, train_x, test_x)
    expect(
        is_close(moved["training rows"], found["training rows"]),
        "The scaled training rows change when the test rows do.",
        mistake="scaled-before-split",
    )
    right = scaled(reference, train_x, test_x)
    assert_standardized(found, {"training rows": right["training rows"]})
    expect(
        is_close(moved["test rows"][0], found["test rows"][0]),
        "A scaled test row changes when the other test rows do.",
        mistake="scaler-refit-on-test",
    )
    assert_standardized(found, right)


@pytest.mark.points(0.75)
@pytest.mark.needs("test_standardize")
def test_constant_column(student, reference, rng):
    """A constant column yields no NaN, and does not disturb the others."""
    train_x, test_x = tables(rng, rng.integer(400, 450))
    train_x[:, 0] = test_x[::2, 0] = rng.integer(1, 9)
    found, right = scaled(student, train_x, test_x), scaled(reference, train_x, test_x)
    for part, table in found.items():
        message = f"The first column of the scaled {part} holds NaN."
        expect(not table[:, 0].isnan().any(), message, mistake="constant-column")
    assert_standardized(*({part: each[part][:, 1:] for part in each} for each in (found, right)))


@pytest.mark.points(0.5)
@pytest.mark.needs("test_standardize")
def test_standardize_float64(student, reference, rng):
    """`standardize` keeps the dtype of its arguments, and leaves them unchanged."""
    data = tables(rng, rng.integer(400, 450), torch.float64)
    assert_standardized(scaled(student, *data), scaled(reference, *data))
    assert_unchanged(student, "standardize", *data, mistake="input-modified")


# Net


def leaves(node):
    """The trainable tensors that a node of a graph depends on."""
    if hasattr(node, "variable"):
        return {node.variable}
    return {leaf for parent, _ in getattr(node, "next_functions", ()) for leaf in leaves(parent)}


def build(code, n_features, n_outputs):
    """Built a `Net` of these sizes, and listed the shapes of its parameters."""
    net = code.Net(n_features, n_outputs)
    if not isinstance(net, nn.Module):
        return None, ""
    shapes, flaw = [tuple(p.shape) for p in net.parameters()], ""
    if len(shapes) < 4:
        public = [value for name, value in vars(net).items() if name != "_modules"]
        boxes = [each for each in public if isinstance(each, list | tuple | dict)]
        inside = itertools.chain(*(box.values() if isinstance(box, dict) else box for box in boxes))
        x = torch.ones(2, n_features)
        if any(isinstance(each, nn.Module) for each in inside):
            flaw = "layers are kept in a plain Python container"
        elif any(isinstance(each, Tensor) for each in public):
            flaw = "an attribute holds a plain tensor"
        elif leaves(net(x).grad_fn) != leaves(net(x).grad_fn):
            flaw = "each call makes new layers"
    return shapes, flaw


@pytest.mark.points(0.75)
def test_layers(student, rng):
    """`Net` registers a hidden layer of 100 units and an output layer, of the given sizes."""
    n_features, n_outputs = rng.sizes(2, low=3)
    others = [(n_features + 1, n_outputs), (n_features, n_outputs + 1)]
    other_shapes = [student.run(build, *sizes)[0] for sizes in others]
    shapes, flaw = student.run(build, n_features, n_outputs)
    expect(shapes is not None, "`Net` should be an `nn.Module`.")
    message = f"`parameters()` should list two weights and two biases, but has shapes {shapes}."
    expect(not flaw, message, actual=flaw)
    expect(len(shapes) == 4, message)
    message = f"The parameters keep the shapes {shapes} when one of the two sizes is changed."
    expect(shapes not in other_shapes, message, mistake="size-argument-ignored")
    wanted = [(100, n_features), (100,), (n_outputs, 100), (n_outputs,)]
    fitting = sorted(map(np.prod, shapes)) == sorted(map(np.prod, wanted))
    expect(fitting, f"The parameters should have the shapes {wanted}, but have {shapes}.")


def apply(code, values, x):
    """Put `values` into the parameters of a `Net`, and called it on `x` and on its first row."""
    net = code.Net(x.shape[1], len(values[-1])).eval()
    net.to(x) if x.dtype == torch.float64 else net.to(x.device)
    by_size = {p.numel(): p for p in net.parameters()}
    parameters = [by_size[value.numel()] for value in values]
    for parameter, value in zip(parameters, values, strict=True):
        parameter.data.copy_(value if parameter.shape[-1] == value.shape[-1] else value.T)
    output, again = net(x), net(x)
    flaw = ""
    if isinstance(output, Tensor) and output.requires_grad:
        if leaves(output.grad_fn) != leaves(again.grad_fn):
            flaw = "each call makes new layers"
        elif not output.allclose(again, equal_nan=True):
            flaw = "the output is random, even in evaluation mode"
        output.square().sum().backward()
    return flaw, output, net(x[:1]), [p.grad is not None for p in parameters]


def assert_same_net(student, reference, rng, n_features, n_outputs, dtype=torch.float32):
    shapes = [(100, n_features), (100,), (n_outputs, 100), (n_outputs,)]
    values = [rng.nonzero(*shape, dtype=dtype) / 4 for shape in shapes]
    for value in values[2:]:  # two opposite outputs, so that one is sure to be negative
        value[1] = -value[0]
    x = rng.nonzero(rng.integer(10, 14), n_features, dtype=dtype)
    flaw, output, single, reached = student.run(apply, values, x)
    right = reference.run(apply, values, x)
    expect(not flaw, "Two calls on the same input should do the same.", actual=flaw)
    assert_close(output, right[1], "the output", dtype=dtype == torch.float64)
    message = f"One row should give shape {(1, n_outputs)}, but loses its batch axis."
    expect(as_tensor(single).dim() > 1, message, mistake="bare-squeeze")
    assert_close(single, right[2], "the output for one row", dtype=False, atol=1e-4)
    expect(all(reached), "Some of the parameters get no gradient.")


@pytest.mark.points(1.25)
@pytest.mark.needs("test_layers")
def test_net_output(student, reference, rng):
    """`Net` applies the hidden layer, a ReLU and the output layer, in that order."""
    assert_same_net(student, reference, rng, *rng.sizes(2, low=3))


# fit. An honest run can be long, so a right answer is trained only twice.


class Layers(TorchFunctionMode):
    """Notes what a prediction passes through. Like `Steps`, it explains and earns nothing."""

    def __init__(self):
        super().__init__()
        self.found = {"path": [], "first input": None, "acts as in training": False}

    def __torch_function__(self, func, types, args, kwargs=None):
        name, kwargs = getattr(func, "__name__", "").strip("_"), kwargs or {}
        if name in ("linear", "matmul", "mm") and any(a.requires_grad for a in args[1:2]):
            if "layer" not in self.found["path"]:
                self.found["first input"] = args[0].detach()
            self.found["path"].append("layer")
        elif name == "relu":
            self.found["path"].append("relu")
        elif name in ("dropout", "batch_norm") and kwargs.get("training"):
            self.found["acts as in training"] = True
        return func(*args, **kwargs)


class Steps(Trace):
    """Notes how the parameters fare between backward passes. It cuts a moving run short."""

    def __init__(self):
        super().__init__()
        self.before = {}
        self.found = {"broadcast": False, "losses": [], "stale": [], "moves": [], "lbfgs": False}

    def __torch_function__(self, func, types, args, kwargs=None):
        name = getattr(func, "__name__", "").strip("_")
        pair = [a for a in args[:2] if isinstance(a, Tensor)]
        if (name == "sub" or name.endswith("_loss")) and any(a.requires_grad for a in pair):
            rows = pair[0].numel()
            self.found["broadcast"] |= rows > 1 and {a.shape for a in pair} == {(rows,), (rows, 1)}
        if func is not Tensor.backward:
            return super().__torch_function__(func, types, args, kwargs)
        self.note_move()
        if len(self.found["moves"]) >= 100 and any(self.found["moves"]):
            raise KeyboardInterrupt
        parameters = leaves(args[0].grad_fn)
        callers = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(None))
        self.found["lbfgs"] |= any(file.endswith("lbfgs.py") for file in callers)
        self.found["losses"].append(args[0].item())
        self.found["stale"].append([p.grad is not None and bool(p.grad.any()) for p in parameters])
        super().__torch_function__(func, types, args, kwargs)
        self.before = {p: (p.detach().clone(), p.grad.clone()) for p in parameters}

    def note_move(self):
        """Negative for a move against the gradient, and zero for none."""
        if self.before:
            moves = (((p.detach() - old) * grad).sum() for p, (old, grad) in self.before.items())
            self.found["moves"].append(sum(moves).item())


def watch_training(code, train_x, train_y, test_x):
    """Called `fit` on the training rows, and what it returned on the held-out rows."""
    with contextlib.suppress(BaseException), Steps() as steps:
        code.fit(train_x, train_y)
    steps.note_move()
    return steps.found | {"story": steps.story}


def fit_and_predict(code, train_x, train_y, test_x):
    """Called `fit` on the training rows, and what it returned on the held-out rows."""
    predict = code.fit(train_x, train_y)
    if not callable(predict):
        return None
    found = {"predictions": predict(test_x.clone()), "train_x": train_x}
    with contextlib.suppress(Exception), Layers() as layers:
        predict(test_x)
    return found | layers.found


def as_predictions(value, rows):
    if isinstance(value, list | np.ndarray):
        value = torch.tensor(np.array(value))
    return as_tensor(value, (rows,), (rows, 1), what="the predictions").detach().double()


def housing():
    table = np.loadtxt(pathlib.Path(__file__).with_name("housing.csv"), delimiter=",", skiprows=1)
    return torch.tensor(table[:, :-1]), torch.tensor(table[:, -1])


def least_squares(train_x, train_y, test_x):
    def with_ones(x):
        return np.column_stack([x.double().numpy(), np.ones(len(x))])

    weights = np.linalg.lstsq(with_ones(train_x), train_y.double().numpy(), rcond=None)[0]
    return torch.tensor(with_ones(test_x) @ weights)


def market(rng):
    """Training x and y, and held-out x and y, changed so that a copy of the table is of no use.

    The prices gain a bend along a random direction. A network learns it at once and a line cannot,
    which keeps the two far apart on every split. The unit of TAX matters only to unscaled models.
    """
    x, y = housing()
    columns = x[:, [4, 5, 10]]  # NOX, RM and PTRATIO: no wild outliers, and little in common
    along = columns @ (rng.tensor(3, dtype=x.dtype) / columns.std(dim=0))
    bend = (along - along.median()).abs()
    bend -= least_squares(x, bend, x)
    y += 7 * bend / bend.std()
    y = (y - y.min() + 5) * rng.number(0.2, 0.25)
    x[:, 9] *= rng.integer(50, 100)
    while True:  # until the line is well ahead of the mean, so that the tiers are in order
        rows = rng.permutation(len(x)).split(380)
        data = [table[part].float() for part in rows for table in (x, y)]
        of_mean, of_line = baselines(*data)
        if of_line < 0.7 * of_mean:
            return data


def baselines(train_x, train_y, test_x, test_y):
    guesses = train_y.mean(), least_squares(train_x, train_y, test_x)
    return [(guess - test_y).square().mean().item() for guess in guesses]


def flaw_in_scaling(first_input, test_x):
    if first_input.shape != test_x.shape:
        return ""
    varied = test_x.std(dim=0) > 0
    raw, seen = (table[:, varied].double().std(dim=0) for table in (test_x, first_input))
    if is_close(seen / raw, torch.ones_like(raw)):
        return "features-unscaled"
    all_alike = is_close(seen / raw, (seen / raw).mean().expand_as(raw), rtol=1e-2)
    return "one-mean-for-all" if all_alike and first_input.min() < 0 else ""


def flaw_in_training(steps, hopeless):
    losses, stale, moves = steps["losses"], steps["stale"][1:], steps["moves"]
    if steps["broadcast"]:
        return "broadcast-target"
    if stale and stale[0] and all(stale[0]) and moves[0]:
        if steps["lbfgs"]:
            return "closure-no-reset"
        return "zero-grad-missing" if all(map(any, stale)) else "zero-grad-per-epoch"
    if 0 < sum(map(bool, moves)) < 0.6 * len(moves) and not moves[0] and not any(map(any, stale)):
        return "step-outside-loop"
    if not (hopeless and moves):
        return ""
    exploded = moves[0] < 0 and any(loss > 1000 * losses[0] > 0 for loss in losses)
    return "lr-too-high" if exploded else "wrong-sign" if moves[0] > 0 else ""


def symptom_of(student, found, data, hopeless):
    """What explains a poor score, from a look at the model and then at the start of training."""
    path, test_x = found["path"], data[-1]
    if not is_close(found["train_x"], data[0]):  # which spoils the statistics for later rows
        return Symptom(named="input-modified")
    if "layer" not in path:
        return Symptom()
    if flaw := flaw_in_scaling(found["first input"], test_x):
        return Symptom(named=flaw)
    steps = student.run(watch_training, *data)
    # Large inputs make a sound rate explode too.
    tame = found["first input"].abs().mean(dim=0).max() < 3
    if flaw := flaw_in_training(steps, hopeless and tame):
        return Symptom(named=flaw)
    if "relu" in (path[0], path[-1]) and path.count("layer") > 1:
        return Symptom(named="activation-on-input" if path[0] == "relu" else "activation-on-output")
    if (hopeless or steps["moves"]) and not any(steps["moves"]):
        return Symptom(form=steps["story"])
    predictions = as_predictions(found["predictions"], len(test_x))
    if len(path) > 1 and "relu" not in path and predictions.isfinite().all():
        off_line = predictions - least_squares(test_x, predictions, test_x)
        return Symptom(named="no-activation" if off_line.std() < predictions.std() / 1e4 else "")
    return Symptom()


@pytest.mark.points(3)
def test_fit(student, rng):
    """`fit` predicts held-out prices better than the mean does, and better than any line."""
    *data, test_y = market(rng)
    found = student.run(fit_and_predict, *data)
    expect(found is not None, "`fit` should return something that can be called.")
    error = (as_predictions(found["predictions"], len(test_y)) - test_y).square().mean().item()
    of_mean, of_line = baselines(*data, test_y)
    tiers = {0.9 * of_mean: 0.25, 1.15 * of_line: 0.5, 0.8 * of_line: 1.0}
    what = (
        f"the mean has an error of {of_mean:.3g} on the held-out rows, "
        f"and least squares {of_line:.3g}. Yours"
    )
    try:
        assert_tiers(error, tiers, what, lower_is_better=True)
    except CheckFailed as shortfall:
        # Unlike `expect`, this names the cause and keeps the partial credit.
        with contextlib.suppress(CheckFailed):
            shortfall.symptom = symptom_of(student, found, data, not shortfall.credit)
        raise


def question_predictor(code, train_x, train_y, x):
    """Called `fit`, and then what it returned on `x`, on parts of `x` and on shifted rows."""
    predict, given, modes = code.fit(train_x, train_y), x.clone(), []
    if not callable(predict):
        return None
    found = {"all": predict(given), "arguments": (train_x, train_y, given)}
    hook = nn.modules.module.register_module_forward_pre_hook(lambda m, _: modes.append(m.training))
    with hook, Layers() as layers:
        found["again"] = predict(x.clone())
    found |= {"half": predict(x[:10].clone()), "shifted": predict(x + x.std(dim=0))}
    # Batch normalization refuses a single row in training mode.
    found["one"] = None if layers.found["acts as in training"] else predict(x[:1].clone())
    return found | layers.found | {"training": any(modes)}


@pytest.mark.points(0.75)
def test_predictor(student, rng):
    """What `fit` returns gives a row the same prediction every time, alone or among others."""
    x = housing()[0][rng.permutation(506)[:120]]
    x[::5, 3] = 1  # CHAS is rare, and would often be constant in so few rows
    # The prices are made up, since any real one may be held out in the other check.
    train_x, train_y, x = x[:100], 10 - x[:100, -1] / 5 + rng.uniform(100), x[100:]
    found = student.run(question_predictor, train_x, train_y, x)
    expect(found is not None, "`fit` should return something that can be called.")
    first, again, shifted = (as_predictions(found[key], 20) for key in ("all", "again", "shifted"))
    unchanged = is_close(found["arguments"], (train_x, train_y, x), dtype=False)
    expect(unchanged, "`fit` or its callable changed an argument.", mistake="input-modified")
    expect(first.isfinite().all(), "Some predictions are NaN or infinite.")
    expect(first.min() < first.max(), "Every row gets the same prediction.")
    mode = "eval-mode-missing" if found["training"] else "dropout-always-on"
    mode = mode if found["acts as in training"] else ""
    expect(is_close(again, first), "Two calls on the same rows disagree.", mistake=mode)
    expect(
        is_close(as_predictions(found["half"], 10), first[:10]),
        "A row's prediction depends on the other rows that come with it.",
        mistake=mode or ("scaler-refit-on-test" if is_close(shifted, first) else ""),
    )
    if found["one"] is not None or not found["acts as in training"]:
        message = "One row gives a prediction of shape (), not (1,) or (1, 1)."
        expect(getattr(found["one"], "shape", None) != (), message, mistake="bare-squeeze")
        single = as_predictions(found["one"], 1)
        assert_close(single, first[:1], "the prediction for one row", atol=first.abs().max() / 1e3)
