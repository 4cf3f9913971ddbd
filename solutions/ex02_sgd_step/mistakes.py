"""Known mistakes in ex02."""

from families import CLEARS_NONE

from grader import Mistake, Variant

GRADIENTS = "return 2 * error * x, 2 * error"
UPDATE = "p -= lr * p.grad"
CLEAR = "p.grad = None"
GUARD = "if p.grad is not None:"
EACH_TENSOR = "for p in params:"
LOSS = "(w * x + b - y) ** 2"
BACKWARD = "loss.backward()"
STEP = "sgd_step([w, b], lr)"
EPOCHS = "while epochs < max_epochs:"
EACH_PAIR = "for x, y in train:"
COUNT = "epochs += 1"
MISS = "abs(y - (w * x + b).item())"
MISSES = f"misses = [{MISS} / abs(y) for x, y in val]"
RESULT = "return w.item()"
NEW_WEIGHT = "w = torch.tensor(1.0, requires_grad=True)"
NEW_BIAS = "b = torch.tensor(0.0, requires_grad=True)"
RESET = "w.grad = b.grad = None"
REBIND = "w, b = w - lr * w.grad, b - lr * b.grad"


def returning(wrong):
    return Variant("gradients", {GRADIENTS: f"return {wrong}"})


def with_autograd(change, ending="w.grad.item(), b.grad.item()", **options):
    """`gradients` as it is written with autograd, with `change` applied."""
    lines = (
        "w, b = (torch.tensor(value, requires_grad=True) for value in (w, b))\n"
        f"loss = {LOSS}\n{BACKWARD}\nreturn {ending}"
    )
    for old, new in change.items():
        lines = lines.replace(old, new)
    return Variant("gradients", {GRADIENTS: lines}, **options)


def in_step(change, **options):
    return Variant("sgd_step", change, **options)


def in_training(change, **options):
    return Variant("train_per_sample", change, **options)


def by_hand(update=UPDATE, tensors="w, b", then=RESET):
    """A step written out in the training loop."""
    return f"with torch.no_grad():\n    for p in [{tensors}]:\n        {update}\n{then}"


def in_both(update):
    """A wrong update, in `sgd_step` and in the training loop."""
    return in_step({UPDATE: update}), in_training({STEP: by_hand(update)})


def before_training(lines):
    """Statements of the file, outside any function."""
    return {"def train_per_sample": f"{lines}\ndef train_per_sample"}


