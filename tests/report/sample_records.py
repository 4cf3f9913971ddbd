"""Invented records for the views to show."""

import math

from grader.core.phrase import verbatim
from grader.core.record import (
    CheckResult,
    Curves,
    Finding,
    Fix,
    Gradients,
    Hold,
    Location,
    NamedMistake,
    Record,
    Series,
    Source,
)
from grader.report.summary import Directions

CODE = '''"""Batched training."""

import torch


def train(model, batches, lr: float = 0.1, epochs: int = 10) -> list[float]:
    """Fit the model.

    Return the loss of every step.
    """
    optimizer = torch.optim.SGD(model.parameters(), lr=lr)
    losses = []
    for _ in range(epochs):
        for x, y in batches:
            loss = ((model(x) - y) ** 2).mean()  # mean squared error
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
    return losses
'''
LINE = Location("ex03.py", 16, "            loss.backward()")
MISTAKE = NamedMistake(
    "zero-grad-missing",
    "`backward()` adds to the gradients that are already there, so each step also repeats "
    "all the earlier ones. Call `optimizer.zero_grad()` once a step.",
    LINE,
)
FINDING = Finding(
    location=LINE,
    evidence="repair",
    message=verbatim("Something is missing near this line. With it, the checks pass."),
    change=verbatim("A call has to be added."),
    check="test_steps[small]",
    mistake=MISTAKE.id,
    fix=Fix(16, 15, "            optimizer.zero_grad(set_to_none=True)\n"),
)
DIRECTIONS = Directions(
    grade="grade ex03",
    hint="grade hint ex03",
    task="grade show ex03",
    next_task="grade show ex04",
    file="exercises/ex03_batched_training/ex03.py",
    report="reports/ex03.html",
)
HOSTILE = (
    "<script>window.hacked=1</script><img src=x onerror=window.hacked=1>\"'></pre></style>"
    "[bold red]x[/nothing] :smile: {{7*7}} ]]> `<i>`\x1b[2J\x9b\x00\x07\u202e\ud800\uffff\r学"
)


def check(id="test_shape", status="passed", **fields):
    points = 2 if status == "passed" else 0
    defaults = {"title": f"Title of {id}", "hidden": False, "points": points, "max_points": 2}
    return CheckResult(id=id, status=status, **defaults | fields)


def record(*checks, **fields):
    defaults = {
        "exercise": "ex03",
        "title": "Batched training",
        "status": "graded",
        "score": sum(each.points for each in checks),
        "max_score": sum(each.max_points for each in checks) or 10,
        "submission": "ex03.py",
        "sources": [Source("ex03.py", CODE)],
    }
    return Record(checks=[*checks], **defaults | fields)


def series(label, values, is_reference=False):
    return Series(label, [*range(1, len(values) + 1)], values, is_reference)


def curves(*runs, parts_at=None, title="Training loss"):
    return Curves(title, "step", "loss", [*runs], parts_at)


def failing(**fields):
    right = [9 * 0.88**step + 0.01 for step in range(60)]
    wrong = right[:2] + [0.3 + 7 * math.cos(step / 4) ** 2 for step in range(2, 60)]
    loss = curves(series("yours", wrong), series("reference", right, True), parts_at=3)
    gradient = Gradients(
        "Gradient of `weight`",
        [20, 3],
        [0.5, -1.25, 0.0, 3.0, 1e-7],
        [0.5, -2.5, 0.0, None, 2e-7],
        [False, True, False, True, True],
    )
    blamed = {"status": "failed", "mistake": MISTAKE.id, "location": LINE}
    return record(
        check(title="`train` returns one loss a step"),
        check(
            "test_steps[small]",
            title="Every step matches the reference",
            case="small",
            message="The loss at step 3 differs from the reference's.",
            tried="`train(model, batches, lr=0.1)` on a line with noise",
            inputs={"x": "tensor([[0.12, 1.40],\n        [0.73, -0.20]])", "lr": "0.1"},
            shapes={"x": "tensor (2, 2)", "lr": "0.1"},
            expected="6.9796",
            actual="5.6911",
            output="epoch 0\nepoch 1\n",
            figures=[loss],
            **blamed,
        ),
        check("test_steps[large]", case="large", message="Step 4 differs.", **blamed),
        check("test_gradient", message="The gradient differs.", figures=[gradient], **blamed),
        check("test_converges", "blocked", message="Needs `train` to take right steps."),
        check("test_unseen", "failed", title="It fits data that it has not seen", hidden=True),
        mistakes=[MISTAKE],
        notes=["line 41 was skipped: `plt.show()` is not needed for grading"],
        **fields,
    )


