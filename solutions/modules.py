"""Texts and variants that the exercises on `nn.Module` share."""

from families import STEP, by_hand, optimizer_loop_mistakes

from grader import Mistake, Variant

_SAYS = {
    "no-super-init": """Your module is used before `nn.Module` has set itself up, so it has nowhere
        to keep parameters and layers. Writing your own `__init__` replaces the base class's. Look
        at what the first line of yours should call.""",
    "forward-not-found": """Calling a module runs its method `forward`, and torch finds none on your
        class. Check the spelling, and that the `def` is indented exactly as far as `__init__`.""",
    "return-dedented": """A `return` line stands outside every method, so Python cannot compile the
        class. Look at how far it is indented, compared with the body of `forward`.""",
    "layers-in-plain-list": """Your module keeps layers or parameters in an ordinary Python
        container, where `parameters()` does not look. They work in `forward`, but are never
        trained, moved or saved. Look at attributes, or at the containers in `torch.nn`.""",
    "layers-built-in-forward": """`forward` makes new layers or parameters on every call, so
        whatever was learnt is thrown away. Look at which method should create them, and which
        should only use them.""",
    "parameter-unregistered": """One of your module's tensors is not among its `parameters()`, so no
        optimizer will see it. Only an `nn.Parameter` that is assigned to an attribute counts, and
        any operation on one gives a plain tensor again. Look at what exactly is assigned.""",
    "size-argument-ignored": """Your module's parameters have the same shapes when the constructor
        is given another size. Look for a fixed number where an argument belongs.""",
    "dropout-always-on": """The model gives different outputs for the same input, even in evaluation
        mode. `F.dropout` is a plain function that knows nothing of the module's mode. Look at its
        arguments, and at whether the task asks for dropout at all.""",
    "activation-on-input": """An activation is applied before the first layer. A ReLU there turns
        every negative input into zero, and the layers never see the difference. Look at the order
        of the steps in the model.""",
    "activation-on-output": """An activation is applied after the last layer, which limits the
        values that the model can predict. A regression needs the last layer's output as it is. Look
        at the order of the steps in the model.""",
    "argument-shadowed": """Your function reads data or a model from a variable outside itself,
        where it should use what it was given. That works on your own example only. Compare the
        names in its body with its parameters.""",
}
_RAISES = {
    "no-super-init": r"^AttributeError: (cannot assign \w+ before Module\.__init__"
    r"|'\w+' object has no attribute '_(parameters|modules|buffers|\w+_hooks)')",
    # torch's own containers have no `forward` either, and calling one is another mistake.
    "forward-not-found": r"Module \[(?!(Module|Parameter)(List|Dict)\])\w+\] is missing the requ",
    "return-dedented": r"^SyntaxError: .*'return' outside function",
}


def module_mistake(id: str, *variants: Variant) -> Mistake:
    return Mistake(id, *variants, says=_SAYS[id], raises=_RAISES.get(id))


def class_mistakes(name: str) -> list[Mistake]:
    """For a class whose `forward` is one line. They are then recognised in the other ones too."""
    changes = {
        "no-super-init": {"super().__init__()": "pass"},
        "forward-not-found": {"def forward": "def foward"},
        "return-dedented": {"Tensor:\n        return": "Tensor:\n    pass\nreturn"},
    }
    return [module_mistake(id, Variant(name, change)) for id, change in changes.items()]


def full_batch_mistakes(name: str, x: str, y: str, loss: str) -> list[Mistake]:
    """For a function that trains `model` on `x` and `y`. `loss` is its formula, from `pred`."""
    loop, forward = "for _ in range(epochs):", f"pred = model({x})"
    changes = {
        "lr-ignored": [{"lr=lr": "lr=0.01"}],
        "settings-replaced": [
            {"optim.SGD": "optim.Adam"},
            {"optim.SGD": "optim.RMSprop"},
            {"lr=lr": "lr=lr, momentum=0.9"},
            {"range(epochs)": "range(20)"},
        ],
        "step-outside-loop": [{STEP: "pass", "return ": f"{STEP}\nreturn "}],
        "history-holds-graph": [{"append(loss.item())": "append(loss)"}],
        "loss-after-step": [{STEP: f"{STEP}\n{forward}\nloss = {loss}"}],
        "targets-as-input": [{forward: f"pred = model({y})"}],
    }
    reused = Variant(
        name,
        {forward: "pass", loop: f"{forward}\n{loop}"},
        raises="a second time|modified by an inplace operation",
    )
    rebound = Variant(
        name,
        {STEP: by_hand("p = p - rate * p.grad\n        p.grad.zero_()")},
        raises="'NoneType' object has no attribute '(zero_|data)'",
    )
    outside = {
        f"def {name}(": f"X = torch.ones(1)\ndef {name}(",
        forward: f"pred = model(X.to({x}).expand_as({x}))",
    }
    return [
        *optimizer_loop_mistakes(name, rows=f"len({x})"),
        *(Mistake(id, *(Variant(name, one) for one in each)) for id, each in changes.items()),
        Mistake("forward-outside-loop", reused),
        Mistake("update-rebinds", rebound),
        module_mistake("argument-shadowed", Variant(name, outside)),
    ]
