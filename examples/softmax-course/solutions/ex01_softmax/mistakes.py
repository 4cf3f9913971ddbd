"""Known mistakes in ex01."""

from grader import Mistake, Variant

MISTAKES = [
    Mistake(
        "wrong-axis",
        Variant("softmax", {"amax(dim=1": "amax(dim=0", "sum(dim=1": "sum(dim=0"}),
        says="""Your columns add up to one, where your rows should. A row is one example, and its
        classes share the probability. Look at which axis you sum along.""",
    ),
    Mistake(
        "dropout-left-on",
        Variant("train_classifier", {"model.eval()": "model"}),
        says="""The model gives other logits each time, because dropout is still at work. A module
        starts in training mode, and stays in it until it is told otherwise. Look at the mode in
        which you return it.""",
    ),
]
