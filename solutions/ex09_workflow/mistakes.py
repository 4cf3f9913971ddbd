"""Known mistakes in ex09."""

from families import STEP
from modules import class_mistakes, full_batch_mistakes, module_mistake

from grader import Mistake, Variant

WEIGHT = "self.weight = nn.Parameter(torch.randn(1))"
BIAS = "self.bias = nn.Parameter(torch.randn(1))"
LINE = "self.weight * x + self.bias"
LOSS = "(pred - y_train).abs().mean()"
TEST_LOSS = "(model(x_test) - y_test).abs().mean()"
NO_GRAD = "with torch.no_grad():"
NOTE_TEST_LOSS = "test_losses.append(test_loss.item())"
STATE = "model.state_dict()"
READ = 'torch.load(path, map_location="cpu")'
FILL = f"model.load_state_dict({READ})"
WHOLE_MODEL_BOTH_WAYS = """
def save_model(model, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    torch.save(model, path)

def load_model(path):
    return torch.load(path, weights_only=False).eval()
"""


def in_model(change):
    return Variant("LinearRegressionModel", change)


def in_training(change, **options):
    return Variant("train", change, **options)


def in_saving(wrong):
    return Variant("save_model", {STATE: wrong})


def in_loading(change, **options):
    return Variant("load_model", change, **options)


def in_either_loss(*forms):
    """Each form of the loss of `{p}` against `{y}`, in the training half and in the test half."""
    halves = {LOSS: ("pred", "y_train"), TEST_LOSS: ("model(x_test)", "y_test")}
    return [
        in_training({right: form.format(p=p, y=y)})
        for form in forms
        for right, (p, y) in halves.items()
    ]


def after_testing(lines):
    return in_training({NO_GRAD: "if True:", NOTE_TEST_LOSS: f"{NOTE_TEST_LOSS}\n{lines}"})


