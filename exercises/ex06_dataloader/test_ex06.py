"""Public checks for ex06. The shuffle is free, so they look at which rows each batch holds."""

import contextlib
from itertools import chain, islice, pairwise

import pytest
import torch
from torch import nn
from torch.optim.optimizer import register_optimizer_step_post_hook
from torch.utils.data import DataLoader, Dataset, TensorDataset, default_collate

from grader import (
    Spy,
    Trace,
    as_number,
    as_parts,
    as_tensor,
    assert_close,
    expect,
    is_close,
    linear,
)


def examples(rng, rows, width=None, dtype=torch.float32):
    """Features and flat labels in which no value occurs twice, so rows can be recognised."""
    width = width or rng.integer(3, 5)
    values = rng.permutation(rows * (width + 1)).to(dtype) + rng.number(0.1, 0.9)
    return values[rows:].reshape(rows, width), values[:rows]


def snapshot(value):
    """A copy, since a later shuffle in place would also change the views handed out earlier."""
    if isinstance(value, list | tuple):
        return [snapshot(part) for part in value]
    return value.clone() if isinstance(value, torch.Tensor) else value


def one_pass(batches):
    return [snapshot(batch) for batch in islice(batches, 200)]


def by_hand(code, features, labels, batch_size, passes=2):
    """Called `data_iter` for each of several passes, and collected the batches."""
    epochs = [one_pass(code.data_iter(batch_size, features, labels)) for _ in range(passes)]
    return epochs, (features, labels)


def by_loader(code, features, labels, batch_size, *shuffle):
    """Called `make_loader` once, and collected the batches of two passes over the result."""
    loader = code.make_loader(features, labels, batch_size, *shuffle)
    return [one_pass(loader), one_pass(loader)], (features, labels)


def locate(batch, source, what):
    """The number in `source` of each row of `batch`."""
    batch = as_tensor(batch, what=what)
    rows = len(batch) if batch.ndim else 1
    values = as_tensor(batch, (rows, *source.shape[1:]), what=what).float().tolist()
    table = source.float().tolist()
    expect(all(row in table for row in values), f"{what} has rows that are not in the data.")
    return [table.index(row) for row in values]


def rows_served(student, experiment, features, labels, size, *options):
    """For each pass, the row numbers in each batch. Fails unless each row is served once."""
    epochs, _ = student.run(experiment, features, labels, size, *options)
    expect(epochs[0], "There are no batches.")
    expect(all(epochs), "The second pass has no batches.", mistake="iterator-exhausted")
    served = []
    for epoch in epochs:
        pairs = [as_parts(batch, 2, "each batch") for batch in epoch]
        batches = [locate(x, features, "`X`") for x, _ in pairs]
        assert_each_row_once(batches, size, *features.shape)
        of_labels = [locate(y, labels, "`y`") for _, y in pairs]
        reordered = sorted(chain(*of_labels)) == list(range(len(labels)))
        expect(
            of_labels == batches,
            "The labels in a batch are not those of its rows.",
            expected=f"the labels of rows {batches}",
            actual=f"the labels of rows {of_labels}",
            mistake="pairs-broken"
            if reordered and [*chain(*of_labels)] != [*chain(*batches)]
            else "",
        )
        served.append(batches)
    return served


def assert_each_row_once(batches, size, rows, width):
    order, sizes = list(chain(*batches)), [len(batch) for batch in batches]
    full, rest = divmod(rows, size)
    right = [size] * full + [rest] * (rest > 0)
    used = set(order)
    if sizes == right and len(used) == rows:
        return
    # A swap that only copies moves rows in one direction. Drawing with replacement does not.
    one_way = len({row > place for place, row in enumerate(order) if row != place}) == 1
    doubled = any(len(set(batch)) < len(batch) for batch in batches)
    signs = {
        "swap-shuffle-on-tensor": one_way and doubled and rows / 4 < len(used) < rows,
        "remainder-dropped": rest and sizes == [size] * full and len(used) == len(order),
        "batch-end-off-by-one": sizes[0] == size + 1 and len(order) > len(used) > rows / 2,
        "len-counts-wrong-thing": sorted(order) == list(range(width)) and width < size,
    }
    message = f"A pass should hold each of the {rows} rows once, in batches of {size}."
    if len(used) < rows or len(order) > rows:
        message += f" It holds {len(order)} rows, {len(used)} of them different."
    expect(
        False,
        message,
        expected=f"sizes {right}",
        actual=f"sizes {sizes}, rows {batches}",
        mistake=next((name for name, seen in signs.items() if seen), ""),
    )


