import torch
from pytest import approx
from support import reference
from torch import nn


def test_the_worked_example_weighs_batches_by_their_rows():
    code = reference("ex06")
    labels = torch.tensor([4.0, 4, 2, 2, 9]).sqrt()
    loader = code.make_loader(torch.zeros(5, 1), labels, 2, False)
    model = nn.Linear(1, 1, bias=False)
    assert [len(y) for _, y in loader] == [2, 2, 1]
    assert code.train_epoch(model, loader, torch.optim.SGD(model.parameters(), 0.1)) == approx(4.2)
