"""Known mistakes in ex03."""

from families import BACKWARD, RESET, STEP, optimizer_loop_mistakes, squared_error_mistakes

from grader import Mistake, Variant

PRODUCT = "x @ weight + bias"
ERROR = "((y - pred).abs() / y.abs()).mean()"
NO_GRAD = "with torch.no_grad():"
LOSS = "((pred - train_y) ** 2).mean()"
NOTE_LOSS = "losses.append(loss.item())"
SGD = "torch.optim.SGD([weight, bias], lr=lr)"
SCORE = "evaluate(val_x, val_y, weight, bias)"
LOOP = "for _ in range(max_epochs):"
REBIND = "weight, bias = weight - lr * weight.grad, bias - lr * bias.grad"


def in_predict(wrong, **options):
    return Variant("predict", {PRODUCT: wrong}, **options)


def in_evaluate(old, new):
    return Variant("evaluate", {old: new})


def in_training(change, **options):
    return Variant("train_batched", change, **options)


def evaluating_after(lines):
    """`evaluate`, with a backward pass and then `lines` before it returns."""
    score = f"accuracy = 1 - {ERROR}.item()"
    backward = "if pred.requires_grad:\n    ((pred - y) ** 2).mean().backward()"
    ending = f"{score}\n{backward}\n    {lines}\nreturn accuracy"
    return Variant("evaluate", {NO_GRAD: "if True:", f"return 1 - {ERROR}.item()": ending})


def without_autograd(steps):
    """Training by hand, in which the first errors are used for all of `steps` steps."""
    update = (
        f"error = 2 * lr * {steps} * (pred - train_y).detach()\n"
        "weight, bias = weight - train_x.T @ error / len(error), bias - error.mean()"
    )
    return in_training({BACKWARD: "pass", "return weight": f"{update}\nreturn weight"})


MISTAKES = [
    Mistake(
        "bare-squeeze",
        in_predict(f"({PRODUCT}).squeeze()"),
        in_predict(f"({PRODUCT}).squeeze().unsqueeze(1)"),
    ),
    Mistake("view-for-transpose", in_predict("(weight.T @ x.reshape(-1, len(x))).T + bias")),
    Mistake("gpu-assumed", in_predict("x.cuda() @ weight + bias")),
    Mistake("stale-name", in_predict("x @ w_best + bias")),
    Mistake(
        "abs-missing",
        in_evaluate("(y - pred).abs()", "(y - pred)"),
        in_evaluate("(y - pred).abs()", "(pred - y)"),
        in_evaluate(ERROR, "((y - pred) / y).mean()"),
        in_evaluate(ERROR, "((pred - y) / y).mean()"),
    ),
    Mistake(
        "signed-denominator",
        in_evaluate("y.abs()", "y"),
    ),
    Mistake("sum-not-mean", in_evaluate(".mean()", ".sum()")),
    Mistake(
        "broadcast-target",
        in_evaluate("(y - pred)", "(y - pred.flatten())"),
    ),
    Mistake("classifier-metric", in_evaluate(f"1 - {ERROR}", "(pred == y).float().mean()")),
    Mistake("targets-as-input", in_evaluate("predict(x,", "predict(y,")),
    Mistake(
        "eval-builds-graph", Variant("evaluate", {NO_GRAD: "if True:", ".mean().item()": ".mean()"})
    ),
    Mistake("eval-leaks-gradient", evaluating_after("pass")),
    Mistake("eval-updates-weights", evaluating_after("weight.data -= 0.01 * weight.grad")),
    Mistake(
        "input-modified",
        in_evaluate("y.abs()", "y.abs_()"),
        in_training({"return weight": "train_y -= pred.detach()\nreturn weight"}),
    ),
    *squared_error_mistakes("train_batched", LOSS, "pred", "train_y"),
    *optimizer_loop_mistakes("train_batched", rows="len(train_x)"),
    Mistake(
        "update-rebinds",
        in_training({STEP: f"{NO_GRAD}\n    {REBIND}"}),
        in_training({STEP: REBIND}),
        in_training({STEP: f"{REBIND}\nweight.grad.zero_()"}, raises="'NoneType' object has no"),
    ),
    Mistake(
        "non-leaf-parameter",
        in_training({"1, requires_grad=True)": "1, requires_grad=True) * 1"}),
        in_training(
            {"1, requires_grad=True)": "1, requires_grad=True) * 1", SGD: "None", RESET: "pass"}
            | {STEP: "weight.data -= lr * weight.grad"}
        ),
    ),
    Mistake("dtype-mismatch", in_training({"train_x.new_ones(": "train_x.float().new_ones("})),
    Mistake("lr-ignored", in_training({"lr=lr": "lr=0.01"})),
    Mistake(
        "settings-replaced",
        in_training({"SGD": "Adam"}),
        in_training({"lr=lr": "lr=lr, momentum=0.9"}),
        in_training({"range(max_epochs)": "range(50)"}),
    ),
    Mistake(
        "step-outside-loop",
        in_training({STEP: "pass", "return weight": f"{STEP}\nreturn weight"}),
        without_autograd("1"),
        in_training({STEP: "pass", RESET: "pass", "return weight": f"{STEP}\nreturn weight"}),
    ),
    Mistake(
        "forward-outside-loop",
        without_autograd("max_epochs"),
        in_training(
            {"pred = predict(train_x, weight, bias)": "pass"}
            | {LOOP: f"pred = predict(train_x, weight, bias)\n{LOOP}"},
            raises="a second time|modified by an inplace operation",
        ),
        in_training(
            {"pred = predict(train_x, weight, bias)": "pass", "backward()": "backward(None, True)"}
            | {LOOP: f"pred = predict(train_x, weight, bias)\n{LOOP}"}
        ),
    ),
    Mistake("history-holds-graph", in_training({"loss.item()": "loss"})),
    Mistake(
        "loss-after-step",
        in_training(
            {NOTE_LOSS: "pass"}
            | {STEP: f"{STEP}\npred = predict(train_x, weight, bias)\nlosses.append({LOSS}.item())"}
        ),
    ),
    Mistake("targets-as-input", in_training({"predict(train_x,": "predict(train_y,"})),
    Mistake("wrong-split-scored", in_training({SCORE: "evaluate(train_x, train_y, weight, bias)"})),
    Mistake(
        "scored-before-step",
        in_training({f"if {SCORE}": "if accuracy", BACKWARD: f"accuracy = {SCORE}\n{BACKWARD}"}),
        says="""Training stops one epoch late, because the accuracy that decides is the one from
        before the step. Look at where in the epoch you evaluate.""",
    ),
]
