import torch
from pytest import approx
from support import reference


def line(*xs):
    return [(float(x), 2.0 * x + 1) for x in xs]


def accuracy(w, b, pairs):
    return 1 - sum(abs(w * x + b - y) / y for x, y in pairs) / len(pairs)


def test_first_step():
    code = reference("ex02")
    gradients = code.gradients(1.0, 0.0, 2.0, 5.0)
    assert gradients == (-12, -6)
    params = torch.tensor([1.0, 0.0], requires_grad=True)
    params.grad = torch.tensor(gradients)
    code.sgd_step([params], 0.01)
    assert params.tolist() == approx([1.12, 0.06])


def test_line_data():
    w, b, epochs = reference("ex02").train_per_sample(line(2, 5, 6, 7, 8), line(12, 1))
    assert epochs == 202
    assert accuracy(w, b, line(12, 1)) == approx(0.990003, abs=1e-6)
    assert accuracy(w, b, line(9, 13)) == approx(0.999208, abs=1e-6)