def located():
    return failing(findings=[FINDING])


def syntax_error(line="def train(model)", column=17):
    location = Location("ex03.py", 2, line.strip(), column)
    message = verbatim("SyntaxError: expected ':'")
    return record(
        status="unreadable",
        message=verbatim(f"{location}: {message}"),
        findings=[Finding(location=location, evidence="exception", message=message)],
        sources=[Source("ex03.py", f"import torch\n{line}\n    return []\n")],
    )


def long_run(yours, parts_at):
    """10,000 epochs of `yours(epoch)`, thinned as the toolkit does, over a falling reference."""
    steps = sorted({*range(1, 21), *range(parts_at - 2, parts_at + 3), *range(1, 10_001, 33)})
    runs = [
        Series("Reference", steps, [0.01 + 9 * 0.97**step for step in steps], True),
        Series("Yours", steps, [yours(step) for step in steps]),
    ]
    figure = Curves("Loss by epoch", "epoch", "loss", runs, parts_at)
    return record(check(status="failed", message="The loss differs.", figures=[figure]))


def diverging():
    def yours(step):
        return 8.74 * 1.1 ** ((step - 1) ** 2) if step < 34 else None

    return long_run(yours, parts_at=3)


def ending_lower():
    def yours(step):
        return 0.01 + 9 * 0.97**step if step < 34 else 0.001 + 9 * 0.95**step

    return long_run(yours, parts_at=34)


def passing():
    names = ["SGD", "Momentum", "Nesterov", "Adagrad", "RMSprop", "Adadelta", "Adam", "AdamW", "L"]
    runs = [
        series(name, [5 * (0.99 - n / 90) ** step + 10 ** (-n / 2 - 1) for step in range(200)])
        for n, name in enumerate(names)
    ]
    figure = curves(*runs, title="All optimizers")
    return record(check(), check("test_compare", figures=[figure]), hidden_remain=True)


def untouched():
    return record(*(check(f"test_{n}", "todo", message="`train` is not written.") for n in "abc"))


def unreadable():
    return record(status="unreadable", message="ex03.py, line 6: expected `:`\n  def train(model)")


def hostile(text=HOSTILE):
    """A record with `text` in every string."""
    location = Location(text, 1, text, 90)
    figures = [
        Curves(text, text, text, [series(text, [1.0, None]), series(text, [1.0, 2.0], True)], 2),
        Gradients(text, [1], [1.0], [2.0], [True]),
    ]
    strings = dict.fromkeys(("title", "case", "tried", "expected", "actual", "output"), text)
    details = {"inputs": {text: text}, "location": location, "figures": figures, "mistake": text}
    return record(
        *(
            check(text, status, message=f"{text}.", **strings, **details)
            for status in ("failed", "passed", "todo", "skipped")
        ),
        **dict.fromkeys(("exercise", "title", "message", "submission", "device"), text),
        mistakes=[NamedMistake(text, text, location)],
        findings=[
            Finding(
                location=location, evidence="repair", message=text, change=text, fix=Fix(1, 1, text)
            )
        ],
        holds=[Hold("library", text, text)],
        notes=[text],
        sources=[Source(text, text)],
    )
