import torch
from pytest import approx
from support import reference


def line(*xs):
    x = torch.tensor(xs).reshape(-1, 1).float()
    return x, 2 * x + 1


def test_line_data():
    code = reference("ex03")
    weight, bias, losses = code.train_batched(*line(2, 5, 6, 7, 8), *line(12, 1))
    assert losses[:2] == approx([47.8, 3.56717], abs=1e-5)
    assert len(losses) == 1103
    assert (weight.item(), bias.item()) == approx((2.00996, 0.93690), abs=1e-5)
    assert code.evaluate(*line(12, 1), weight, bias) == approx(0.990015, abs=1e-6)
    assert code.evaluate(*line(9, 13), weight, bias) == approx(0.998073, abs=1e-6)
