"""Public checks for ex08.

`train` starts at random and shuffles as it likes, yet its numbers can be checked. Huge labels drown
the start, and the order cannot matter where there is one batch, or where all rows are alike.
"""

import math
import warnings

import pytest
import torch

from grader import (
    Trace,
    as_numbers,
    as_parts,
    as_tensor,
    assert_close,
    assert_gradients,
    assert_same_run,
    assert_unchanged,
    expect,
    is_close,
)

MILLION = 1e6
DRAWS = 5000  # enough that a right answer fails a statistical check less than once in 10^7 runs


def assert_normal(sample, std, what):
    """For at least DRAWS values."""
    values = sample.detach().double().flatten().sort().values
    seen = f"mean {values.mean():.3g}, standard deviation {values.std():.3g}"
    expect(
        abs(values.mean()) < 0.1 * std and abs(values.std() / std - 1) < 0.07,
        f"The mean or the spread of {what} is wrong.",
        expected=f"mean 0, standard deviation {std}",
        actual=seen,
    )
    gap = torch.special.ndtr(values / std) - torch.linspace(0, 1, len(values))
    expect(gap.abs().max() < 0.043, f"The distribution of {what} is not the normal one.")


def generated(student, w, b, rows):
    """The features from `synthetic_data`, and the noise in its labels."""
    features, labels = as_parts(student.synthetic_data(w, b, rows), 2)
    features = as_tensor(features, (rows, len(w)), what="`features`")
    square = rows > 1 and as_tensor(labels, what="`labels`").shape == (rows, rows)
    expect(not square, f"`labels` has shape ({rows}, {rows}).", mistake="broadcast-target")
    labels = as_tensor(labels, (rows,), (rows, 1), what="`labels`")
    return features, labels.double() - features.double() @ w.double() - b


@pytest.mark.points(0.5)
def test_synthetic_labels(student, rng):
    """The labels from `synthetic_data` follow the line, up to a little noise."""
    w, b = rng.nonzero(rng.integer(2, 5)), rng.number(2, 5)
    features, noise = generated(student, w, b, rng.integer(6, 9))
    expect(features.std() > 0, "The features are all the same.", actual=features)
    message = "The labels are too far from `features @ w + b` for noise of size 0.01."
    expect(noise.abs().max() < 0.07, message, actual=f"up to {noise.abs().max():.3g} away")


@pytest.mark.points(0.5)
@pytest.mark.needs("test_synthetic_labels")
def test_synthetic_distribution(student, rng):
    """The features and the noise are normal, of the right size, and independent."""
    features, noise = generated(student, rng.nonzero(3), rng.number(-5, -2), DRAWS)
    assert_normal(features, 1, "the features")
    assert_normal(noise, 0.01, "the noise")
    echo = torch.corrcoef(torch.stack([noise, features.flatten()[:DRAWS]]))[0, 1]
    message = "The noise repeats the random numbers of the features."
    expect(echo < 0.5, message, mistake="reseeded-between-draws")
    links = torch.corrcoef(torch.column_stack([features, noise]).T).triu(1)
    expect(links.abs().max() < 0.1, "The columns and the noise should be independent.")


@pytest.mark.points(0.25)
@pytest.mark.needs("test_synthetic_labels")
def test_synthetic_float64(student, reference, rng):
    """`synthetic_data` follows the dtype and device of `w`, and leaves it unchanged."""

    def zeros_like_the_data(code, w, b):
        """Called `synthetic_data` for four rows, and looked at everything but the values."""
        features, labels = code.synthetic_data(w, b, 4)
        return {
            "features": torch.zeros_like(features),
            "labels": torch.zeros_like(labels).flatten(),
        }

    w, b = rng.nonzero(3, dtype=torch.float64), rng.number(2, 5)
    assert_close(student.run(zeros_like_the_data, w, b), reference.run(zeros_like_the_data, w, b))
    assert_unchanged(student, "synthetic_data", w, b, 4, mistake="input-modified")


