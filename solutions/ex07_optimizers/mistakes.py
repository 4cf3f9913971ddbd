"""Known mistakes in ex07."""

from families import BACKWARD, RESET

from grader import Mistake, Variant

BUILD = "getattr(torch.optim, name)(params, lr=lr)"
MAKE = "optimizer = make_optimizer(name, model.parameters(), lr)"
FORWARD = "pred = model(x)"
LOSS = "((pred - y) ** 2).sum()"
LOOP = "for _ in range(epochs):"
EPOCH = "losses.append(optimizer.step(closure).item())"
END = "return losses"
COPY = "copy.deepcopy(model)"
NOTE_ONLY = "losses.append(closure().item())"
NOTE_AFRESH = "losses.append(((model(x) - y) ** 2).sum().item())"
SECOND_BACKWARD = "a second time|modified by an inplace operation"


def in_making(wrong):
    return Variant("make_optimizer", {BUILD: wrong})


def in_training(change, **options):
    return Variant("train_with", change, **options)


def with_loss(*wrong):
    return [in_training({LOSS: each}) for each in wrong]


def with_lbfgs(*lines, **options):
    """An epoch that is `lines` for LBFGS, and right for the others."""
    branch = "\n    ".join(lines)
    return in_training({EPOCH: f'if name == "LBFGS":\n    {branch}\nelse:\n    {EPOCH}'}, **options)


def with_closure(*body, before="pass", **options):
    """LBFGS gets a closure of its own."""
    inside = [f"    {line}" for line in body]
    step = EPOCH.replace("closure", "own")
    return with_lbfgs(before, "def own():", *inside, step, **options)


def in_compare(change):
    return Variant("compare", change)


