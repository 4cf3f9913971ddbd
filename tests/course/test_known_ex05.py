import torch
from pytest import approx
from support import reference


def test_linear_model_repeats_the_losses_of_ex03():
    code = reference("ex05")
    x, val_x = torch.tensor([[2.0], [5], [6], [7], [8]]), torch.tensor([[12.0], [1]])
    wanted = reference("ex03").train_batched(x, 2 * x + 1, val_x, 2 * val_x + 1)[2]
    losses = code.fit(code.LinearModel(1), x, 2 * x + 1, 0.01, len(wanted))
    assert losses[:2] == approx([47.8, 3.56717], abs=1e-5)
    assert losses == approx(wanted, rel=1e-4)