def assert_fresh_order(student, experiment, rng):
    first, second = rows_served(student, experiment, *examples(rng, 90), 6)
    in_order = list(chain(*first)) == list(chain(*second)) == list(range(90))
    expect(not in_order, "The rows are in their stored order.", mistake="never-shuffled")
    shown = f"rows {first}"
    message = "Two passes have the same order."
    expect(first != second, message, actual=shown, mistake="same-order-each-epoch")
    neighbours = sum(b - a == 1 for batch in first for a, b in pairwise(sorted(batch)))
    message = "Neighbouring rows stay together. Shuffle all the rows, then cut them into batches."
    expect(neighbours < 45, message, actual=shown)
    same_groups = sorted(map(sorted, first)) == sorted(map(sorted, second))
    expect(not same_groups, "The same rows share a batch on both passes.", actual=shown)


def assert_data_kept(student, reference, experiment, rng):
    """The data stays as it was, and the batches have its dtype, its device and its shapes."""
    features, labels = examples(rng, 21, dtype=torch.float64)
    # No shuffle shows where all the rows are alike.
    alike = features[:1].repeat(21, 1), labels[:1].repeat(21, 1)
    epochs, after = student.run(experiment, *alike, 5)
    message = "`features` or `labels` is different after the call."
    expect(is_close(after, alike, rtol=1e-7, dtype=False), message, mistake="input-modified")
    assert_close(epochs[0], reference.run(experiment, *alike, 5)[0][0], "the batches")
    after = student.run(experiment, features, labels, 5)[1]
    unchanged = is_close(after, (features, labels), rtol=1e-7, dtype=False)
    expect(unchanged, message, mistake="caller-data-shuffled")


@pytest.mark.points(0.75)
def test_data_iter(student, rng):
    """`data_iter` serves each row once, with its label."""
    size = rng.integer(6, 9)
    rows_served(student, by_hand, *examples(rng, 9 * size), size)


@pytest.mark.points(0.5)
def test_data_iter_last_batch(student, rng):
    """The rows that are left over make a short last batch."""
    size = rng.integer(6, 9)
    rows_served(student, by_hand, *examples(rng, 9 * size + rng.integer(2, 4)), size)


@pytest.mark.points(0.75)
@pytest.mark.needs("test_data_iter")
def test_data_iter_shuffles(student, rng):
    """Each call of `data_iter` draws a new random order."""
    assert_fresh_order(student, by_hand, rng)


@pytest.mark.points(0.25)
@pytest.mark.needs("test_data_iter_last_batch")
def test_data_iter_keeps_data(student, reference, rng):
    """`data_iter` leaves its data unchanged, and keeps its dtype and shapes."""
    assert_data_kept(student, reference, by_hand, rng)


@pytest.mark.points(0.5)
def test_dataset_length(student, rng):
    """`RegressionDataset` is a `Dataset` with one item a row."""

    def measure(code, features, labels):
        """Made a `RegressionDataset`, and took its `len`."""
        dataset = code.RegressionDataset(features, labels)
        return len(dataset), isinstance(dataset, Dataset)

    right, widths = rng.sizes(2, low=7, high=14), rng.sizes(2, low=3, high=5)
    shapes = list(zip(right, widths, strict=True))
    lengths, subclass = zip(
        *(student.run(measure, *examples(rng, *s)) for s in shapes), strict=True
    )
    counts = [[2, d, d + 1, 2 * n, n * d] for n, d in shapes]
    miscounted = lengths in zip(*counts, strict=True)
    fixed = lengths[0] == lengths[1]
    expect(
        list(lengths) == right,
        f"The lengths are wrong for features of the shapes {shapes[0]} and {shapes[1]}.",
        expected=right,
        actual=list(lengths),
        mistake="len-counts-wrong-thing" if miscounted else "len-hard-coded" if fixed else "",
    )
    expect(all(subclass), "`RegressionDataset` should be a subclass of `Dataset`.")


def read_items(code, features, labels, indices):
    """Made a `RegressionDataset`, and read its items at `indices`."""
    dataset = code.RegressionDataset(features, labels)
    held = [t for t in (features, labels, *vars(dataset).values()) if isinstance(t, torch.Tensor)]
    before = snapshot(held)
    items = [snapshot(dataset[index]) for index in indices]
    return items, all(map(torch.equal, before, held))