MISTAKES = [
    # make_optimizer
    Mistake(
        "parameters-exhausted",
        in_making("{n: getattr(torch.optim, n)(params, lr=lr) for n in NAMES}[name]"),
        says="""An optimizer was given no parameters. `model.parameters()` is a generator, which is
        empty once something has read it, as the first of several optimizers does. Look at how often
        `params` is read.""",
    ),
    Mistake(
        "lr-ignored",
        in_making("getattr(torch.optim, name)(params)"),
        in_training({"parameters(), lr)": "parameters(), 0.01)"}),
        in_compare({"y, lr, epochs) for": "y, 0.01, epochs) for"}),
    ),
    Mistake(
        "settings-replaced",
        in_making(f'torch.optim.SGD(params, lr, momentum=0.9) if name == "SGD" else {BUILD}'),
        in_training({"make_optimizer(name,": 'make_optimizer("SGD",'}),
        in_training({"make_optimizer(name,": 'make_optimizer("Adam",'}),
        in_training({"range(epochs)": "range(10)"}),
    ),
    Mistake(
        "lbfgs-left-out",
        Variant("make_optimizer", {"not in NAMES": 'not in NAMES or name == "LBFGS"'}),
        with_lbfgs("continue"),
        with_lbfgs('raise ValueError("no LBFGS")', raises=r"(?i)^(Value|Key)Error: .*L-?BFGS"),
        in_compare({"for name in names": 'for name in names if name != "LBFGS"'}),
        says="""Seven optimizers are there, but LBFGS is missing. It is the awkward one, since its
        `step` needs a closure, but it belongs in the comparison. Look for where it is skipped, or
        where its error is swallowed.""",
    ),
    # The loss
    Mistake(
        "mean-not-sum",
        *with_loss("((pred - y) ** 2).mean()"),
        says="""Your loss is the average of the squared errors, but this task trains on their sum.
        That makes the loss and every gradient too small by a factor of the number of rows. torch's
        own losses average unless told otherwise; look at the reduction.""",
    ),
    Mistake("broadcast-target", *with_loss("((pred.flatten() - y) ** 2).sum()")),
    Mistake("half-factor", *with_loss(f"{LOSS} / 2")),
    Mistake(
        "root-taken",
        *with_loss(f"{LOSS}.sqrt()"),
        says="""Your loss is the square root of the summed squared error, as a norm gives. That has
        other values and other gradients. Look at what happens after the sum.""",
    ),
    Mistake(
        "square-of-mean",
        *with_loss("(pred - y).sum() ** 2"),
        says="""The errors are added up first and squared afterwards, so that an error of +1 and
        one of -1 cancel. Look at the order of the two operations.""",
    ),
    Mistake("not-squared", *with_loss("(pred - y).sum()", "(pred - y).abs().sum()")),
    Mistake("loss-off-graph", *with_loss(f"{LOSS}.detach()")),
    Mistake("grad-flag-forced", *with_loss(f"{LOSS}.detach().requires_grad_()")),
    Mistake("loss-class-called", *with_loss("nn.MSELoss(pred, y)")),
    Mistake("targets-as-input", in_training({FORWARD: "pred = model(y)"})),
    Mistake(
        "argument-shadowed",
        in_training({MAKE: f"x = x.new_tensor([[1], [2], [3]])\ny = 2 * x\n{MAKE}"}),
        says="""The losses do not depend on the data that is passed in. The function seems to train
        on variables from outside, which works only on your own example. Compare the names in its
        body with its parameters.""",
    ),
    Mistake("dtype-mismatch", in_training({FORWARD: "pred = model(x.float())"})),
    Mistake("input-modified", in_training({END: f"y -= model(x).detach()\n{END}"})),
    # The loop
    Mistake(
        "zero-grad-missing",
        in_training({RESET: "pass"}),
        in_training({RESET: "pass", EPOCH: f"{NOTE_ONLY}\noptimizer.step(closure)"}),
    ),
    Mistake("cleared-before-step", in_training({BACKWARD: f"{BACKWARD}\n{RESET}"})),
    Mistake(
        "backward-missing",
        in_training({BACKWARD: "pass"}),
        with_closure(RESET, FORWARD, f"return {LOSS}"),
    ),
    Mistake("step-missing", in_training({EPOCH: NOTE_ONLY})),
    Mistake(
        "step-outside-loop",
        in_training({EPOCH: NOTE_ONLY, END: f"optimizer.step(closure)\n{END}"}),
        in_training(
            {EPOCH: NOTE_ONLY, RESET: "pass", END: f"optimizer.step(lambda: 0)\n{END}"},
        ),
    ),
    Mistake("optimizer-on-other-model", in_training({"model.parameters": f"{COPY}.parameters"})),
    Mistake(
        "optimizer-rebuilt",
        in_training({EPOCH: f"{MAKE}\n{EPOCH}"}),
        with_lbfgs(MAKE, EPOCH),
        says="""The optimizer forgets its earlier steps: every epoch goes like a first one. Plain
        SGD remembers nothing and hides this, but the others keep their memory in the optimizer
        object. Look at where that object is made.""",
    ),
    Mistake(
        "forward-outside-loop",
        in_training({FORWARD: "pass", MAKE: f"{MAKE}\n{FORWARD}"}, raises=SECOND_BACKWARD),
        in_training(
            {EPOCH: "losses.append(optimizer.step(lambda: loss).item())"}
            | {LOOP: f"loss = closure()\n{LOOP}"}
        ),
    ),
    Mistake(
        "history-holds-graph",
        in_training({".item()": ""}),
        with_lbfgs("losses.append(optimizer.step(closure))"),
    ),
    Mistake(
        "loss-after-step",
        in_training({EPOCH: f"optimizer.step(closure)\n{NOTE_AFRESH}"}),
        with_lbfgs("optimizer.step(closure)", NOTE_AFRESH),
        with_lbfgs(
            "calls = []",
            "optimizer.step(lambda: calls.append(closure()) or calls[-1])",
            "losses.append(calls[-1].item())",
        ),
        says="""Your steps are right, but each loss is measured when the parameters have already
        moved. The task asks for the loss that an epoch starts from. With LBFGS, only the first call
        of the closure sees that one.""",
    ),
    Mistake("stuck-in-eval", in_training({LOOP: f"model.eval()\n{LOOP}"})),
    # The closure
    Mistake(
        "lbfgs-no-closure",
        in_training({EPOCH: f"{NOTE_ONLY}\noptimizer.step()"}),
        raises=r"step\(\) missing 1 required positional argument: 'closure'",
        says="""LBFGS is stepped like the other optimizers, but it cannot work from one gradient. It
        moves several times within a `step`, and needs a way to compute the loss again after each
        move. Look at what the task says about closures.""",
    ),
    Mistake(
        "closure-stale-forward",
        with_closure(
            RESET, f"loss = {LOSS}", BACKWARD, "return loss", before=FORWARD, raises=SECOND_BACKWARD
        ),
        with_closure("return loss", before="loss = closure()"),
        with_closure(
            *(RESET, f"loss = {LOSS}", "loss.backward(retain_graph=True)", "return loss"),
            before=FORWARD,
        ),
        says="""Your closure reuses a prediction or a loss that was made before it was called. LBFGS
        moves the parameters between its calls, so each call has to start again from the model.
        Look at which lines are inside the closure.""",
    ),
    Mistake(
        "closure-no-reset",
        in_training({RESET: "pass", EPOCH: f"{RESET}\n{EPOCH}"}),
        in_training({RESET: "pass", EPOCH: f"{RESET}\n{NOTE_ONLY}\noptimizer.step(closure)"}),
    ),
    Mistake(
        "closure-returns-nothing",
        with_closure("closure()", raises=r"^TypeError: float\(\) argument .* 'NoneType'"),
        says="""LBFGS called your closure and got None back. It uses the value of the loss as well
        as the gradients. Look at how the closure ends.""",
    ),
    Mistake(
        "history-in-closure",
        in_training(
            {EPOCH: "optimizer.step(closure)", BACKWARD: f"{BACKWARD}\nlosses.append(loss.item())"}
        ),
        says="""LBFGS gives far more losses than there are epochs. It calls the closure up to 20
        times in one `step`, so whatever the closure does happens that often. Look at where a loss
        is added to the history.""",
    ),
    # compare and best
    Mistake(
        "model-shared",
        in_compare({COPY: "model"}),
        in_compare({COPY: "model", "return {": f"model = {COPY}\nreturn {{"}),
        says="""Each optimizer carries on where the one before it stopped, so the later ones get a
        head start. They all train the same tensors. Assignment, `copy.copy` and `state_dict()` all
        share tensors with the original; look at how, and how often, you copy.""",
    ),
    Mistake(
        "different-starts",
        in_compare({COPY: "nn.Linear(x.shape[1], 1).to(x)"}),
        in_training({MAKE: f"model.reset_parameters()\n{MAKE}"}),
        says="""A run starts from newly made weights, not from those of the model that was passed
        in. The curves then compare starting points as much as optimizers. Look for a place where a
        model is built or initialised again.""",
    ),
    Mistake(
        "input-modified",
        in_compare({COPY: f"model if name == names[-1] else {COPY}"}),
        says="""The model that was passed to `compare` comes back trained, so a second comparison
        would start somewhere else. Training changes a model in place. Look at which runs use the
        original.""",
    ),
    Mistake(
        "nan-wins",
        Variant("best", {"min(finite,": "min(curves,"}),
        says="""A run that ended in NaN was picked as the best. Every `<`, `>` and `==` with NaN is
        false, so `min` and `sorted` keep it wherever it happens to stand, and `argmin` prefers it.
        Look at how to recognise such runs before you rank.""",
    ),
]
