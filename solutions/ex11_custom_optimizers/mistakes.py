"""Known mistakes in ex11.

One that a check names by itself is recognised in all three classes, so it needs few variants.
"""

from grader import Mistake, Variant

CLASSES = ("Momentum", "RMSprop", "Adam")
READ = "g, state = p.grad, self.state[p]"
SKIP = "if p.grad is None:"
UPDATE = 'p -= group["lr"] * '
GROUPS = "for group in self.param_groups:"
OLD_M, OLD_V = 'state.get("m", 0)', 'state.get("v", 0)'
COUNT = 't = state.get("t", 0) + 1'
M_HAT, V_HAT = "m / (1 - beta1**t)", "v / (1 - beta2**t)"


def momentum(change, **options):
    return Variant("Momentum", change, **options)


def rmsprop(change):
    return Variant("RMSprop", change)


def adam(change):
    return Variant("Adam", change)


def in_each(change, **options):
    return [Variant(name, change, **options) for name in CLASSES]


def in_either_moment(first, second):
    """Adam with a change to its first moment, to its second, and to both."""
    return [adam(first), adam(second), adam(first | second)]


def with_root(wrong):
    """RMSprop and Adam, with `wrong` where they divide by the root of `{v}`."""
    return [
        Variant(name, {f"/ ({v}.sqrt() + eps)": wrong.format(v=v)})
        for name, v in (("RMSprop", "v"), ("Adam", "v_hat"))
    ]


def flipped(decay, old):
    return {f"{decay} * {old} + (1 - {decay})": f"(1 - {decay}) * {old} + {decay}"}


