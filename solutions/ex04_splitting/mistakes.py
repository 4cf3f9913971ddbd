"""Known mistakes in ex04."""

from shuffling import batching_mistake, shuffle_mistakes

from grader import Mistake, Variant

CUT = "int(train_fraction * len(x))"
TEST_ROWS = "x[cut:], y[cut:]"
TEST_SIZE = "int((1 - train_fraction) * len(x))"
SECOND = "int(val_end * len(data))"
VAL_SIZE = "int((val_end - train_end) * len(data))"
BY_N = {"train_end * len(data)": "train_end * n", "val_end * len(data)": "val_end * n"}
GENERATOR = ", generator=torch.Generator().manual_seed(seed)"


def in_ordered(change):
    return Variant("ordered_split", change)


def in_random(change):
    return Variant("random_split", change)


MISTAKES = [
    *shuffle_mistakes("random_split", "data", without="same-order-each-epoch"),
    batching_mistake(
        "pairs-broken",
        in_ordered({"return": "x = x.flip(0)\nreturn"}),
        in_random({"data[rows, -1:]": "data[order.argsort()[rows], -1:]"}),
    ),
    batching_mistake(
        "caller-data-shuffled",
        in_random({"parts =": "data[:], order = data[order], torch.arange(len(data))\nparts ="}),
    ),
    Mistake(
        "splits-overlap",
        in_ordered({TEST_ROWS: "x[cut - 1 :], y[cut - 1 :]"}),
        in_random({"order[second:]": "torch.randperm(len(data))[second:]"}),
        in_random({"order[first:second]": "order[:second]"}),
        says="""Some rows are in two parts, so the model would be scored on rows that it has already
        seen. Look at whether all the parts are cut from one order, and whether each starts exactly
        where the one before it ends.""",
    ),
    Mistake(
        "rounding-loses-rows",
        in_ordered({TEST_ROWS: f"x[-{TEST_SIZE} :], y[-{TEST_SIZE} :]"}),
        in_random(
            {SECOND: f"int(train_end * len(data)) + {VAL_SIZE}"}
            | {"order[second:]": "order[second:][: int((1 - val_end) * len(data))]"}
        ),
        says="""When the shares do not come out even, some rows end up in no part. Sizes that are
        each rounded down add up to less than the whole. Look at where the last part starts and
        ends.""",
    ),
    Mistake(
        "fractions-swapped",
        in_ordered({CUT: TEST_SIZE}),
        in_random({"return train, val, test": "return test, val, train"}),
        in_random({"int(train_end *": "int((1 - train_end) *"}),
        says="""One part has the share that was meant for another. Look at which side of each cut a
        fraction describes, and at the order in which you return the parts.""",
    ),
    Mistake(
        "empty-part",
        in_ordered({CUT: f"len(x) - {TEST_SIZE}"}),
        in_random({SECOND: f"int(train_end * len(data)) + {VAL_SIZE}"}),
        says="""On a tiny set, your rounding leaves a part empty although the task's cuts give it a
        row. A small share of a few rows rounds down to nothing. Compare what you round, and in
        which direction, with the formula in the task.""",
    ),
    Mistake(
        "gpu-seed-only",
        in_random({GENERATOR: "", "order =": "torch.cuda.manual_seed(seed)\norder ="}),
        says="""The seed goes to the GPU's generator, but the shuffle draws from another one, so the
        split changes from call to call. Each device has a generator of its own. Look at which one
        your seeding call reaches.""",
    ),
    Mistake("bare-squeeze", in_random({"data[rows, :-1]": "data[rows, :-1].squeeze()"})),
    Mistake(
        "len-counts-wrong-thing",
        in_ordered({"len(x)": "x.shape[-1]"}),
        in_random({"first, second =": "n = data.shape[1]\nfirst, second ="} | BY_N),
        in_random(
            {"order = torch.randperm(len(data)": "n = data.shape[1]\norder = torch.randperm(n"}
            | BY_N
        ),
        says="""Your cuts follow the number of columns, where they should follow the number of rows.
        Look at which axis you measure.""",
    ),
    Mistake(
        "len-hard-coded",
        in_random({"order = torch.randperm(len(data)": "n = 9\norder = torch.randperm(n"} | BY_N),
        says="""Your parts always hold nine rows in all, as in the worked example, however many rows
        there are. Look for a fixed number where the length of the data belongs.""",
    ),
    Mistake(
        "input-modified",
        in_ordered({"return": "if y.ndim == 1:\n    y.unsqueeze_(1)\nreturn"}),
    ),
]
