import torch
from pytest import approx
from support import reference


def test_the_loss_is_near_the_noise_floor_from_the_third_epoch():
    code = reference("ex08")
    with torch.random.fork_rng():
        torch.manual_seed(0)
        w, b, losses = code.train(*code.synthetic_data(torch.tensor([2, -3.4]), 4.2, 1000))
    assert losses[2:] == approx([5e-5] * 3, rel=0.15)
    assert [*w.flatten().tolist(), b.item()] == approx([2, -3.4, 4.2], abs=2e-3)


def test_the_worked_step():
    code = reference("ex08")
    w, b = torch.zeros(1, 1, requires_grad=True), torch.zeros(1, requires_grad=True)
    x, y = torch.tensor([[1.0], [2]]), torch.tensor([3.0, 5])
    losses = code.squared_loss(code.linreg(x, w, b), y)
    losses.sum().backward()
    assert losses.flatten().tolist() == [4.5, 12.5]
    assert (w.grad.item(), b.grad.item()) == (-13, -8)
    code.sgd([w, b], 0.1, 2)
    assert (w.item(), b.item()) == approx((0.65, 0.4))
