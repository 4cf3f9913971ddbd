"""Known mistakes in ex05."""

from families import STEP, by_hand, squared_error_mistakes
from modules import class_mistakes, full_batch_mistakes, module_mistake

from grader import Mistake, Variant

WEIGHT = "nn.Parameter(torch.ones(in_features, 1))"
PRODUCT = "x @ self.weight + self.bias"
LAYER = "nn.Linear(in_features, out_features)"
CALL = "self.linear(x)"
LOSS = "((pred - y) ** 2).mean()"


def in_model(change):
    return Variant("LinearModel", change)


def in_net(change):
    return Variant("LinearNet", change)


def in_predict(change):
    return Variant("predict", change)


MISTAKES = [
    *class_mistakes("LinearModel"),
    module_mistake("parameter-unregistered", in_model({WEIGHT: f"{WEIGHT} * 1"})),
    module_mistake(
        "layers-in-plain-list",
        in_model({WEIGHT: f"[{WEIGHT}]", "@ self.weight": "@ self.weight[0]"}),
        in_net({LAYER: f"[{LAYER}]", CALL: "self.linear[0](x)"}),
    ),
    module_mistake(
        "layers-built-in-forward",
        in_model({WEIGHT: "None", "@ self.weight": "@ nn.Parameter(x.new_ones(x.shape[1], 1))"}),
        in_net({LAYER: "out_features", CALL: "nn.Linear(x.shape[1], self.linear)(x)"}),
        in_net({CALL: "nn.Linear(x.shape[1], self.linear.out_features).to(x)(x)"}),
    ),
    module_mistake(
        "size-argument-ignored",
        in_model({"ones(in_features,": "ones(1,"}),
        in_net({LAYER: "nn.Linear(in_features, 1)"}),
        Variant("make_sequential", {"(in_features, 1)": "(2, 1)"}),
    ),
    module_mistake(
        "dropout-always-on",
        in_model({PRODUCT: f"nn.functional.dropout({PRODUCT})"}),
        in_net({CALL: "self.linear(nn.functional.dropout(x, 0.1))"}),
    ),
    module_mistake("activation-on-input", in_net({CALL: "self.linear(x.relu())"})),
    module_mistake("activation-on-output", in_net({CALL: f"{CALL}.relu()"})),
    Mistake(
        "bare-squeeze",
        in_model({PRODUCT: f"({PRODUCT}).squeeze()"}),
        in_net({CALL: f"{CALL}.squeeze()"}),
        in_predict({"model(x)": "model(x).squeeze()"}),
    ),
    Mistake(
        "dtype-mismatch",
        in_model({"(in_features, 1)": "(in_features, 1).double()"}),
        Variant("fit", {"model(x)": "model(x.float())"}),
    ),
    Mistake("gpu-assumed", in_predict({"model(x)": "model.cuda()(x.cuda())"})),
    Mistake(
        "update-tracked",
        Variant("make_sequential", {"nn.init.zeros_(layer.bias)": "layer.bias.zero_()"}),
    ),
    *squared_error_mistakes("fit", LOSS, "pred", "y"),
    *full_batch_mistakes("fit", "x", "y", LOSS),
    Mistake("stuck-in-eval", Variant("fit", {"model.train()": "pass"})),
    Mistake(
        "none-grad-not-skipped",
        Variant("fit", {STEP: by_hand("p -= rate * p.grad")}, raises="NoneType"),
        says="""Your update uses the gradient of a parameter that has none. A frozen or unused
        parameter keeps None in `.grad`, even after `backward`. Look at what the loop should do with
        such a parameter.""",
    ),
    Mistake(
        "input-modified",
        Variant("fit", {"return losses": "y -= pred.detach()\nreturn losses"}),
        in_predict({"return model(x)": "output = model(x)\nx.zero_()\nreturn output"}),
    ),
    Mistake("eval-mode-missing", in_predict({"model.eval()": "pass"})),
    Mistake("eval-builds-graph", in_predict({"with torch.no_grad():": "if True:"})),
]
