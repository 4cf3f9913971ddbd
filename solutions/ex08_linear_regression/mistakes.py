"""Known mistakes in ex08."""

from families import CLEARS_NONE
from shuffling import batch_mistakes, batching_mistake

from grader import Mistake, Variant

PRODUCT = "X @ w + b"
ERROR = "(y_hat - y.reshape(y_hat.shape))"
HALF_SQUARE = f"{ERROR} ** 2 / 2"
NO_GRAD = "with torch.no_grad():"
UPDATE = "p -= lr * p.grad / batch_size"
REBIND = "p = p - lr * p.grad / batch_size"
CLEAR = "p.grad = None"
EPOCHS = "for _ in range(epochs):"
DRAW = "order = torch.randperm(len(features))"
BATCHES = "for rows in order.split(batch_size):"
BATCH_LOSS = "squared_loss(linreg(features[rows], w, b), labels[rows])"
FULL_LOSS = "squared_loss(linreg(features, w, b), labels).mean()"
BACKWARD = "loss.backward()"
STEP = "sgd([w, b], lr, len(rows))"
NOTE = "losses.append("
NO_GRADIENT = r"^TypeError: unsupported operand type\(s\) for [*/]: .*NoneType"
NO_METHOD = "^AttributeError: 'NoneType' object has no attribute '(zero_|data|fill_|detach_?)'"


def in_loss(wrong, **options):
    return Variant("squared_loss", {HALF_SQUARE: wrong}, **options)


def in_sgd(change, **options):
    return Variant("sgd", change, **options)


def in_train(change, **options):
    return Variant("train", change, **options)


def by_hand(update="p -= lr * p.grad / len(rows)", then="w.grad = b.grad = None", over="(w, b)"):
    """The change that writes the step out in `train`, instead of calling `sgd`."""
    return {STEP: f"{NO_GRAD}\n    for p in {over}:\n        {update}\n    {then}"}


def reporting(total):
    """`train`, with a history made from the list `means` of an epoch's batch losses."""
    collect = f"{BACKWARD}\nmeans.append(loss.item() / len(rows))"
    return in_train({DRAW: f"{DRAW}\nmeans = []", BACKWARD: collect, f"{FULL_LOSS}.item()": total})


def all_pairs(pred, target):
    return f"(linreg(features[rows], w, b){pred} - labels[rows]{target}) ** 2 / 2"