@pytest.mark.points(0.5)
def test_init_params(student, rng):
    """`init_params` gives leaves of the right shapes that require gradients."""

    def inspected(code, num_inputs):
        """Called `init_params`, and asked each result whether it is a leaf."""
        params = code.init_params(num_inputs)
        return params, isinstance(params, list | tuple) and [p.is_leaf for p in params]

    smaller, width = rng.sizes(2, low=3)
    other = as_parts(student.init_params(smaller), 2)[0]
    params, leaves = student.run(inspected, width)
    w, b = (as_tensor(p, what="each parameter") for p in as_parts(params, 2))
    message = f"`w` has shape {tuple(w.shape)} for both {smaller} and {width} inputs."
    fixed = w.ndim == 2 and w.shape == as_tensor(other).shape
    expect(not fixed, message, mistake="size-argument-ignored")
    as_tensor(w, (width, 1), what="`w`")
    as_tensor(b, (1,), what="`b`")
    for name, parameter, is_leaf in zip("wb", (w, b), leaves, strict=True):
        expect(parameter.requires_grad, f"`{name}` does not require gradients.")
        expect(is_leaf, f"`{name}` is not a leaf.", mistake="non-leaf-parameter")


@pytest.mark.points(0.5)
@pytest.mark.needs("test_init_params")
def test_init_values(student):
    """The weights start small and random, and the bias at zero."""
    w, b = as_parts(student.init_params(DRAWS), 2)
    assert_normal(as_tensor(w, (DRAWS, 1)), 0.01, "the weights")
    expect(not b.any(), "`b` should start at zero.", actual=b)


def model_inputs(rng, rows=None, dtype=torch.float32):
    n, d = rng.sizes(2, low=3)
    return [rng.nonzero(*shape, dtype=dtype) for shape in [(rows or n, d), (d, 1), (1,)]]


@pytest.mark.points(0.75)
@pytest.mark.parametrize("rows", [None, 1], ids=["several rows", "one row"])
def test_linreg(student, reference, rng, rows):
    """`linreg` gives a column of predictions, through which gradients flow."""
    assert_gradients(student, reference, rng, "linreg", *model_inputs(rng, rows), wrt=(1, 2))


@pytest.mark.points(0.75)
@pytest.mark.parametrize("targets", ["column of targets", "flat targets"])
def test_squared_loss(student, reference, rng, targets):
    """`squared_loss` gives half of each squared error, in the shape of `y_hat`."""
    y_hat = rng.nonzero(rng.integer(4, 9), 1)
    y = y_hat + 3 * rng.nonzero(*y_hat.shape)
    y = y.flatten() if targets == "flat targets" else y
    loss = student.squared_loss(y_hat, y)
    square = as_tensor(loss).shape == (len(y), len(y))
    expect(not square, f"The result has shape {tuple(loss.shape)}.", mistake="broadcast-target")
    assert_close(loss, reference.squared_loss(y_hat, y))


@pytest.mark.points(0.25)
@pytest.mark.needs("test_squared_loss")
def test_loss_gradients(student, reference, rng):
    """Gradients flow through `squared_loss`, and its arguments stay unchanged."""
    y_hat, y = rng.nonzero(5, 1), 5 * rng.nonzero(5)
    assert_unchanged(student, "squared_loss", y_hat, y, mistake="input-modified")
    assert_gradients(student, reference, rng, "squared_loss", y_hat, y)


def one_step(code, params, grads, lr, batch_size):
    """Gave each of `params` its gradient from `grads`, and called `sgd`."""
    with Trace() as trace:
        sum((p.requires_grad_() * g).sum() for p, g in zip(params, grads, strict=True)).backward()
        code.sgd(list(params), lr, batch_size)
    left = [p.grad is not None and bool(p.grad.any()) for p in params]
    return [p.detach() for p in params], left, trace.story


def step_inputs(rng):
    """Parameters, gradients, a rate and a batch size."""
    shapes = [(rng.integer(2, 5), 1), (1,)]
    params, grads = ([scale * rng.nonzero(*shape) for shape in shapes] for scale in (1, 5))
    return params, grads, rng.number(0.5, 0.9), rng.integer(4, 8)


@pytest.mark.points(0.75)
def test_sgd(student, reference, rng):
    """`sgd` moves each parameter in place by `lr` times its average gradient."""
    params, grads, lr, size = step_inputs(rng)
    right = reference.run(one_step, params, grads, lr, size)[0]
    other_rate = student.run(one_step, params, grads, lr / 2, size)[0]
    after, _, story = student.run(one_step, params, grads, lr, size)
    expect(not is_close(after, params, rtol=1e-7), "The parameters did not move.", actual=story)
    same = is_close(after, other_rate, rtol=1e-7)
    expect(not same, "The step is the same at half the rate.", mistake="lr-ignored")
    assert_close(after, right, "`params`")