MISTAKES = [
    Mistake(
        "half-factor",
        returning("error * x, error"),
        in_training({LOSS: f"{LOSS} / 2"}),
        says="""Your gradients are exactly half of what they should be. They belong to half the
        squared error, which some textbooks prefer; this task uses the plain square. Look at the
        loss, or at the derivative of a square.""",
    ),
    Mistake(
        "not-squared",
        *(returning(f"{slope} * x, {slope}") for slope in (1.0, -1.0, 2.0)),
        *(in_training({LOSS: loss}) for loss in ("w * x + b - y", "abs(w * x + b - y)")),
        in_training({"** 2": "* 2"}),
        says="""Your gradients do not grow with the error, so they belong to a loss without the
        square. Look at what happens to the error before the gradient is taken.""",
    ),
    Mistake("wrong-sign", *in_both("p += lr * p.grad")),
    Mistake(
        "wrong-sign",
        returning("-2 * error * x, -2 * error"),
        says="""Both gradients have the right size but the wrong sign. A gradient points to where
        the loss grows; it is the step that goes the other way. Look at which way round the error is
        taken.""",
    ),
    Mistake("value-for-gradient", *in_both("p -= lr * p")),
    Mistake(
        "value-for-gradient",
        returning("w, b"),
        says="""You return w and b themselves instead of their gradients. Autograd leaves a tensor's
        value alone, and stores the gradient in an attribute of it.""",
    ),
    Mistake(
        "targets-as-input",
        Variant("gradients", {"error = w * x": "x = y\nerror = w * x"}),
        Variant("gradients", {"error = w * x": "x, y = y, x\nerror = w * x"}),
        in_training({EACH_PAIR: "for y, x in train:"}),
        in_training({MISS: MISS.replace("w * x", "w * y")}),
        says="""The model is applied to y instead of x. Look at which of the two is multiplied by w,
        and at the order in which you unpack them.""",
    ),
    Mistake(
        "stale-grad-at-start",
        Variant(
            "gradients",
            """
            KEPT = torch.zeros(2, requires_grad=True)
            def gradients(w, b, x, y):
                KEPT.data = torch.tensor([w, b])
                ((KEPT[0] * x + KEPT[1] - y) ** 2).backward()
                return KEPT.grad.tolist()
            """,
        ),
        in_training({EPOCHS: f"x, y = train[0]\n({LOSS}).backward()\n{EPOCHS}"}),
        says="""A gradient from an earlier `backward` is still in `.grad` when this work begins, and
        the new one is added to it. Look for a trial run, or for tensors that outlive a call.""",
    ),
    Mistake(
        "loss-off-graph",
        with_autograd({BACKWARD: "loss.detach().backward()"}),
        with_autograd({BACKWARD: "loss.item().backward()"}),
        in_training({BACKWARD: "loss.detach().backward()"}),
        in_training({BACKWARD: "loss.item().backward()"}),
    ),
    Mistake(
        "grad-flag-forced",
        with_autograd({BACKWARD: "loss.detach().requires_grad_().backward()"}),
        in_training({BACKWARD: "loss.detach().requires_grad_().backward()"}),
    ),
    Mistake(
        "non-leaf-parameter",
        with_autograd({"True)": "True).double()"}),
        in_training({NEW_WEIGHT: f"{NEW_WEIGHT}.double()"}),
        in_training({NEW_BIAS: f"{NEW_BIAS} * 0.01"}),
    ),
    Mistake(
        "backward-missing",
        with_autograd({BACKWARD: "pass"}, "w.grad, b.grad"),
        with_autograd({BACKWARD: "pass"}, raises=r"NoneType"),
        in_training({BACKWARD: "pass"}),
        in_training({BACKWARD: "pass", STEP: by_hand()}, raises=r"^TypeError: .*NoneType"),
    ),
    Mistake(
        "update-rebinds",
        in_step({UPDATE: "p = p - lr * p.grad"}),
        in_step({UPDATE: "p = p - lr * p.grad", CLEAR: "p.grad.zero_()"}),
        in_training({STEP: by_hand("p = p - lr * p.grad")}),
        in_training({STEP: f"{REBIND}\nw.grad.zero_()"}),
        in_training({STEP: f"with torch.no_grad():\n    {REBIND}"}, raises="does not require grad"),
        in_training({STEP: f"new_w = w.item() - lr * w.grad.item()\n{RESET}"}),
        says="""The new value is computed, but it lands in a new object, and the parameter itself is
        left behind. `p = p - step` only binds a name, and a method such as `sub` returns a copy.
        Look at where the result of your update ends up.""",
    ),
    Mistake("update-tracked", in_step({"with torch.no_grad():": "if True:"})),
    Mistake("subtracts-new-value", *in_both("p -= p - lr * p.grad")),
    Mistake("lr-ignored", *in_both("p -= 0.01 * p.grad")),
    Mistake(
        "divided-twice",
        in_step({UPDATE: f"{UPDATE} / len(params)"}),
        in_training({STEP: by_hand(f"{UPDATE} / len(train)")}),
        says="""Your steps point the right way, but they are divided by the length of a list. There
        is nothing to average here: each gradient is used whole. Look for the division.""",
    ),
    Mistake(
        "bias-not-updated",
        in_step({EACH_TENSOR: "for p in params[:1]:"}),
        in_step({EACH_TENSOR: "for p in params[:-1]:"}),
        says="""The first tensor moves, but the last one, usually the bias, stays where it was. Look
        at which tensors your loop reaches, and whether it ends early.""",
    ),
    Mistake("bias-not-updated", in_training({STEP: by_hand(tensors="w")})),
    Mistake(
        "step-missing",
        in_step({UPDATE: "pass"}),
        in_training({STEP: "pass"}),
        in_training({BACKWARD: "pass", STEP: "pass"}),
        says="""The parameters never change, because no update is made. A gradient only says which
        way to go. Look for the line that takes the step, and whether it really runs.""",
    ),
    Mistake(
        "cleared-before-step",
        in_step({UPDATE: f"{CLEAR}\n{UPDATE}"}),
        in_step({UPDATE: f"p.grad.zero_()\n{UPDATE}"}),
        in_training({STEP: f"{RESET}\n{STEP}"}),
        in_training({STEP: f"w.grad.zero_(), b.grad.zero_()\n{by_hand()}"}),
    ),
    Mistake("grads-never-cleared", in_step({CLEAR: "pass"})),
    Mistake("zero-grad-missing", in_training({STEP: by_hand(then="")})),
    Mistake(
        "one-grad-cleared",
        in_step({CLEAR: "params[0].grad = None"}),
        says="""Some of the tensors keep their gradient after the step, so their next step would
        follow the old one too. Look at which tensors the clearing reaches, and how far it is
        indented.""",
    ),
    Mistake(
        "one-grad-cleared",
        *(in_training({STEP: by_hand(then=f"{name}.grad = None")}) for name in "wb"),
    ),
    Mistake(
        "zero-grad-per-epoch",
        in_training({STEP: by_hand(then=""), COUNT: f"{COUNT}\n{RESET}"}),
        says="""The gradients are cleared once an epoch, so within an epoch each step also follows
        all the earlier pairs. Look at which loop the clearing is in.""",
    ),
    Mistake(
        "none-grad-not-skipped",
        in_step(
            {GUARD: "if True:"},
            raises=r"^TypeError: .*None|'NoneType' .* '(data(?!.*zero_)|mul|clone)",
        ),
        says="""A tensor whose `.grad` is None is updated like the others, and None is no number.
        That is the state of a parameter that is frozen, or that the loss did not use. Look at what
        the task says about those.""",
    ),
    Mistake(
        "clears-missing-grad",
        in_step(
            {GUARD: f"if p.grad is None:\n    p.grad.zero_()\n{GUARD}"},
            raises=CLEARS_NONE,
        ),
        in_training({BACKWARD: f"w.grad.zero_()\n{BACKWARD}"}, raises=CLEARS_NONE),
    ),
    Mistake(
        "step-outside-loop",
        in_step({EACH_TENSOR: "for p in params[-1:]:"}),
        *(
            in_training(reset | {STEP: "pass", line: f"{STEP}\n{line}"})
            for line in (COUNT, RESULT)
            for reset in ({}, {BACKWARD: f"{RESET}\n{BACKWARD}"})
        ),
    ),
    Mistake(
        "forward-outside-loop",
        in_training(
            {f"loss = {LOSS}": "pass", EPOCHS: f"x, y = train[0]\nloss = {LOSS}\n{EPOCHS}"},
            raises="a second time|modified by an inplace operation",
        ),
        in_training(
            {LOSS: "dw * w + db * b", EPOCHS: f"dw, db = gradients(1, 0, *train[0])\n{EPOCHS}"}
        ),
    ),
    Mistake(
        "iterator-exhausted",
        in_training({EPOCHS: f"train = iter(train)\n{EPOCHS}"}),
        says="""Only the first epoch sees any pairs. An iterator, such as the result of `zip` or
        `iter`, is empty once it has been read to the end. Look at what the inner loop runs over,
        and where that is made.""",
    ),
    Mistake(
        "argument-shadowed",
        in_training(before_training("DATA = [(2.0, 5.0)]") | {"y in train:": "y in DATA:"}),
        says="""Training does not use the pairs that it is given. It seems to read a variable from
        outside, or to overwrite its argument. Look at what the inner loop runs over.""",
    ),
    Mistake(
        "state-leaks-between-runs",
        in_training(
            {NEW_WEIGHT: "pass", NEW_BIAS: "pass"} | before_training(f"{NEW_WEIGHT}\n{NEW_BIAS}")
        ),
        says="""A second run carries on from what the first one left behind. Something that training
        changes lives outside the function. Look at where w and b are made.""",
    ),
    Mistake(
        "caller-data-shuffled",
        in_training({COUNT: f"{COUNT}\ntrain.reverse()"}),
        says="""Your function reorders the caller's own list. Shuffling is common in SGD, but this
        task takes the pairs in the order given. Look for a shuffle or a sort.""",
    ),
    Mistake(
        "input-modified",
        in_training({RESULT: f"train += val\n{RESULT}"}),
        says="""Your function changes a list that it was given, so the caller's data is different
        afterwards. `+=`, `pop` and assigning to an item all work on the list itself.""",
    ),
    Mistake(
        "settings-replaced",
        in_training({"< max_epochs": "< 50"}),
        in_training({"> target": "> 0.99"}),
    ),
    Mistake(
        "eval-updates-weights",
        in_training({COUNT: f"{COUNT}\nfor x, y in val:\n    ({LOSS}).backward()\n    {STEP}"}),
    ),
    Mistake(
        "eval-leaks-gradient",
        *(
            in_training({COUNT: f"{COUNT}\nfor x, y in val:\n    ({LOSS} / {count}).backward()"})
            for count in (1, "len(val)")
        ),
    ),
    Mistake(
        "history-holds-graph",
        in_training({"w.item(), b.item()": "w, b"}),
        in_training({"w.item(), b.item()": "w.item(), b"}),
        says="""You return a parameter that still takes part in autograd, where a plain number is
        asked for. NumPy and matplotlib refuse such a tensor. Keep just the number.""",
    ),
    Mistake("wrong-split-scored", in_training({"y in val]": "y in train]"})),
    Mistake(
        "abs-missing",
        *(
            in_training({MISS: f"{sign}{MISS.removeprefix('abs')}", "abs(y) for": f"{size} for"})
            for sign in "+-"
            for size in ("abs(y)", "y")
        ),
    ),
    Mistake(
        "signed-denominator",
        in_training({"/ abs(y)": "/ y"}),
    ),
    Mistake(
        "sum-not-mean",
        in_training({" / len(misses)": ""}),
        in_training({"1 - sum(misses) / len(misses)": "len(misses) - sum(misses)"}),
    ),
    Mistake(
        "classifier-metric",
        in_training({"1 - sum(misses)": "sum(miss == 0 for miss in misses)"}),
    ),
    Mistake(
        "scored-before-step",
        in_training({MISSES: "pass", EACH_PAIR: f"{MISSES}\n{EACH_PAIR}"}),
        says="""The accuracy that decides is measured before the epoch's steps, so training runs one
        epoch too long. Look at where in the epoch you compute it.""",
    ),
    Mistake("gpu-assumed", in_step({"lr * p.grad": "lr * p.grad.cuda()"})),
    Mistake("stale-name", in_training({"y in val]": "y in held_out]"})),
]
