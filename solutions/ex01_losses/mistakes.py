"""Known mistakes in ex01."""

from families import squared_error_mistakes

from grader import Mistake, Variant

L1, MSE, HALF, ACCURACY = "l1_loss", "mse_loss", "half_squared_loss", "relative_accuracy"
MEAN = "errors.mean()"
ERROR = "(pred - target)"
ALIGNED = "target.reshape(pred.shape)"
HALF_ERROR = f"(pred - {ALIGNED})"
HALVES = f"{HALF_ERROR} ** 2 / 2"
MISS = "(target - pred).abs()"
RATIOS = f"({MISS} / target.abs())"
PAIRS = "(pred.reshape(-1, 1) - target.reshape(-1))"


def edit(function, old, new, **options):
    return Variant(function, {old: new}, **options)


def around_each_loss(template, **options):
    """Each of the three losses, with `template` wrapped round its result."""
    results = {L1: MEAN, MSE: MEAN, HALF: HALVES}
    return [edit(f, result, template.format(result), **options) for f, result in results.items()]


def reading_outside(function, old):
    """`old` with a variable of the file in place of the target."""
    header = f"import torch\ny = torch.tensor([5.0, 7.0])\ndef {function}"
    return Variant(function, {f"def {function}": header, old: old.replace("target", "y")})


MISTAKES = [
    *squared_error_mistakes(MSE, MEAN, "pred", "target", without="loss-class-called"),
    Mistake(
        "not-squared",
        edit(MSE, "** 2", "* 2"),
        edit(MSE, f"{ERROR} ** 2", "(target - pred) * 2"),
        edit(HALF, "** 2", ""),
        edit(HALF, "** 2", "* -1"),
        edit(HALF, "** 2", "* 2"),
        edit(HALF, " ** 2", ".abs()"),
    ),
    Mistake(
        "abs-missing",
        edit(L1, ".abs()", ""),
        edit(L1, f"{ERROR}.abs()", "target - pred"),
        edit(ACCURACY, MISS, "(target - pred)"),
        edit(ACCURACY, MISS, ERROR),
    ),
    Mistake(
        "sum-not-mean",
        edit(L1, MEAN, "errors.sum()"),
        edit(ACCURACY, ".mean()", ".sum()"),
        edit(ACCURACY, f"1 - {RATIOS}.mean()", f"(1 - {RATIOS}).sum()"),
    ),
    Mistake(
        "broadcast-target",
        edit(L1, ERROR, PAIRS),
        edit(HALF, ALIGNED, "target"),
        edit(HALF, HALVES, f"({ERROR} ** 2 / 2).mean(1, keepdim=True)"),
        edit(
            HALF,
            HALVES,
            f"({ERROR} ** 2 / 2).reshape(pred.shape)",
            raises=r"is invalid for input of size (16|25|36|49|64|81)$",
        ),
        edit(ACCURACY, "(target - pred)", "(target - pred.reshape(-1, 1))"),
    ),
    Mistake(
        "loss-off-graph",
        edit(L1, MEAN, f"{MEAN}.detach()"),
        edit(HALF, HALVES, f"({HALVES}).detach()"),
        edit(MSE, MEAN, f"{MEAN}.item()"),
        *around_each_loss("pred.new_tensor(({}).cpu().numpy())"),
    ),
    Mistake(
        "grad-flag-forced",
        edit(L1, MEAN, f"{MEAN}.detach().requires_grad_()"),
        edit(HALF, HALVES, f"({HALVES}).detach().requires_grad_()"),
    ),
    Mistake(
        "loss-reads-global",
        edit(L1, ERROR, "(pred - y_true)"),
        reading_outside(MSE, ERROR),
        reading_outside(HALF, ALIGNED),
        reading_outside(ACCURACY, MISS),
        says="""The function takes its targets from a variable outside it, instead of from its
        argument. That works only on your own example, and only while that variable exists. Compare
        the names in its body with its parameters.""",
    ),
    Mistake("shape-as-function", edit(HALF, "target.reshape", "target.shape")),
    Mistake(
        "bare-squeeze",
        edit(L1, ERROR, f"{ERROR}.squeeze()"),
        edit(MSE, ERROR, f"{ERROR}.squeeze()"),
        edit(HALF, HALF_ERROR, f"{HALF_ERROR}.squeeze()"),
        edit(HALF, HALF_ERROR, f"{HALF_ERROR}.squeeze().unsqueeze(-1)"),
        edit(HALF, ALIGNED, "target.squeeze().unsqueeze(1)"),
    ),
    Mistake(
        "input-modified",
        edit(L1, ERROR, "pred.sub_(target)"),
        edit(MSE, ERROR, "target.sub_(pred)"),
        edit(HALF, ALIGNED, "target.resize_(pred.shape)"),
        edit(ACCURACY, "target.abs()", "target.abs_()"),
    ),
    Mistake(
        "signed-denominator",
        edit(ACCURACY, "target.abs()", "target"),
    ),
    Mistake(
        "classifier-metric", edit(ACCURACY, f"1 - {RATIOS}", "(pred == target).to(pred.dtype)")
    ),
    Mistake(
        "eval-builds-graph",
        edit(ACCURACY, ".item()", ""),
        says="""The accuracy comes back as a tensor that still carries the graph of `pred`. A score
        is only read, so its graph wastes memory, and NumPy and matplotlib refuse it. Look at how to
        take the number out.""",
    ),
    Mistake("gpu-assumed", edit(MSE, ERROR, "(pred.cuda() - target.cuda())")),
    Mistake("stale-name", edit(L1, MEAN, "diff.mean()")),
    Mistake(
        "builtin-shadowed",
        edit(L1, f"errors = {ERROR}.abs()", f"errors = abs = abs{ERROR}"),
    ),
]