@pytest.mark.points(0.5)
@pytest.mark.needs("test_sgd")
def test_sgd_clears(student, rng):
    """`sgd` clears each gradient after using it."""
    left = student.run(one_step, *step_inputs(rng))[1]
    expect(not all(left), "The gradients are still there.", mistake="grads-never-cleared")
    expect(not any(left), "One of the gradients is still there.", mistake="one-grad-cleared")


def huge_data(rng, rows, dtype=torch.float32):
    """Features, and flat labels in the millions that give each parameter a clear gradient."""
    x = rng.nonzero(rows, rng.integer(2, 4), dtype=dtype)
    return x, MILLION * (x[:, 0] + 6 + rng.nonzero(rows, dtype=dtype))


def alike_data(rng, rows):
    x, y = huge_data(rng, 1)
    return x.repeat(rows, 1), y.repeat(rows)


def trained(result, width):
    """The weights and the bias in what `train` returned, and its losses as they are."""
    w, b, losses = as_parts(result, 3, "the result of `train`")
    w, b = as_tensor(w, (width, 1), (width,), what="`w`"), as_tensor(b, (1,), (), what="`b`")
    return w.detach().flatten(), b.detach(), losses


def train(code, x, y, *settings):
    return trained(code.train(x, y, *settings), x.shape[1])


def in_millions(run):
    return {"w": run[0] / MILLION, "b": run[1] / MILLION}


def same_parameters(run, right):
    return is_close(in_millions(run), in_millions(right), atol=1e-4, dtype=False)


def assert_same_parameters(run, right):
    what = "the result, in millions,"
    assert_close(in_millions(run), in_millions(right), what, atol=1e-4, dtype=False)


def watched_training(code, features, labels, lr, epochs, batch_size):
    """Called `train`, and watched its gradients."""
    with warnings.catch_warnings(record=True) as caught, Trace() as trace:
        warnings.simplefilter("always")
        try:
            result = code.train(features, labels, lr, epochs, batch_size)
        except (TypeError, AttributeError) as error:  # a gradient may be None
            if isinstance(error, AttributeError) and "an update was computed" in trace.story:
                raise  # it went missing only after the step
            result = None
    return result, any("not a leaf" in str(each.message) for each in caught), trace.story


def assert_leaves_trained(student, x, y, lr, right):
    """Fails if a gradient goes astray. Any other exception is left for the plain call."""
    result, non_leaf, story = student.run(watched_training, x, y, lr, 1, len(x))
    message = "`backward` ran on a loss that is not connected to the parameters."
    expect("connected to nothing" not in story, message, mistake="grad-flag-forced")
    if non_leaf:
        worked = result is not None and same_parameters(trained(result, x.shape[1]), right)
        message = "A parameter is not a leaf, so it gets no gradient."
        expect(worked, message, mistake="non-leaf-parameter")


def explain_first_step(student, rng, x, y, lr, run):
    """Fails if further calls show why the first step went wrong."""
    if not run[1].any() and run[0].abs().max() < 1:
        result, _, story = student.run(watched_training, x, y, lr, 1, 2)
        stuck = not trained(result, x.shape[1])[1].any()
        expect(not stuck, "The parameters did not move.", actual=story)
        return
    # With one feature for each row, each weight shows which label its row was trained on.
    labels = 1e3 * MILLION * (1 + rng.permutation(200) / 200)
    seen = train(student, torch.eye(200), labels, 0.2, 1, 200)[0] * 200 / 0.2
    reordered = is_close(seen.sort().values, labels.sort().values, dtype=False)
    broken = reordered and not is_close(seen, labels, dtype=False)
    expect(not broken, "Rows are trained on the labels of other rows.", mistake="pairs-broken")
    # A swap that only copies favours one end of the data. Drawing with replacement does not.
    lopsided = abs(seen[:100].sum() / seen.sum() - 0.5) > 0.2
    doubled = lopsided and (seen.abs() < MILLION).any() and 0.8 < seen.sum() / labels.sum() < 1.2
    message = "Some rows are trained on several times, and others never."
    expect(not doubled, message, mistake="swap-shuffle-on-tensor")
    same = same_parameters(train(student, x, y, lr / 2, 1, len(x)), run)
    ignored = same and run[1].abs() > MILLION / 1000
    expect(not ignored, "The step is the same at half the rate.", mistake="lr-ignored")


