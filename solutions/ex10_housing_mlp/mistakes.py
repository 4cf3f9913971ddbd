"""Known mistakes in ex10."""

from families import BACKWARD, RESET, STEP
from modules import class_mistakes, module_mistake

from grader import Mistake, Variant

MEAN, STD = "train_x.mean(dim=0)", "train_x.std(dim=0)"
LAYERS = "self.output(torch.relu(self.hidden(x)))"
HIDDEN = "nn.Linear(n_features, 100)"
SCALED = "standardize(train_x, x)[1]"
NET = "Net(train_x.shape[1], 1)"
EPOCHS = "for _ in range(25):"
FAST_SGD = {"Adam": "SGD", "lr=0.01": "lr=2.0"}
PREDICTION = "model(scaled(x))"


def in_standardize(change):
    return Variant("standardize", change)


def in_net(wrong):
    return Variant("Net", {LAYERS: wrong})


def in_fit(change, epochs=25):
    """Each variant is trained whenever a mistake is to be named, so few epochs save time."""
    return Variant("fit", change | {"range(25)": f"range({epochs})"})


def with_layers(layers):
    return {NET: f"nn.Sequential({layers.format('nn.Linear(12, 100)', 'nn.Linear(100, 1)')})"}


MISTAKES = [
    Mistake(
        "scaled-before-split",
        in_standardize({MEAN: "torch.cat([train_x, test_x]).mean(dim=0)"}),
        says="""The test rows help to set the mean or the spread, so something about them reaches
        training and the test error flatters the model. Look at which rows the statistics are taken
        from.""",
    ),
    Mistake(
        "scaler-refit-on-test",
        in_standardize({"(test_x - mean) / std": "(test_x - test_x.mean(0)) / test_x.std(0)"}),
        in_fit({SCALED: "standardize(x, x)[1]"}, epochs=1),
        says="""New rows are scaled by their own statistics. The same house then looks different in
        every batch, and unlike anything that the model was trained on. Look at where the mean and
        the spread for new rows come from.""",
    ),
    Mistake(
        "divides-by-variance",
        in_standardize({STD: "train_x.var(dim=0)"}),
        says="""Wide columns come out narrow and narrow ones wide, because each is divided by the
        square of its spread. That square is the variance; look at which statistic the task asks
        for.""",
    ),
    Mistake(
        "one-mean-for-all",
        in_standardize({MEAN: "train_x.mean()", STD: "train_x.std()"}),
        in_standardize({MEAN: "train_x.mean()"}),
        in_standardize({STD: "train_x.std()"}),
        in_fit({SCALED: "(x - train_x.mean()) / train_x.std()"}),
        says="""One mean or one spread is used for the whole table, so the columns stay as unlike
        each other as they were. Each column needs its own. Look at which axis the statistics are
        taken over.""",
    ),
    Mistake(
        "constant-column",
        in_standardize({"torch.where(std > 0, std, 1)": "std"}),
        says="""A column that never varies has a spread of zero, and 0 / 0 is NaN. One NaN reaches
        every weight in the first step. Look at what such a column should be divided by.""",
    ),
    Mistake(
        "input-modified",
        in_standardize({"(test_x - mean)": "test_x.sub_(mean)"}),
        in_standardize({"(train_x - mean) / std": "train_x.sub_(mean).div_(std)"}),
        in_fit({"reshape(-1, 1)": "reshape(-1, 1).sub_(1) + 1"}, epochs=1),
    ),
    *class_mistakes("Net"),
    module_mistake(
        "layers-in-plain-list", Variant("Net", {HIDDEN: f"[{HIDDEN}]", "hidden(x)": "hidden[0](x)"})
    ),
    module_mistake(
        "layers-built-in-forward",
        Variant("Net", {HIDDEN: "None", "self.hidden(x)": "nn.Linear(x.shape[1], 100).to(x)(x)"}),
        in_net("self.output(torch.relu(nn.Linear(x.shape[1], 100).to(x)(x)))"),
    ),
    module_mistake(
        "parameter-unregistered",
        Variant(
            "Net",
            {HIDDEN: "torch.randn(n_features, 100)", "self.hidden(x)": "x @ self.hidden.to(x)"},
        ),
    ),
    module_mistake("size-argument-ignored", Variant("Net", {"100, n_outputs": "100, 1"})),
    module_mistake("dropout-always-on", in_net(f"nn.functional.dropout({LAYERS})")),
    Mistake(
        "no-activation",
        in_net("self.output(self.hidden(x))"),
        in_fit(with_layers("{}, {}")),
        says="""Your linear layers follow each other directly, and a linear function of a linear
        function is still a line. The hidden layer adds nothing until something bends its output.
        Look at what stands between the layers, and whether its result is used.""",
    ),
    module_mistake(
        "activation-on-output",
        in_net(f"{LAYERS}.relu()"),
        in_net(f"{LAYERS}.sigmoid()"),
        in_net("self.output(self.hidden(x)).relu()"),
    ),
    module_mistake(
        "activation-on-input",
        in_net(LAYERS.replace("(x)", "(x.relu())")),
        in_net("self.output(self.hidden(x.relu()))"),
    ),
    Mistake(
        "bare-squeeze",
        in_net(f"{LAYERS}.squeeze()"),
        in_fit({PREDICTION: f"{PREDICTION}.squeeze()"}, epochs=1),
    ),
    Mistake(
        "features-unscaled",
        in_fit({SCALED: "x"}),
        says="""Your first layer is given the raw features, whose columns differ in size by a factor
        of thousands. No learning rate suits them all, so training crawls or ends in NaN. Look at
        what the network gets, both in training and when it predicts.""",
    ),
    Mistake("broadcast-target", in_fit({"train_y.reshape(-1, 1)": "train_y"})),
    Mistake("zero-grad-missing", in_fit({RESET: "pass"})),
    Mistake(
        "zero-grad-per-epoch",
        in_fit({RESET: "pass", EPOCHS: f"{EPOCHS}\n    {RESET}"} | FAST_SGD, epochs=2),
        says="""The gradients are cleared once an epoch, so each batch's step also follows those of
        the batches before it. Look at which of the two loops clears them.""",
    ),
    Mistake("step-outside-loop", in_fit({f"    {STEP}": STEP}, epochs=5)),
    Mistake("step-missing", in_fit({STEP: "pass"}, epochs=1)),
    Mistake("backward-missing", in_fit({BACKWARD: "pass"}, epochs=1)),
    Mistake("cleared-before-step", in_fit({STEP: f"{RESET}\n{STEP}"}, epochs=1)),
    Mistake(
        "optimizer-on-other-model", in_fit({"model.parameters()": f"{NET}.parameters()"}, epochs=1)
    ),
    Mistake("wrong-sign", in_fit({"lr=0.01": "lr=0.01, maximize=True"}, epochs=1)),
    Mistake(
        "lr-too-high",
        in_fit(FAST_SGD, epochs=1),
        says="""The loss grows instead of falling, because each step overshoots the minimum by more
        than the one before. The steps are too long for this data. Look at the learning rate, and at
        whether the loss is a sum or a mean.""",
    ),
    Mistake(
        "eval-mode-missing",
        in_fit(with_layers("{}, nn.ReLU(), nn.Dropout(), {}") | {"model.eval()": "pass"}, epochs=1),
    ),
    Mistake("dtype-mismatch", in_fit({".to(train_x)": ".to(train_x.device)"}, epochs=1)),
    Mistake("gpu-assumed", in_fit({".to(train_x)": ".cuda()"})),
    Mistake(
        "removed-dataset",
        raises=r"(?s)^(Import|Attribute)Error: .*load_boston",
        says="""`load_boston` has been removed from scikit-learn. `fit` is given its rows as
        arguments, so it has nothing to load; for your own experiments there is `housing.csv`.""",
    ),
]
