"""What the assertions of the toolkit say."""

from typing import Any

from grader.core.phrase import Phrase


class _Capitalised(str):
    """A template that may begin with a parameter, such as "the result"."""

    def format_map(self, parameters: Any) -> str:
        text = super().format_map(parameters)
        return text[:1].upper() + text[1:]


class _Sentence(Phrase):
    def __init__(self, template: str) -> None:
        super().__init__(_Capitalised(template))


class Kind(Phrase):
    """A value's type, as a beginner would say it."""

    NONE = "None"
    TENSOR = "a tensor"
    ARRAY = "a NumPy array"
    STRING = "a string"
    INT = "an int"
    OTHER = "a {name}"


class Shown(Phrase):
    """Notes within a value that is shown, and beside it."""

    IN_ALL = "... {count} in all"
    LONG = "{kind} of {count}"
    FROM_STEP = "from {step} {number}: {values}"
    BELOW = "below {limit:.6g}"
    AT_LEAST = "at least {level:.6g}"
    AT_MOST = "at most {level:.6g}"
    FOR_SHARE = "{goal} for {share:.0%}"
    EITHER = "{first}, or {second}"
    REFERENCE = "Reference"
    YOURS = "Yours"


class Subject(Phrase):
    """The thing that is compared: the `what` of a sentence."""

    RESULT = "the result"
    ACCURACY = "the accuracy"
    LOSS = "loss"
    EPOCH = "epoch"
    EACH_ENTRY = "each entry of {what}"
    ITEM = "item {index} of {what}"
    KEY = "{key} in {what}"
    HISTORY = "the {what} history"
    NAMED_HISTORY = "the {what} history of {label}"
    GRADIENT = "the gradient for `{name}`"
    SLOPE = "the gradient for `{name}`, against finite differences,"
    TRAINING = "training"
    EVALUATION = "evaluation"
    OUTPUT = "the output of `{name}` in {mode} mode"
    SECOND_OUTPUT = "the output of a second call of `{name}` in {mode} mode"
    BLANK_OUTPUT = "with every parameter set to {fill}, the output of `{name}` in {mode} mode"
    INPUT_GRADIENT = "the gradient for the input of `{name}` in {mode} mode"
    OTHER_INPUT_GRADIENT = "the gradient for input {number} of `{name}` in {mode} mode"
    PARAMETER_GRADIENT = "the gradient for `{parameter}` of `{name}` in {mode} mode"
    BUFFER = "after two calls in training mode, the buffer `{buffer}` of `{name}`"
    START = "in a new `{name}`, the parameter `{parameter}`"
    PARAMETERS = "the parameters"
    PARAMETER = "the parameter `{name}`, flattened,"
    FIRST = "the first {what}"
    FIRST_STEP = "the first step of `{name}`"
    MOVE = "the change of `{name}` in {epochs} epochs"
    IN_FLOAT64 = "with float64 data, `{name}`"
    RESULT_OF = "the result of `{name}`"
    OUTPUT_OF = "the output of `{name}`"
    NUMBERED_OUTPUT_OF = "output {number} of `{name}`"
    NUMBERED_GRADIENT = "gradient {number} from `{name}`"


class Form(Phrase):
    """A wrong type, shape or the like. Practice keys hold these, to tell mistakes apart."""

    HAS_GRAPH = "{what} should be a plain number, but is still attached to a graph"
    NOT_ONE_NUMBER = "{what} should be one number, but has shape {shape}"
    NOT_A_NUMBER = "{what} should be a number, but is {kind}"
    NOT_NUMBERS = "{what} should be a list of numbers, but is {kind}"
    NOT_PARTS = "{what} should hold {count} values, but is {kind}"
    PART_COUNT = "{what} should hold {count} values, but holds {found}"
    NOT_A_DICT = "{what} should be a dict, but is {kind}"
    NOT_DATA = "{what} cannot be compared with {kind}, which is not data"
    OTHER = "{what} should be {expected}, but is {actual}"
    KEYS = "{what} should have the keys {expected}, but has {actual}"
    SHAPE = "{what} should have shape {expected}, but has {actual}"
    EITHER_SHAPE = "{first} or {second}"
    DTYPE = "{what} should have dtype {expected}, but has {actual}"
    DEVICE = "{what} should be on the device {expected}, but is on {actual}"
    CUT_OFF = "{what} is cut off from the graph, so no gradient can flow through it"
    ARGUMENT_CHANGED = "an argument changed"


class Pattern(Phrase):
    """What wrong numbers plainly show."""

    TWICE = "Yours is twice as large."
    HALF = "Yours is half as large."
    TIMES = "Yours is the right value times {factor:.4g}."
    DIVIDED = "Yours is the right value divided by {divisor}."
    OPPOSITE = "Yours has the opposite sign."
    TRANSPOSED = "Yours is transposed: its rows should be its columns."
    ONE_MORE = "That is one too many."
    ONE_LESS = "That is one too few."
    ALL_HIGHER = "Every entry is too high by {amount:.4g}."
    ALL_LOWER = "Every entry is too low by {amount:.4g}."
    ALL_ZERO = "Every entry of yours is 0."