@pytest.mark.points(0.75)
@pytest.mark.parametrize("labels", ["flat labels", "column of labels"])
def test_first_step(student, reference, rng, labels):
    """With a single batch, an epoch of `train` is one step on the average gradient."""
    (x, y), lr = huge_data(rng, rng.integer(5, 8)), rng.number(0.06, 0.09)
    y = y if labels == "flat labels" else y.reshape(-1, 1)
    right = train(reference, x, y, lr, 1, len(x))
    assert_leaves_trained(student, x, y, lr, right)
    run = train(student, x, y, lr, 1, len(x))
    if same_parameters(run, right):
        return
    counts = [len(train(student, x, y, lr, epochs, len(x))[2]) for epochs in (3, 4)]
    message = f"`train` runs for {counts[0]} epochs whether it is asked for 3 or 4."
    expect(counts[0] != counts[1] or counts[0] < 2, message, mistake="settings-replaced")
    expect(counts[1] >= 4, f"Four epochs should give four losses, but gave {counts[1]}.")
    explain_first_step(student, rng, x, y, lr, run)
    assert_same_parameters(train(student, x, y, lr, 1, len(x)), right)


@pytest.mark.points(0.5)
@pytest.mark.needs("test_first_step")
def test_later_epochs(student, reference, rng):
    """Each later epoch takes a step on its own gradient."""
    (x, y), lr = huge_data(rng, 7), rng.number(0.06, 0.09)
    right = train(reference, x, y, lr, 4, 7)
    run = train(student, x, y, lr, 4, 7)
    if not same_parameters(run, right) and same_parameters(run, train(student, x, y, lr, 1, 7)):
        # On small labels a new random start would show, so equal losses mean that nothing happened.
        w, b, losses = train(student, x, y / MILLION, lr, 3, 7)
        final = ((x @ w.float() + b - y / MILLION) ** 2).mean().item() / 2
        losses = [torch.as_tensor(loss).item() for loss in losses]
        idle = losses == losses[:1] * 3 and is_close(losses, [final] * 3)
        message = "Four epochs end where one epoch ends."
        expect(False, message, mistake="iterator-exhausted" if idle else "")
    assert_same_parameters(train(student, x, y, lr, 4, 7), right)


@pytest.mark.points(0.5)
@pytest.mark.needs("test_later_epochs")
def test_mini_batches(student, reference, rng):
    """Each batch gets a step of its own."""
    size = rng.integer(4, 6)
    x, y = alike_data(rng, 3 * size)
    # Each step closes 3 to 5 percent of the gap. In that range no two mistakes end alike.
    lr = round(rng.number(0.03, 0.05) / (1 + x[0].square().sum().item()), 5)
    setup = x, y, lr, 2, size
    assert_same_parameters(train(student, *setup), train(reference, *setup))


def row_shares(code, rows, epochs, batch_size):
    """How much each row was trained on, where a row of the first step has 1 / `batch_size`.

    Each row has a faint feature of its own, and all have the same label. The bias closes a fifth
    of the gap in each step, so a row's weight tells in which steps it took part.
    """
    features, labels = torch.eye(rows) / 100, torch.full((rows,), 1e4 * MILLION)
    return train(code, features, labels, 0.2, epochs, batch_size)[0] / (20 * MILLION)


