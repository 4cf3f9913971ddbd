"""Variants that fit every reference with a squared error, or with the usual optimizer loop."""

from grader import Mistake, Variant

STEP = "optimizer.step()"
RESET = "optimizer.zero_grad()"
BACKWARD = "loss.backward()"
CLEARS_NONE = r"^AttributeError: 'NoneType' object has no attribute .*\b(zero_|fill_|detach_?)\b"
_PARAMETERS = "optimizer.param_groups[0]['params']"
_RATE = "optimizer.param_groups[0]['lr']"


def squared_error_mistakes(
    function: str, right: str, pred: str, target: str, without: str = ""
) -> list[Mistake]:
    """Wrong forms of `right`, the mean squared error in `function`. `without` lists ids to omit."""
    error = f"({pred} - {target})"
    forms = {
        "broadcast-target": [f"(({pred}.reshape(-1, 1) - {target}.reshape(-1)) ** 2).mean()"],
        "sum-not-mean": [f"({error} ** 2).sum()"],
        "half-factor": [f"({error} ** 2).mean() / 2"],
        "root-taken": [f"({error} ** 2).mean().sqrt()"],
        "root-of-sum": [f"({error} ** 2).sum().sqrt() / {error}.numel()"],
        "square-of-mean": [f"{error}.mean() ** 2"],
        "not-squared": [f"{error}.mean()", f"-{error}.mean()", f"{error}.abs().mean()"],
        "loss-off-graph": [f"({error} ** 2).mean().detach()"],
        "grad-flag-forced": [f"({error} ** 2).mean().detach().requires_grad_()"],
        "loss-class-called": [f"torch.nn.MSELoss({pred}, {target})"],
        "shape-as-function": [f"(({pred} - {target}.shape({pred}.shape)) ** 2).mean()"],
    }
    return [
        Mistake(id, *(Variant(function, {right: wrong}) for wrong in wrongs))
        for id, wrongs in forms.items()
        if id not in without.split()
    ]


def by_hand(update: str, parameters: str = _PARAMETERS) -> str:
    """A manual step, which runs `update` on each parameter `p` at the rate `rate`."""
    return f"rate = {_RATE}\nwith torch.no_grad():\n    for p in {parameters}:\n        {update}"


def optimizer_loop_mistakes(function: str, rows: str, without: str = "") -> list[Mistake]:
    """For a `function` with the lines RESET, BACKWARD and STEP. `rows` is its batch size.

    The optimizer must hold the weight first and the bias last.
    """
    changes = {
        "zero-grad-missing": [{RESET: "pass"}],
        "one-grad-cleared": [{RESET: f"{_PARAMETERS}[{n}].grad = None"} for n in (0, -1)],
        "cleared-before-step": [{STEP: f"{RESET}\n{STEP}"}],
        "backward-missing": [{BACKWARD: "pass"}],
        "step-missing": [{STEP: "pass"}],
        "optimizer-on-other-model": [
            {STEP: f"torch.optim.SGD([p.detach().clone() for p in {_PARAMETERS}], 0.1).step()"}
        ],
        "wrong-sign": [{STEP: by_hand("p += rate * p.grad")}],
        "bias-not-updated": [{STEP: by_hand("p -= rate * p.grad", f"{_PARAMETERS}[:-1]")}],
        "value-for-gradient": [{STEP: by_hand("p -= rate * p")}],
        "subtracts-new-value": [{STEP: by_hand("p -= p - rate * p.grad")}],
        "divided-twice": [{STEP: by_hand(f"p -= rate * p.grad / {rows}")}],
        "update-rebinds": [{STEP: by_hand("p = p - rate * p.grad")}],
        "update-tracked": [{STEP: f"for p in {_PARAMETERS}:\n    p -= {_RATE} * p.grad"}],
    }
    mistakes = [
        Mistake(id, *(Variant(function, change) for change in each)) for id, each in changes.items()
    ]
    zeroed = {RESET: f"for p in {_PARAMETERS}:\n    p.grad.zero_()"}
    mistakes.append(Mistake("clears-missing-grad", Variant(function, zeroed, raises=CLEARS_NONE)))
    return [mistake for mistake in mistakes if mistake.id not in without.split()]