MISTAKES = [
    Mistake(
        "reseeded-between-draws",
        Variant(
            "synthetic_data",
            {name: f"torch.manual_seed(0)\n{name}" for name in ("features =", "noise =")},
        ),
        says="""The noise is a scaled copy of the features, not a draw of its own. Setting a seed
        rewinds the generator, so the same numbers come again. Look at how often you seed.""",
    ),
    Mistake(
        "size-argument-ignored",
        Variant("init_params", {"randn(num_inputs": "randn(2"}),
        Variant("synthetic_data", {"len(w)": "2"}),
        says="""A tensor of yours has the same width however many inputs are asked for, so it fits
        only one data set. Look for a fixed number where the argument belongs.""",
    ),
    Mistake(
        "non-leaf-parameter",
        Variant("init_params", {"1)).requires_grad_()": "1, requires_grad=True))"}),
        in_train({"p.detach().to(features).requires_grad_()": "p.to(features)"}),
        in_train({".requires_grad_()": ".requires_grad_() * 1"}),
    ),
    Mistake(
        "dtype-mismatch",
        Variant("synthetic_data", {"w.new_empty(num_examples, l": "torch.empty(num_examples, l"}),
        in_train({".to(features)": ".to(features.device)"}),
    ),
    Mistake("bare-squeeze", Variant("linreg", {PRODUCT: f"({PRODUCT}).squeeze()"})),
    Mistake(
        "view-for-transpose", Variant("linreg", {PRODUCT: "(w.T @ X.reshape(-1, len(X))).T + b"})
    ),
    Mistake(
        "broadcast-target",
        Variant("synthetic_data", {"w.new_empty(num_examples)": "w.new_empty(num_examples, 1)"}),
        says="""There are N times N labels for N rows. When a column of shape (N, 1) meets a flat
        tensor of shape (N,), broadcasting silently makes a square table. Print the shapes of the
        product and of the noise.""",
    ),
    Mistake(
        "broadcast-target",
        in_loss("(y_hat - y) ** 2 / 2"),
        in_loss("((y_hat - y) ** 2 / 2).reshape(y_hat.shape)"),
        in_train({BATCH_LOSS: f"({all_pairs('', '')})"}),
        in_train({BATCH_LOSS: f"({all_pairs('', '')} / len(rows))"}),
        in_train({BATCH_LOSS: f"({all_pairs('.flatten()', '')})"}),
        in_train({FULL_LOSS: "((linreg(features, w, b) - labels) ** 2 / 2).mean()"}),
    ),
    Mistake(
        "not-squared",
        *(in_loss(wrong) for wrong in (f"{ERROR} / 2", f"-{ERROR} / 2", f"{ERROR}.abs() / 2")),
        in_loss(f"{ERROR} * 2 / 2"),
    ),
    Mistake(
        "loss-off-graph",
        in_loss(f"({HALF_SQUARE}).detach()"),
        in_train({BACKWARD: "loss.detach().backward()"}),
    ),
    Mistake(
        "grad-flag-forced",
        in_loss(f"({HALF_SQUARE}).detach().requires_grad_()"),
        in_train({BACKWARD: "loss.detach().requires_grad_().backward()"}),
    ),
    Mistake("shape-as-function", in_loss("(y_hat - y.shape(y_hat.shape)) ** 2 / 2")),
    Mistake(
        "loss-reads-global",
        in_loss(
            "(y_hat - torch.ones(1000).reshape(y_hat.shape)) ** 2 / 2",
            raises=r"invalid for input of size \d\d|size of tensor . \(\d+\) must match",
        ),
        in_loss(
            "(y_hat - labels) ** 2 / 2",
            raises=r"^NameError: name '(labels?|targets?|y_train|train_y)' is not defined$",
        ),
    ),
    Mistake(
        "input-modified",
        in_loss("y.reshape(y_hat.shape).sub_(y_hat) ** 2 / 2"),
        in_train({"losses = []": "losses = []\nif labels.ndim == 1:\n    labels.unsqueeze_(1)"}),
    ),
    Mistake("update-tracked", in_sgd({NO_GRAD: "if True:"})),
    Mistake(
        "update-rebinds",
        in_sgd({UPDATE: REBIND}),
        in_sgd({UPDATE: REBIND, CLEAR: "p.grad.zero_()"}, raises=NO_METHOD),
        in_sgd({NO_GRAD: "if True:", UPDATE: REBIND, CLEAR: "print(p.grad)"}),
        in_train(by_hand("p = p - lr * p.grad / len(rows)")),
        in_train(
            {STEP: "w, b = (p - lr * p.grad / len(rows) for p in (w, b))"}, raises=NO_GRADIENT
        ),
        in_train(
            {STEP: f"{NO_GRAD}\n    w, b = (p - lr * p.grad / len(rows) for p in (w, b))"},
            raises="does not require grad",
        ),
        in_train({STEP: "w = w - lr * w.grad / len(rows)\nw.grad.zero_()"}, raises=NO_METHOD),
    ),
    Mistake(
        "cleared-before-step",
        in_sgd({UPDATE: f"p.grad.zero_()\n{UPDATE}"}),
        in_sgd({UPDATE: f"{CLEAR}\n{UPDATE}"}, raises=NO_GRADIENT),
        in_train({STEP: f"w.grad.zero_()\nb.grad.zero_()\n{STEP}"}),
    ),
    Mistake("grads-never-cleared", in_sgd({CLEAR: "pass"})),
    Mistake("zero-grad-missing", in_train(by_hand(then="pass"))),
    Mistake(
        "one-grad-cleared",
        *(in_sgd({CLEAR: f"if p is params[{n}]:\n    {CLEAR}"}) for n in (0, -1)),
        *(in_train(by_hand(then=f"{name}.grad = None")) for name in "wb"),
    ),
    Mistake(
        "zero-grad-per-epoch",
        in_train(by_hand(then="pass") | {DRAW: f"{DRAW}\nw.grad = b.grad = None"}),
        says="""The gradients are cleared once an epoch, so each step also follows the batches
        before it. Each `backward` adds to `.grad`. Look at which loop the clearing is in.""",
    ),
    Mistake(
        "clears-missing-grad",
        in_train({BACKWARD: f"w.grad.zero_()\n{BACKWARD}"}, raises=CLEARS_NONE),
    ),
    Mistake(
        "backward-missing",
        in_train({BACKWARD: "pass"}, raises=NO_GRADIENT),
        in_train({BACKWARD: "pass", STEP: "pass"}),
    ),
    Mistake("step-missing", in_train({STEP: "pass"})),
    Mistake(
        "step-outside-loop",
        in_train({STEP: "pass", NOTE: f"{STEP}\n{NOTE}"}),
        in_train({STEP: "pass", BACKWARD: "pass", NOTE: f"{BACKWARD}\n{STEP}\n{NOTE}"}),
        in_train({STEP: "pass", "return": f"{STEP}\nreturn"}),
    ),
    Mistake(
        "forward-outside-loop",
        in_train(
            {BATCH_LOSS: "squared_loss(pred[rows], labels[rows])"}
            | {BATCHES: f"pred = linreg(features, w, b)\n{BATCHES}"},
            raises="a second time|modified by an inplace operation",
        ),
    ),
    Mistake("wrong-sign", in_sgd({"-=": "+="}), in_train({STEP: STEP.replace("lr", "-lr")})),
    Mistake("subtracts-new-value", in_sgd({"-= lr": "-= p - lr"})),
    Mistake("value-for-gradient", in_sgd({"lr * p.grad": "lr * p"})),
    Mistake(
        "bias-not-updated",
        in_sgd({"in params:": "in params[:1]:"}),
        in_train({"sgd([w, b]": "sgd([w]"}),
    ),
    Mistake("lr-ignored", in_sgd({"lr *": "0.03 *"}), in_train({", lr, len": ", 0.03, len"})),
    Mistake(
        "divided-twice",
        in_sgd({"/ batch_size": "/ batch_size / batch_size"}),
        in_train({".sum()": ".mean()"}),
    ),
    Mistake(
        "batch-size-ignored",
        in_sgd({" / batch_size": ""}),
        says="""Your step follows the total gradient of the batch where it should follow the
        average, so it is `batch_size` times too long. The loss was summed; look at which argument
        `sgd` never uses.""",
    ),
    Mistake(
        "sum-not-mean",
        in_train({"lr, len(rows))": "lr, 1)"}),
        in_train({".mean().item()": ".sum().item()"}),
    ),
    Mistake(
        "settings-replaced",
        in_train({"range(epochs)": "range(3)"}),
        in_train({"losses = []": "losses, batch_size = [], 10"}),
    ),
    *batch_mistakes("train"),
    batching_mistake(
        "batch-end-off-by-one",
        in_train(
            {"len(rows))": "batch_size)"}
            | {BATCHES: "for rows in [order[i : i + batch_size + 1] for i in STARTS]:"}
            | {"STARTS": "range(0, len(order), batch_size)"}
        ),
    ),
    batching_mistake(
        "iterator-exhausted",
        in_train(
            {DRAW: "pass", BATCHES: "for rows in batches:"}
            | {EPOCHS: f"{DRAW}\nbatches = iter(order.split(batch_size))\n{EPOCHS}"}
        ),
    ),
    batching_mistake("last-batch-as-epoch", reporting("means[-1]")),
    batching_mistake("unweighted-batch-mean", reporting("sum(means) / len(means)")),
    batching_mistake("batch-means-over-n", reporting("sum(means) / len(features)")),
    Mistake("history-holds-graph", in_train({".mean().item()": ".mean()"})),
    Mistake("eval-leaks-gradient", in_train({NOTE: f"{FULL_LOSS}.backward()\n{NOTE}"})),
]
