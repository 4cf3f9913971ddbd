import torch
from pytest import approx
from support import reference


def trained(epochs):
    """The start, the end and both histories of the worked example."""
    code = reference("ex09")
    x = torch.arange(0, 1, 0.02)
    y = 0.7 * x + 0.3
    torch.manual_seed(666)
    model = code.LinearRegressionModel()
    start = [p.item() for p in model.parameters()]
    histories = code.train(model, x[:40], y[:40], x[40:], y[40:], 0.1, epochs)
    return start, [p.item() for p in model.parameters()], *histories


def test_a_hundred_epochs_are_far_from_converged():
    start, end, train_losses, test_losses = trained(100)
    assert start == approx([-2.1188, 0.0635], abs=1e-4)
    assert (train_losses[0], test_losses[0]) == approx((1.335804, 2.610490), abs=1e-5)
    assert end == approx([-0.0539, 0.6135], abs=1e-4)


def test_three_hundred_epochs_fit_the_test_rows():
    assert trained(300)[3][-1] == approx(0.003, abs=5e-4)
