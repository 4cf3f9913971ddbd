"""Texts and variants for the exercises that shuffle rows and serve them in batches."""

from grader import Mistake, Variant

_SAYS = {
    "pairs-broken": """Rows come back with the targets of other rows, so there is nothing left to
        learn from them. This happens when features and targets are put in different orders. Look
        at whether one and the same order is applied to both.""",
    "swap-shuffle-on-tensor": """Some rows appear several times, and others are gone. Python's and
        NumPy's `shuffle` swap two items at a time, but the items of a tensor are views, so each
        swap overwrites one of them. Look at what kind of object you shuffle.""",
    "never-shuffled": """The rows are used in the order in which they are stored. Data is often
        sorted, by date or by target, so neighbouring rows are no fair sample. Look at whether a
        random order is drawn, and whether it is then used.""",
    "same-order-each-epoch": """The rows are shuffled, but in the same way on every pass. Look at
        whether the order is drawn only once, or a seed is set again before each draw.""",
    "caller-data-shuffled": """The tensor that was passed in is in another order afterwards, so the
        caller's rows no longer line up with anything else. Look for a shuffle or an assignment that
        works in place; `.numpy()` shares its memory with the tensor.""",
    "iterator-exhausted": """The first pass gets its batches, and the next one gets none. A
        generator or iterator can be read only once. Look at where it is made, and how often.""",
    "remainder-dropped": """When the batch size does not divide the number of rows, the rows that
        are left over are never used. Look at how the batches are counted, and what becomes of a
        short one.""",
    "batch-end-off-by-one": """Each batch has one row too many, and shares it with the next batch. A
        slice already stops just before its end; look at how you compute that end.""",
    "last-batch-as-epoch": """The loss that you report is that of the last batch alone, so it jumps
        about with whichever rows came last. Look at which rows your number covers.""",
    "batch-means-over-n": """Your loss is too small by about the batch size. Each batch's loss is a
        mean already, and their total is then divided by the number of rows. Look at what you add
        up, and what you divide it by.""",
    "unweighted-batch-mean": """A short last batch counts as much as a full one in your loss, so its
        rows weigh more than the others. An average of averages is right only for groups of equal
        size. Look at how many rows stand behind each number.""",
}


def batching_mistake(id: str, *variants: Variant) -> Mistake:
    return Mistake(id, *variants, says=_SAYS[id])


def shuffle_mistakes(function: str, table: str, without: str = "") -> list[Mistake]:
    """For a `function` with the line `order = torch.randperm(len(table))`, or that and options."""
    draw = f"order = torch.randperm(len({table})"
    stored = f"order = torch.arange(len({table}))"
    instead = {
        "swap-shuffle-on-tensor": f"import random\n{stored}\nrandom.shuffle(order)",
        "never-shuffled": stored,
        "same-order-each-epoch": f"torch.manual_seed(0)\n{draw})",
    }
    return [
        # What is left of the old line becomes a comment.
        batching_mistake(id, Variant(function, {draw: f"{lines}  # "}))
        for id, lines in instead.items()
        if id not in without.split()
    ]


def batch_mistakes(function: str) -> list[Mistake]:
    """For a `function` that takes `labels[rows]` for the `rows` in `order.split(batch_size)`."""
    split, starts = "order.split(batch_size)", "range(0, len(order), batch_size)"
    changes = {
        "pairs-broken": {"labels[rows]": "labels[order.argsort()[rows]]"},
        "remainder-dropped": {split: f"{split}[: len(order) // batch_size]"},
        "batch-end-off-by-one": {split: f"[order[i : i + batch_size + 1] for i in {starts}]"},
        "caller-data-shuffled": {
            f"for rows in {split}": "features[:], labels[:] = features[order], labels[order]\n"
            "for rows in torch.arange(len(order)).split(batch_size)"
        },
    }
    return shuffle_mistakes(function, "features") + [
        batching_mistake(id, Variant(function, change)) for id, change in changes.items()
    ]
