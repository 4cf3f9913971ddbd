import torch
from pytest import approx
from support import job, reference, reference_source

from grader.core.record import Curves

X = torch.tensor([[1.0], [2.0], [3.0]])


def seeded_model():
    torch.manual_seed(0)
    return torch.nn.Linear(1, 1)


def test_hundredth_losses():
    code = reference("ex07")
    curves = code.compare(seeded_model(), X, 2 * X, code.NAMES, 0.01, 100)
    assert [losses[0] for losses in curves.values()] == approx([44.4] * 8, abs=0.05)
    assert code.best(curves) in ("LBFGS", "Rprop")
    last = {name: losses[99] for name, losses in curves.items()}
    assert last.pop("LBFGS") < 1e-7
    assert last.pop("Rprop") < 1e-7
    known = {
        "SGD": 0.14524,
        "Adagrad": 32.615,
        "Adam": 5.9740,
        "Adamax": 8.1015,
        "ASGD": 0.14525,
        "RMSprop": 1.2735,
    }
    assert last == approx(known, rel=5e-5)


def test_prediction_after_a_thousand_epochs():
    model = seeded_model()
    reference("ex07").train_with("SGD", model, X, 2 * X, 0.01, 1000)
    assert model(torch.tensor([4.0])).item() == approx(7.999, abs=5e-4)


def test_a_right_answer_gets_one_chart_of_all_optimizers(pool):
    record = pool.grade(job("ex07", reference_source("ex07")))
    assert record.all_passed
    (chart,) = (figure for check in record.checks for figure in check.figures)
    assert isinstance(chart, Curves)
    assert [series.label for series in chart.series] == reference("ex07").NAMES