@pytest.mark.points(0.75)
def test_dataset_items(student, reference, rng):
    """Item `i` is row `i` with its label, however often it is read."""
    features, labels = examples(rng, 30)
    indices = [index for index in rng.permutation(29)[:6].tolist() for _ in range(2)]
    items, intact = student.run(read_items, features, labels, indices)
    nothing = all(item is None for item in items)
    expect(not nothing, "Each item is None.", mistake="getitem-no-return")
    right = reference.run(read_items, features, labels, indices)[0]
    if is_close(items, right):
        return
    expect(intact, "Reading an item changes the stored data.", mistake="getitem-mutates")
    xs = [as_tensor(as_parts(item, 2, "an item")[0], what="its first part") for item in items]
    rows = [x.tolist() for x in xs]
    from_data = all(row in [*features.tolist(), features.tolist()] for row in rows)
    ignored = from_data and (rows[::2] != rows[1::2] or rows == rows[:1] * len(rows))
    message = "Which row comes back does not depend on the index."
    expect(not ignored, message, expected=right, actual=items, mistake="index-ignored")
    for index, item, wanted in zip(indices, items, right, strict=True):
        assert_close(item[0], wanted[0], f"the features of item {index}")
        assert_close(item[1], wanted[1], f"the label of item {index}")


@pytest.mark.points(0.75)
def test_make_loader(student, rng):
    """`make_loader` gives a `DataLoader` that serves each row once a pass."""

    def is_loader(code, features, labels):
        """Called `make_loader`, and looked at the type of the result."""
        return isinstance(code.make_loader(features, labels, 4), DataLoader)

    size = rng.integer(6, 9)
    data = examples(rng, 9 * size + rng.integer(2, 4))
    rows_served(student, by_loader, *data, size, True)
    expect(student.run(is_loader, *data), "The result should be a `DataLoader`.")


@pytest.mark.points(0.5)
@pytest.mark.needs("test_make_loader")
def test_loader_shuffles(student, rng):
    """The loader draws a new order on each pass, unless `shuffle` is false."""
    assert_fresh_order(student, by_loader, rng)
    for batches in rows_served(student, by_loader, *examples(rng, 40), 6, False):
        in_order = list(chain(*batches)) == list(range(40))
        message = "With `shuffle=False`, the rows should be in their stored order."
        expect(in_order, message, actual=f"rows {batches}")


@pytest.mark.points(0.25)
@pytest.mark.needs("test_make_loader")
def test_loader_keeps_data(student, reference, rng):
    """`make_loader` leaves its data unchanged, and keeps its dtype and shapes."""
    assert_data_kept(student, reference, by_loader, rng)


def problem(rng, rows, batch_size, dtype=torch.float32, width=None):
    """Data and a linear model whose errors are large, of both signs, and do not cancel."""
    x = rng.nonzero(rows, width or rng.integer(2, 4), dtype=dtype)
    weight, bias = rng.nonzero(1, x.shape[1], dtype=dtype), rng.nonzero(1, dtype=dtype)
    y = x @ weight[0] + bias + 16 * rng.nonzero(rows, dtype=dtype).clamp(min=-0.4)
    return x, y, weight, bias, batch_size, rng.number(0.02, 0.04)


def run_epochs(code, x, y, weight, bias, batch_size, lr, epochs=1, momentum=0.0):
    """Called `train_epoch` on a linear model, with SGD and a loader that does not shuffle."""
    model, steps, others = linear(weight, bias), {}, []
    optimizer = torch.optim.SGD(model.parameters(), lr, momentum)
    loader = DataLoader(TensorDataset(x, y), batch_size)
    losses = []
    with register_optimizer_step_post_hook(lambda o, *_: others.append(o is not optimizer)):
        for epoch in range(1, epochs + 1):
            losses.append(code.train_epoch(model, loader, optimizer))
            steps[f"weight after epoch {epoch}"] = model.weight.data - weight
            steps[f"bias after epoch {epoch}"] = model.bias.data - bias
    return {"steps": steps, "losses": losses, "own optimizer": any(others)}


def assert_same_steps(run, right, own_optimizer="settings-replaced"):
    replaced = run["own optimizer"] and not is_close(run["steps"], right["steps"])
    message = "The steps are taken by another optimizer than the one that was passed in."
    expect(not replaced, message, mistake=own_optimizer)
    assert_close(run["steps"], right["steps"], "the change from the start")