class Toolkit(_Sentence):
    TITLE = "{text}"
    STATEMENT = "{text}."
    BOTH = "{first} {second}"
    NUMBER = "{what} should be {expected}, but is {actual}."
    ENTRIES = (
        "{what} differs in {wrong} of {size} entries. The first is at {index}: "
        "it should be {expected}, but is {actual}."
    )
    NO_GRADIENT = (
        "`backward` ran, but {what} was never filled in: the result is not connected to it."
    )
    SLOPE_TITLE = "The gradient for `{name}`, against finite differences"
    ARGUMENT_CHANGED = "`{name}` changed its argument `{argument}`."
    CHART_TITLE = "{what} by {step}"
    RUN_DIFFERS = "The {what} at {step} {number} should be {expected:.6g}, but is {actual:.6g}."
    RUN_AGREED = "It agrees with the reference up to {step} {number}."
    RUN_LENGTH = "The {what} history should have {expected} entries, but has {actual}."
    RUN_TOO_LONG = "Training should take 1 to {limit} {step}s, but took {actual}."
    RUN_ENDS_HIGH = "The {what} should end below {limit:.6g}, but ends at {actual:.6g}."
    SCORE = "{what} is {score:.6g}. It should be {goals}."
    POINTS = "This part earns {earned:.6g} of {out_of:.6g}."
    PARTIAL_SCORE = (
        "{what} is {score:.6g}. That earns {credit:.0%} of the points. It should be {goals}."
    )


class Modules(_Sentence):
    NOT_A_MODULE = "`{name}` should give an `nn.Module`."
    COUNT = "`{name}` should have {expected} trainable numbers in its parameters, but has {actual}."
    COUNT_AND_UNLISTED = (
        "`{name}` should have {expected} trainable numbers in its parameters, but has {actual}. "
        "`parameters()` does not look inside a plain list or dict: use `nn.ModuleList`."
    )
    NO_LAYOUT = (
        "The check cannot tell which parameter of `{name}` is which. Together they have the right "
        "size, but their shapes fit no layout that it knows."
    )
    NO_MATCH = (
        "With the same weights, `{name}` gives another output in {mode} mode than the reference. "
        "The check tried your parameters in other orders, transposed and fused, and none fits. "
        "Either a formula differs, or the check cannot tell which parameter is which."
    )
    NOT_RANDOM = (
        "In training mode, two calls of `{name}` should give different outputs, as with dropout. "
        "Yours are the same."
    )
    RANDOM_SIZE = (
        "In training mode, the output of `{name}` is on average {ratio:.2g} times as large as "
        "it should be."
    )
    RANDOM_SCATTER = (
        "In training mode, the output of `{name}` varies {ratio:.2g} times as much as it should. "
        "Look at where you drop values, and how many."
    )
    INPUT_CHANGED = "`{name}` changed its input."
    BUFFER_MISSING = (
        "`{name}` should keep `{buffer}` in a buffer, but has none of that size. "
        "Make one with `register_buffer`."
    )
    BUFFER_HAS_GRAPH = (
        "The buffer `{buffer}` of `{name}` is attached to a graph, which grows with every batch."
    )
    BUFFER_MOVED = "`{name}` changed its buffer `{buffer}` in evaluation mode."
    RANDOM_START = "{what} should always start with the same values, but is random."


class Loops(_Sentence):
    EPOCHS_IGNORED = "Training ran for {count} epochs whether it was asked for {first} or {second}."
    LENGTH = (
        "After {epochs} epochs, the {what} history should have {expected} entries, "
        "but has {actual}."
    )
    RATE_IGNORED = "The step is the same at half the learning rate."
    NO_MOVE = "The parameters did not move."
    COPY_TRAINED = "The loss changes, but the parameters do not. Is a copy of them trained?"
    TRAINED_IN_EVALUATION = (
        "{wrong} of {count} training passes ran in evaluation mode. "
        "The model was in that mode when it was passed in."
    )
    SCORED_IN_TRAINING = "The held-out rows were scored in training mode."
    SCORED_WITH_GRAPH = "Scoring the held-out rows built a graph, which nothing needs."
    DATA_CHANGED = "`{name}` changed its data."


class Ending(Phrase):
    """What became of the gradients in a loop that did not learn. Practice keys hold these words."""

    NO_BACKWARD = "`backward` never ran, so there were no gradients to follow"
    UNCONNECTED = "`backward` ran on a loss that is connected to nothing"
    UNUSED = "`backward` ran, but no update used the gradients"
    CLEARED = "the gradients were already cleared when the update read them"
    COMPUTED = "gradients were computed"
    NOT_STORED = "an update was computed, but not stored in them"
    OTHER_TENSORS = "the optimizer holds other tensors than those that received gradients"


class Misuse(Phrase):
    """For the author of a check."""

    NO_FULL_TIER = "the best of the tiers must give all the points: a share of 1"
    NOT_A_MODULE = "the reference's `{name}` does not give an `nn.Module`"
    RANDOM_BUFFER = "the reference's `{name}` has a random buffer or frozen parameter"
    RANDOM_OUTPUT = "the reference's `{name}` gives random outputs in evaluation mode"
    MODEL = "`model` must be a function of the data, as in `lambda x, y: nn.Linear(3, 1)`"
    CLAUSE = "`assert_training` has no clause `{clause}`. It has: {clauses}."
    FAILS_UNDER_SEED = "Under seed {seed}: {reason}"
    FRAGILE = (
        "{check} fails the reference once that rounds, or draws random numbers, another way "
        "(seed {seed}). {reason}"
    )
    CLOSE_CALL = "{check}: {what} is {score:.6g}, close to its threshold of {level:.6g}."
