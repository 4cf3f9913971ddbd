"""Known mistakes in ex06."""

from families import RESET, STEP, optimizer_loop_mistakes, squared_error_mistakes
from shuffling import batch_mistakes, batching_mistake

from grader import Mistake, Variant

LENGTH = "len(self.features)"
ITEM = "return self.features[index], self.labels[index]"
LOADER = "DataLoader(RegressionDataset(features, labels), batch_size, shuffle)"
PERMUTED = "order = torch.randperm(len(labels))"
LOOP = "for x, y in loader:"
LOSS = "((pred - y) ** 2).mean()"
ADD = "total += loss.item() * len(y)"
COUNT = "count += len(y)"
RETURN = "return total / count"
RATE = "optimizer.param_groups[0]['lr']"


def in_data_iter(change):
    return Variant("data_iter", change)


def in_dataset(old, new):
    return Variant("RegressionDataset", {old: new})


def in_loader(old, new):
    return Variant("make_loader", {old: new})


def before_loader(lines):
    return in_loader("return", f"{lines}\nreturn")


def in_training(change, **options):
    return Variant("train_epoch", change, **options)


def before_loop(lines):
    return in_training({LOOP: f"{lines}\n{LOOP}"})


MISTAKES = [
    *batch_mistakes("data_iter"),
    batching_mistake(
        "iterator-exhausted",
        in_data_iter({"def data_iter": "@__import__('functools').cache\ndef data_iter"}),
        in_loader(LOADER, f"iter({LOADER})"),
    ),
    batching_mistake("remainder-dropped", in_loader(", shuffle)", ", shuffle, drop_last=True)")),
    batching_mistake("never-shuffled", in_loader(", shuffle)", ")")),
    batching_mistake(
        "same-order-each-epoch",
        before_loader(
            f"if shuffle:\n    {PERMUTED}\n"
            "    features, labels, shuffle = features[order], labels[order], False"
        ),
    ),
    batching_mistake("pairs-broken", before_loader(f"{PERMUTED}\nfeatures = features[order]")),
    batching_mistake(
        "caller-data-shuffled",
        before_loader(
            f"if shuffle:\n    {PERMUTED}\n"
            "    features[:], labels[:] = features[order], labels[order]"
        ),
    ),
    Mistake(
        "len-counts-wrong-thing",
        in_data_iter({"len(features)": "features.shape[1]"}),
        in_dataset(LENGTH, "self.features.shape[1]"),
        in_dataset(LENGTH, "len((self.features, self.labels))"),
        says="""Your code counts something other than the examples, such as the columns, all the
        numbers, or the two tensors in a pair. There is one example a row. Look at which axis of
        which object you measure.""",
    ),
    Mistake(
        "len-hard-coded",
        in_dataset(LENGTH, "1000"),
        says="""The length is the same for datasets of different sizes, so a loader would skip rows
        or ask for some that do not exist. Look for a fixed number, or a variable from outside the
        class.""",
    ),
    Mistake(
        "getitem-no-return",
        in_dataset(ITEM, ITEM.removeprefix("return ")),
        says="""Indexing your dataset gives None, which is what a Python function gives when it ends
        without `return`. A loader cannot stack that. Look at the last line of `__getitem__`.""",
    ),
    Mistake(
        "getitem-mutates",
        in_dataset(ITEM, f"self.features[index] /= 2\n{ITEM}"),
        says="""Reading an item changes the data behind it, so each epoch would see other values. A
        row of a tensor is a view. Look for an operator such as `-=`, or a method that ends in `_`,
        in `__getitem__`.""",
    ),
    Mistake(
        "index-ignored",
        in_dataset(ITEM, ITEM.replace("index", "0")),
        in_dataset(ITEM, ITEM.replace("[index]", "")),
        says="""What your dataset returns does not depend on the index that it is asked for. A
        loader chooses the rows, and passes their numbers one at a time. Look at whether
        `__getitem__` uses its argument.""",
    ),
    *squared_error_mistakes("train_epoch", LOSS, "pred", "y"),
    *optimizer_loop_mistakes("train_epoch", rows="len(y)"),
    Mistake(
        "zero-grad-per-epoch",
        in_training({RESET: "pass", LOOP: f"{RESET}\n{LOOP}"}),
        says="""The gradients are cleared once an epoch, so each step follows the sum of all the
        batches so far in that epoch. Each `backward` adds to `.grad`. Look at which loop the
        clearing is in.""",
    ),
    Mistake(
        "step-outside-loop",
        in_training({STEP: "pass", RETURN: f"{STEP}\n{RETURN}"}),
        in_training({STEP: "pass", RESET: "pass", RETURN: f"{STEP}\n{RESET}\n{RETURN}"}),
    ),
    Mistake(
        "forward-outside-loop",
        in_training(
            {"pred = model(x).squeeze(1)": "pass", f"loss = {LOSS}": "pass"}
            | {LOOP: f"x, y = next(iter(loader))\npred = model(x)[:, 0]\nloss = {LOSS}\n{LOOP}"},
            raises="a second time|modified by an inplace operation",
        ),
    ),
    Mistake(
        "nominal-batch-divisor",
        in_training({".mean()": ".sum() / loader.batch_size"}),
        says="""The step on the short last batch is too small. Its errors are divided by the full
        batch size, although it holds fewer rows. Look at where the divisor comes from.""",
    ),
    Mistake("settings-replaced", before_loop("optimizer = torch.optim.Adam(model.parameters())")),
    Mistake(
        "optimizer-rebuilt",
        before_loop(f"optimizer = torch.optim.SGD(model.parameters(), {RATE})"),
        says="""Each call makes a new optimizer. Plain SGD does not mind, but momentum and Adam keep
        a memory of earlier steps, which is lost every epoch. Look at which object takes the
        steps.""",
    ),
    Mistake(
        "argument-shadowed",
        before_loop("loader = [(torch.ones(4, 9), torch.ones(4))]"),
        says="""The model is trained, but not on the loader that was passed in. The function seems
        to read one from outside, which works only on your own example. Compare the names in its
        body with its parameters.""",
    ),
    Mistake("targets-as-input", in_training({LOOP: "for y, x in loader:"})),
    Mistake("stuck-in-eval", in_training({"model.train()": "pass"})),
    Mistake("dtype-mismatch", in_training({"model(x)": "model(x.float())"})),
    batching_mistake(
        "last-batch-as-epoch",
        in_training({RETURN: "return loss.item()"}),
        in_training({RETURN: "return loss.item() * len(y) / count"}),
    ),
    batching_mistake("batch-means-over-n", in_training({ADD: "total += loss.item()"})),
    batching_mistake(
        "unweighted-batch-mean",
        in_training({ADD: "total += loss.item()", COUNT: "count += 1"}),
        in_training({ADD: "total += loss.item() * loader.batch_size"}),
    ),
    Mistake(
        "sum-not-mean",
        in_training({RETURN: "return total"}),
        in_training({ADD: "total += loss.item()", RETURN: "return total"}),
    ),
    Mistake("root-taken", in_training({RETURN: "return (total / count) ** 0.5"})),
    Mistake("history-holds-graph", in_training({"loss.item()": "loss"})),
    Mistake(
        "loss-after-step",
        in_training({ADD: f"pred = model(x).squeeze(1)\ntotal += {LOSS}.item() * len(y)"}),
    ),
]
