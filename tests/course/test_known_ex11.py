import pytest
import torch
from pytest import approx
from support import job, reference, reference_source

TORCH = {
    "Momentum": lambda params, lr, momentum=0.9: torch.optim.SGD(params, lr, momentum),
    "RMSprop": torch.optim.RMSprop,
    "Adam": torch.optim.Adam,
}


def path(kind, start, gradients, *settings):
    p = torch.nn.Parameter(start.clone())
    optimizer, places = kind([p], *settings), []
    for gradient in gradients:
        p.grad = gradient
        optimizer.step()
        places.append(p.detach().clone())
    return torch.stack(places)


@pytest.mark.parametrize(
    ("name", "places"),
    [("Momentum", [0.8, 0.52]), ("RMSprop", [0, -0.44901]), ("Adam", [0.9, 0.80678])],
)
def test_worked_example(name, places):
    kind = getattr(reference("ex11"), name)
    assert path(kind, torch.tensor(1.0), torch.tensor([2.0, 1.0]), 0.1).tolist() == approx(
        places, abs=1e-5
    )


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *((name, ()) for name in TORCH),
        ("Momentum", (0.6,)),
        ("RMSprop", (0.8, 0.3)),
        ("Adam", ((0.7, 0.8), 0.3)),
    ],
)
def test_the_reference_follows_torch(name, settings):
    generator = torch.Generator().manual_seed(0)
    start, *gradients = torch.randn(31, 3, 2, generator=generator, dtype=torch.float64)
    gradients[0] = gradients[7] = None
    ours, theirs = (
        path(kind, start, gradients, 0.1, *settings)
        for kind in (getattr(reference("ex11"), name), TORCH[name])
    )
    torch.testing.assert_close(ours, theirs, rtol=1e-10, atol=1e-12)


def test_borrowing_from_torch_costs_that_class_only(pool):
    source = reference_source("ex11") + "\n\nclass Adam(torch.optim.AdamW):\n    borrowed = True\n"
    record = pool.grade(job("ex11", source))
    lost = [check for check in record.checks if check.status != "passed"]
    assert "torch.optim.AdamW" in lost[0].message
    assert lost == [check for check in record.checks if "adam" in check.id.lower()]