MISTAKES = [
    # The update
    Mistake("wrong-sign", *in_each({"p -= ": "p += "})),
    Mistake("subtracts-new-value", *in_each({"p -= ": "p -= p - "})),
    Mistake(
        "value-for-gradient",
        *in_each({READ: "g, state = p.detach().clone(), self.state[p]"}),
        says="""Your steps depend on where a parameter is, and not on its gradient. The formula
        gets the parameter's own value where the gradient belongs. Look at what you read from
        `p`.""",
    ),
    Mistake("lr-ignored", momentum({'"lr": lr': '"lr": 0.01'}), adam({UPDATE: "p -= "})),
    Mistake("update-tracked", rmsprop({"@torch.no_grad()": ""})),
    Mistake("update-rebinds", momentum({"p -= ": "p = p - "}), adam({"p -= ": "p = p.data - "})),
    Mistake(
        "result-discarded",
        momentum({f"{UPDATE}v": 'p.add(v, alpha=-group["lr"])'}),
        rmsprop({"+ (1 - decay) * g**2": "+ 0 * g\nv.addcmul(g, g, value=1 - decay)"}),
        says="""A line in `step` computes a new tensor and throws it away. Methods such as `add` and
        `mul` leave their tensor as it is; only the versions that end in `_` change it. Look for a
        call whose result is not assigned to anything.""",
    ),
    Mistake(
        "step-missing",
        momentum({f"{UPDATE}v": "pass"}),
        says="""`step` does its arithmetic, but none of it ever reaches a parameter. Look at the
        last line of the formula, and at which tensor it changes.""",
    ),
    Mistake(
        "none-grad-not-skipped",
        *in_each({SKIP: "if False:"}, raises=r"^(Type|Attribute|Runtime)Error: .*None"),
        *in_each(
            {"continue": "pass", READ: f"{READ}\ng = torch.zeros_like(p) if g is None else g"}
        ),
        says="""A parameter without a gradient is not skipped. `.grad` is None for one that is
        frozen or took no part in the loss, and that is not the same as a gradient of zero. Look at
        what `step` does before it touches such a parameter or its state.""",
    ),
    Mistake(
        "input-modified",
        momentum(
            {f"v = decay * {OLD_V} + g": 'v = state["v"].mul_(decay).add_(g) if state else g'}
        ),
        rmsprop({"g / (v.sqrt() + eps)": "g.div_(v.sqrt() + eps)"}),
        says="""`step` changes the gradient that it should only read. Methods that end in `_` work
        in place, and a gradient that is stored without a copy is still the same tensor as `.grad`.
        Look at everything that happens to the gradient.""",
    ),
    # The base class and the state
    Mistake(
        "no-super-init",
        momentum({"super().__init__(params, ": "self.settings = (params, "}),
        raises=r"^AttributeError: '\w+' object has no attribute '(param_groups|state|defaults)'",
        says="""The base class has not been set up, so `param_groups` and `state` do not exist. A
        constructor of your own replaces the inherited one instead of adding to it. Look at what
        yours has to call first.""",
    ),
    Mistake(
        "group-settings-ignored",
        momentum({'group["lr"]': 'self.defaults["lr"]'}),
        adam({'group["betas"]': 'self.defaults["betas"]'}),
        says="""A setting that one parameter group has for itself makes no difference. The
        constructor's values are only defaults, and each entry of `self.param_groups` holds those
        that apply to its tensors. Look at where `step` reads its settings.""",
    ),
    Mistake(
        "state-reset-each-call",
        *in_each({READ: "g, state = p.grad, {}"}),
        *in_either_moment({OLD_M: "0"}, {OLD_V: "0"}),
        says="""The first step is right, but later ones ignore the gradients that came before. What
        should build up over the steps starts from zero each time. Look at where it is created, and
        at whether its new value is stored for the next call.""",
    ),
    Mistake(
        "state-leaks-between-runs",
        momentum(
            {
                "def __init__": "memory = {}\ndef __init__",
                "self.state[p]": "self.memory.setdefault(p, {})",
            }
        ),
        adam(
            {"def __init__": "t = 0\ndef __init__", GROUPS: f"Adam.t += 1\n{GROUPS}"}
            | {COUNT: "t = Adam.t"}
        ),
        says="""A new optimizer is affected by the steps that another one took. Its memory lives in
        a place that they share, such as a global, a class attribute, a default argument or the
        parameter itself. Look at where the base class keeps state.""",
    ),
    Mistake(
        "optimizer-state-dropped",
        rmsprop({"self.state[p]": 'vars(self).setdefault("memory", {}).setdefault(p, {})'}),
        momentum({"self.state[p]": "self.state[id(p)]"}),
        adam({GROUPS: f'self.t = getattr(self, "t", 0) + 1\n{GROUPS}', COUNT: "t = self.t"}),
        says="""An optimizer that is restored from `state_dict()` has forgotten some or all of its
        earlier steps. Only `self.param_groups` and `self.state` are saved, and state finds its
        tensor again only if the tensor itself is the key. Look at where each average and counter
        is kept.""",
    ),
    # The averages
    Mistake(
        "decay-flipped",
        momentum({f"decay * {OLD_V}": f"(1 - decay) * {OLD_V}"}),
        momentum({f"decay * {OLD_V} + g": f"(1 - decay) * {OLD_V} + decay * g"}),
        rmsprop(flipped("decay", OLD_V)),
        *in_either_moment(flipped("beta1", OLD_M), flipped("beta2", OLD_V)),
        adam({'group["betas"]': '[1 - beta for beta in group["betas"]]'}),
        says="""The past gets the weight that was meant for the new gradient: a decay has changed
        places with one minus itself. A decay near 1 should mean a long memory. Look at which factor
        multiplies the old value.""",
    ),
    Mistake(
        "momentum-damped",
        momentum({"+ g": "+ (1 - decay) * g"}),
        says="""Your steps are too short by a factor of one minus the momentum. Some textbooks make
        the velocity an average of the gradients, but torch's is a decaying sum. Compare what
        multiplies the gradient with the task's formula.""",
    ),
    Mistake(
        "average-seeded-with-gradient",
        momentum({OLD_V: 'state.get("v", g)'}),
        rmsprop({OLD_V: 'state.get("v", g**2)'}),
        *in_either_moment({OLD_M: 'state.get("m", g)'}, {OLD_V: 'state.get("v", g**2)'}),
        says="""What your optimizer remembers starts out at the first gradient, or its square. In
        torch's formulas it starts at zero, and the first gradient enters like any other. Look at
        how the state is created.""",
    ),
    Mistake(
        "multiplies-by-moment",
        *with_root("* ({v}.sqrt() + eps)"),
        *with_root("* ({v} + eps)"),
        says="""Your steps grow with the average of the squared gradient, where that average should
        scale them down. Large gradients then give huge steps. Look at the operator in front of it
        in the last line of the formula.""",
    ),
    Mistake(
        "eps-inside-root",
        *with_root("/ ({v} + eps).sqrt()"),
        says="""Your steps are off whenever `eps` is not tiny beside the gradients. You add it
        before taking the root, as some textbooks do, and torch adds it afterwards. Look at the
        brackets in the denominator.""",
    ),
    # Adam's bias correction
    Mistake(
        "correction-missing",
        *in_either_moment({M_HAT: "m"}, {V_HAT: "v"}),
        says="""At least one of Adam's averages is used as it is. Both start at zero, so they are
        too small in the early steps until they are corrected. Look at which versions of `m` and `v`
        the update uses.""",
    ),
    Mistake(
        "correction-without-power",
        *in_either_moment({"beta1**t": "beta1"}, {"beta2**t": "beta2"}),
        says="""The first step is right, but every later one is corrected as strongly as the first.
        The correction should fade as the steps are counted. Look at whether it uses the count, and
        whether that count really goes up.""",
    ),
    Mistake(
        "correction-stored",
        *in_either_moment({"m=m": "m=m_hat"}, {"v=v": "v=v_hat"}),
        says="""The first step is right, but a corrected average is then kept for the next one, so
        the corrections pile up. They are meant for the current update only. Look at what ends up
        in the state, and for a division in place.""",
    ),
    Mistake(
        "corrected-twice",
        *in_either_moment({M_HAT: f"{M_HAT} ** 2"}, {V_HAT: f"{V_HAT} ** 2"}),
        says="""A bias correction is applied twice, so the early steps have the wrong size. It can
        go into the averages or into the step size, but not into both. Count how often each
        `1 - beta ** t` is used.""",
    ),
    Mistake(
        "count-starts-late",
        adam({COUNT: 't = state.get("t", 1) + 1'}),
        says="""Your bias correction is one step ahead: the first update is corrected as if it were
        the second. Look at the value that the count starts from, and at when it goes up.""",
    ),
    Mistake(
        "count-per-parameter",
        adam({COUNT: 't = group["t"] = group.get("t", 0) + 1'}),
        says="""One step count is shared, but it goes up for every tensor, so the second tensor is
        corrected as if it were a step further on than the first. Each parameter's count should
        rise by one in a step. Look at where the count is kept, and in which loop it is raised.""",
    ),
]