MISTAKES = [
    *class_mistakes("LinearRegressionModel"),
    module_mistake("parameter-unregistered", in_model({WEIGHT: f"{WEIGHT} * 1"})),
    module_mistake(
        "layers-in-plain-list",
        in_model({BIAS: "self.bias = [nn.Parameter(torch.randn(1))]", LINE: f"{LINE}[0]"}),
    ),
    module_mistake(
        "layers-built-in-forward",
        in_model({BIAS: "pass", LINE: "self.weight * x + nn.Parameter(torch.randn(1))"}),
    ),
    Mistake("bare-squeeze", in_model({LINE: f"({LINE}).squeeze()"})),
    Mistake(
        "reseeded-between-draws",
        in_model({WEIGHT: f"torch.manual_seed(0)\n{WEIGHT}\ntorch.manual_seed(0)"}),
        says="""Your weight and bias start with the same number. Setting a seed rewinds the random
        stream, so the same draw comes out again. Look at who should set the seed, and how
        often.""",
    ),
    Mistake("abs-missing", *in_either_loss("({p} - {y}).mean()", "({y} - {p}).mean()")),
    Mistake("abs-missing", in_training({LOSS: "(pred - y_train).mean().abs()"})),
    Mistake("sum-not-mean", *in_either_loss("({p} - {y}).abs().sum()")),
    Mistake("broadcast-target", *in_either_loss("({p}[:, None] - {y}).abs().mean()")),
    Mistake("loss-off-graph", in_training({LOSS: f"{LOSS}.detach()"})),
    Mistake("grad-flag-forced", in_training({LOSS: f"{LOSS}.detach().requires_grad_()"})),
    Mistake("loss-class-called", in_training({LOSS: "nn.L1Loss(pred, y_train)"})),
    *full_batch_mistakes("train", "x_train", "y_train", LOSS),
    Mistake("gpu-assumed", in_training({"model.train()": "model.cuda().train()"})),
    Mistake("input-modified", in_training({"return ": "y_train -= pred.detach()\nreturn "})),
    Mistake("targets-as-input", in_training({"model(x_test)": "model(y_test)"})),
    Mistake(
        "wrong-split-scored",
        in_training({TEST_LOSS: "(model(x_train) - y_train).abs().mean()"}),
        in_training({TEST_LOSS: "loss"}),
        in_training({"model(x_test)": "model(x_train)"}),
    ),
    Mistake(
        "scored-before-step",
        in_training(
            {TEST_LOSS: "early", STEP: f"model.eval()\n{NO_GRAD}\n    early = {TEST_LOSS}\n{STEP}"}
        ),
        says="""Your test losses are one epoch behind, because each is taken before that epoch's
        step. Look at the order of the two halves of an epoch.""",
    ),
    Mistake("stuck-in-eval", in_training({"model.train()": "pass"})),
    Mistake("eval-mode-missing", in_training({"model.eval()": "pass"})),
    Mistake(
        "eval-builds-graph",
        in_training({NO_GRAD: "if True:"}),
        in_training({NO_GRAD: "if True:", "test_loss.item()": "test_loss"}),
    ),
    Mistake("eval-leaks-gradient", after_testing("test_loss.backward()")),
    Mistake("eval-updates-weights", after_testing(f"test_loss.backward()\n{STEP}")),
    Mistake(
        "whole-module-saved",
        in_saving("model"),
        in_loading(WHOLE_MODEL_BOTH_WAYS),
        says="""Your file holds the whole model, pickled, where the task asks for its state dict.
        Such a file is tied to your class's code, and `torch.load` refuses it by default. Look at
        what is handed to `torch.save`.""",
    ),
    Mistake(
        "method-saved",
        in_saving("model.state_dict"),
        says="""Your file holds the method `state_dict` itself, not the dict that it returns, and
        `torch.load` refuses that. Look at whether the method is called.""",
    ),
    Mistake(
        "wrapper-mismatch",
        in_saving(f"{{'model': {STATE}}}"),
        in_loading(
            {READ: f"{READ}['model']"},
            raises=r"^KeyError: '\w*(model|state|net|checkpoint|param)\w*'$",
        ),
        says="""Your code has the state dict under an outer key, as checkpoints often do, but this
        task's file holds the bare state dict. Whoever writes a file and whoever reads it have to
        agree on its layout. Print the keys of what is saved.""",
    ),
    Mistake(
        "dict-used-as-model",
        in_loading({"model.eval()": READ}),
        in_loading(
            {"model.eval()": f"{READ}.eval()"},
            raises=r"'\w*[dD]ict' object has no attribute '(eval|train|to|cpu|\w*state_dict)'",
        ),
        says="""What `torch.load` gives back is used as if it were the model. The file holds only a
        dict of names and numbers, with no code. Look at what has to be built before those numbers
        can be put to use.""",
    ),
    Mistake(
        "load-result-as-model",
        in_loading({FILL: f"model.eval()\nreturn {FILL}"}),
        in_loading({FILL: f"model = {FILL}"}, raises="'_IncompatibleKeys' object has no attribute"),
        says="""You keep what `load_state_dict` returns, which is only a report on missing and
        unexpected keys. The method changes the model in place. Look at which object you go on
        with.""",
    ),
    Mistake(
        "path-as-state",
        in_loading({READ: "path"}, raises=r"to be dict-like, got <class '(str|pathlib)"),
        says="""`load_state_dict` was given the file's name. It does not open files; it takes the
        dict that is inside one. Look at which function reads the file.""",
    ),
    Mistake(
        "mismatch-silenced",
        in_loading({READ: f"{READ}, strict=False"}),
        says="""A file whose names do not fit loads without complaint, and the model keeps its
        random start. `strict=False`, or catching the error, hides the problem without solving it.
        Look at what should happen when the weights cannot be loaded.""",
    ),
    Mistake(
        "no-eval-after-load",
        in_loading({"model.eval()": "model"}),
        says="""The loaded model is in training mode. A state dict does not record the mode, and
        every new module starts out training. Look at what is left to do once the weights are
        in.""",
    ),
]