def watch_epoch(code, x, y, weight, bias, batch_size, lr):
    """Called `train_epoch`, and watched what became of the loader, the model and the gradients."""
    model, fetched = Spy(linear(weight, bias)), []

    def collate(items):
        fetched.append(items)
        return default_collate(items)

    loader = DataLoader(TensorDataset(x, y), batch_size, collate_fn=collate)
    optimizer = torch.optim.SGD(model.parameters(), lr)
    with contextlib.suppress(RuntimeError), Trace() as trace:  # the plain run reports it
        code.train_epoch(model, loader, optimizer)
    return [seen["input"] for seen in model.passes[:1]], bool(fetched), trace.story


@pytest.mark.points(1)
def test_one_step(student, reference, rng):
    """On a single batch, `train_epoch` takes one step on the mean squared error."""
    rows = rng.integer(5, 7)
    x, y, *_ = setup = problem(rng, rows, rows)
    inputs, fetched, story = student.run(watch_epoch, *setup)
    for seen in inputs:
        foreign = not fetched and not torch.isin(seen, x).any()
        message = "The model is given other data, and `loader` is never read."
        expect(not foreign, message, mistake="argument-shadowed")
        labels = is_close(seen.flatten(), y)
        expect(not labels, "The model is given the labels.", mistake="targets-as-input")
    run = student.run(run_epochs, *setup)
    moved = any(change.any() for change in run["steps"].values())
    expect(moved or inputs or "never ran" not in story, "The model is never called.")
    expect(moved, "The parameters did not move.", actual=story)
    assert_same_steps(run, reference.run(run_epochs, *setup))


@pytest.mark.points(1)
@pytest.mark.needs("test_one_step")
def test_a_step_a_batch(student, reference, rng):
    """Over two epochs, each batch gets a step on its own gradient."""
    setup = problem(rng, 12 + rng.integer(2, 3), 4)
    assert_same_steps(student.run(run_epochs, *setup, 2), reference.run(run_epochs, *setup, 2))


@pytest.mark.points(1)
@pytest.mark.needs("test_a_step_a_batch")
@pytest.mark.parametrize("batches", ["equal batches", "a short last batch"])
def test_epoch_loss(student, reference, rng, batches):
    """`train_epoch` returns the mean loss per sample."""
    x, y, *rest = problem(rng, 15 if batches == "equal batches" else 12, 5)
    y[10:] += 60  # the last batch stands out
    loss = as_number(student.run(run_epochs, x, y, *rest)["losses"][0], "the epoch's loss")
    assert_close(loss, reference.run(run_epochs, x, y, *rest)["losses"][0], "the epoch's loss")


@pytest.mark.points(0.25)
@pytest.mark.needs("test_a_step_a_batch")
def test_training_mode(student, reference, rng):
    """A model that arrives in evaluation mode is trained in training mode."""

    def from_evaluation_mode(code, x, y, weight, bias, batch_size, lr):
        """Called `train_epoch` on a model with batch normalization, after `model.eval()`."""
        layer = linear(weight, bias)
        spy = Spy(nn.Sequential(nn.BatchNorm1d(x.shape[1], affine=False).to(x), layer))
        loader = DataLoader(TensorDataset(x, y), batch_size)
        code.train_epoch(nn.Sequential(spy).eval(), loader, torch.optim.SGD(spy.parameters(), lr))
        return layer.weight.data - weight, [p["training"] for p in spy.passes if p["grad"]]

    setup = problem(rng, 16, 8)
    step, modes = student.run(from_evaluation_mode, *setup)
    expect(all(modes), "The model is trained in evaluation mode.", mistake="stuck-in-eval")
    assert_close(step, reference.run(from_evaluation_mode, *setup)[0], "the step", rtol=1e-3)


@pytest.mark.points(0.25)
@pytest.mark.needs("test_a_step_a_batch")
def test_optimizer_state(student, reference, rng):
    """An optimizer with momentum keeps it from one epoch to the next, here in float64."""
    setup = *problem(rng, 8, 4, torch.float64), 2, rng.number(0.5, 0.8)
    run, right = student.run(run_epochs, *setup), reference.run(run_epochs, *setup)
    assert_same_steps(run, right, own_optimizer="optimizer-rebuilt")