def shares_in_order(rows, batch_size):
    return 0.8 ** (torch.arange(rows) // batch_size) / batch_size


def same_shares(shares, expected):
    return is_close(shares.sort().values, expected.sort().values, rtol=1e-3, dtype=False)


@pytest.mark.points(0.5)
@pytest.mark.needs("test_mini_batches")
def test_shuffled(student):
    """Each epoch uses each row once, in a new random order."""
    stored, shares = shares_in_order(48, 8), row_shares(student, 48, 1, 8)
    expect(
        same_shares(shares, stored),
        "The weights show that the rows were not used once each, in batches of 8.",
        expected=stored,
        actual=shares.sort(descending=True).values,
    )
    in_order = is_close(shares, stored, rtol=1e-3, dtype=False)
    expect(not in_order, "The rows are used in their stored order.", mistake="never-shuffled")
    together = (shares.diff().abs() < 1e-3).sum()
    expect(together < 36, "Neighbouring rows stay together. Shuffle the rows, not the batches.")
    twice = row_shares(student, 48, 2, 8)
    repeated = same_shares(twice, stored * (1 + 0.8**6))
    expect(not repeated, "Two epochs have the same order.", mistake="same-order-each-epoch")
    groups = 1 + (twice.sort().values.diff() > 1e-4).sum()
    expect(groups > 6, "The same rows share a batch in both epochs.")


@pytest.mark.points(0.25)
@pytest.mark.needs("test_mini_batches")
def test_short_batch(student):
    """The rows that are left over make a short last batch."""
    shares, by_batch_size = row_shares(student, 23, 1, 5), shares_in_order(23, 5)
    by_real_size, dropped = (by_batch_size * torch.tensor([1] * 20 + [f] * 3) for f in (5 / 3, 0))
    message = "Of 23 rows in batches of 5, three are never trained on."
    expect(not same_shares(shares, dropped), message, mistake="remainder-dropped")
    expect(
        same_shares(shares, by_real_size) or same_shares(shares, by_batch_size),
        "The weights show that 23 rows were not used as four batches of 5 and one of 3.",
    )


def losses_of(code, x, y, *settings):
    """In units of a million squared."""
    return [loss / MILLION**2 for loss in as_numbers(train(code, x, y, *settings)[2], "`losses`")]


@pytest.mark.points(0.5)
@pytest.mark.needs("test_later_epochs")
def test_losses(student, reference, rng):
    """`losses` holds the mean loss over all the rows after each epoch."""
    # Centred, with a steep first feature: predictions then follow the labels from the first step,
    # so pairing each prediction with every label gives another loss.
    x = torch.column_stack([rng.permutation(7) / 2, rng.nonzero(7, 2)])
    x -= x.mean(0)
    y = MILLION * (4 * x[:, 0] + 6 + rng.nonzero(7))
    setup = x, y, rng.number(0.06, 0.09), 4, 7
    # At a rate of almost zero each row's loss stays put. The last batch is a single row.
    spread = MILLION * (rng.permutation(7) + rng.number(1.1, 1.4))
    each = ((spread / MILLION) ** 2 / 2).tolist()
    right = [sum(each) / 7] * 2
    losses = losses_of(student, x, spread, 1e-9, 2, 3)
    expect(len(losses) == 2, f"Two epochs should give two losses, but gave {len(losses)}.")
    batch_means = [(sum(each) - last) / 3 + last for last in each]
    signs = {
        "last-batch-as-epoch": each,
        "unweighted-batch-mean": [total / 3 for total in batch_means],
        "batch-means-over-n": [total / 7 for total in batch_means],
    }
    for mistake, values in signs.items() if not is_close(losses, right) else ():
        seen = all(any(math.isclose(n, v, rel_tol=1e-5) for v in values) for n in losses)
        message = "The losses, in units of 10^12, are not the mean over all the rows."
        expect(not seen, message, expected=right, actual=losses, mistake=mistake)
    assert_close(losses, right, "`losses`, in units of 10^12,")
    assert_same_run(losses_of(student, *setup), losses_of(reference, *setup), "loss / 10^12")


@pytest.mark.points(0.25)
@pytest.mark.needs("test_later_epochs")
def test_train_float64(student, reference, rng):
    """`train` works in the dtype of its data, and leaves the data unchanged."""
    (x, y), lr = huge_data(rng, 12, torch.float64), rng.number(0.06, 0.09)
    assert_unchanged(student, "train", *alike_data(rng, 6), lr, 1, 3, mistake="input-modified")
    right = train(reference, x, y, lr, 1, 12)
    assert_leaves_trained(student, x, y, lr, right)
    run = train(student, x, y, lr, 1, 12)
    assert_same_parameters(run, right)
    expect(run[0].dtype == run[1].dtype == right[0].dtype, "`w` and `b` have the wrong dtype.")
    assert_unchanged(student, "train", x, y, lr, 1, 4, mistake="caller-data-shuffled")
