"""`assert_training`: right loops in several styles, and the clause that each wrong one breaks."""

import copy
from functools import partial

import pytest
import torch
from in_process import InProcess, rng_of
from torch import nn

from grader import assert_score, assert_training
from grader.checking.failure import CheckFailed
from grader.checking.toolkit.contract import CLAUSES
from grader.core.errors import AuthorError


def fit(model, x, y, val_x, val_y, lr, epochs, flaw=""):
    if flaw == "copy":
        model = copy.deepcopy(model)
    optimizer = torch.optim.SGD(model.parameters(), 0.05 if flaw == "rate" else lr)
    losses, val_losses = [], []
    for _ in range({"epochs": 10, "one more": epochs + 1}.get(flaw, epochs)):
        if flaw != "mode":
            model.train()
        errors = (model(x) - y).square()
        loss = errors.sum() if flaw == "sum" else errors.mean()
        if flaw != "accumulates":
            optimizer.zero_grad()
        (-loss if flaw == "ascends" else loss).backward()
        if flaw != "no step":
            optimizer.step()
        losses.append(loss.item())
        model.train(flaw == "scored in training")
        with torch.set_grad_enabled(flaw == "graph"):
            val_losses.append((model(val_x) - val_y).square().mean().item())
    if flaw == "inputs":
        x -= 1
    if flaw == "dtype":
        model.float()
    return {"loss": losses, "validation loss": val_losses}


def fit_by_hand(model, x, y, val_x, val_y, lr, epochs):
    losses, val_losses = [], []
    for _ in range(epochs):
        rows = torch.randperm(len(x))
        with torch.no_grad():
            losses.append(nn.functional.mse_loss(model.train()(x), y))
        loss = (model.forward(x[rows]) - y[rows]).norm() ** 2 / len(x)
        parameters = list(model.parameters())
        for p, gradient in zip(parameters, torch.autograd.grad(loss, parameters), strict=True):
            p.data -= lr * gradient
        with torch.inference_mode():
            val_losses.append(float(nn.functional.mse_loss(model.eval()(val_x), val_y)))
    return {"validation loss": val_losses, "loss": torch.stack(losses)}


def fit_without_autograd(model, x, y, val_x, val_y, lr, epochs, training=True):
    """For one linear layer."""
    losses, val_losses = [], []
    with torch.no_grad():
        for _ in range(epochs):
            errors = model.train(training)(x) - y
            losses.append(errors.square().mean())
            model.weight -= lr * 2 * errors.T @ x / len(x)
            model.bias -= lr * 2 * errors.mean()
            val_losses.append((model.eval()(val_x) - val_y).square().mean())
    return {"loss": losses, "validation loss": val_losses}


def line(x, y, val_x, val_y):
    return nn.Linear(3, 1)


def network(x, y, val_x, val_y):
    return nn.Sequential(nn.Linear(x.shape[1], 4), nn.Tanh(), nn.Linear(4, 1))


def compare(answer, seed=0, model=network, **options):
    rng = rng_of(seed)
    data = rng.tensor(9, 3), 2 + rng.tensor(9, 1), rng.tensor(5, 3), rng.tensor(5, 1)
    student, reference = InProcess(fit=answer), InProcess(fit=fit)
    assert_training(student, reference, rng, "fit", *data, model=model, **options)
    return reference


def test_a_loop_in_another_style_passes():
    for seed in range(5):
        compare(fit_by_hand, seed, only=CLAUSES)
    assert compare(fit).questions == compare(fit_by_hand).questions


@pytest.mark.parametrize(
    ("flaw", "clause", "told", "named"),
    [
        ("epochs", "epochs", "10 epochs whether it was asked for 2 or 3", "epochs"),
        ("one more", "first loss", "should have 2 entries, but has 3", ""),
        ("sum", "first loss", "The first loss .* times 9", ""),
        ("ascends", "first step", "The first step of `0.weight` .* opposite sign", ""),
        ("no step", "first step", "did not move", ""),
        ("copy", "first step", "Is a copy", ""),
        ("rate", "rate", "same at half the learning rate", "rate"),
        ("accumulates", "later steps", "The loss at epoch 3", ""),
        ("mode", "mode", "3 of 3 training passes", "mode"),
        ("scored in training", "held-out mode", "scored in training mode", "held-out mode"),
        ("dtype", "dtype", "should have dtype float64", ""),
        ("inputs", "inputs", "changed its data", "inputs"),
    ],
)
def test_a_wrong_loop_fails_its_clause_and_the_whole(flaw, clause, told, named):
    names = {each: each for each in CLAUSES}
    with pytest.raises(CheckFailed, match=told) as caught:
        compare(partial(fit, flaw=flaw), only=clause, mistakes=names)
    assert caught.value.symptom.named == named
    with pytest.raises(CheckFailed):
        compare(partial(fit, flaw=flaw), seed=1)


def test_a_loop_may_derive_its_own_gradients():
    compare(fit_without_autograd, model=line, only=CLAUSES)
    with pytest.raises(CheckFailed, match="in evaluation mode"):
        compare(partial(fit_without_autograd, training=False), model=line)


def test_a_standstill_is_explained():
    with pytest.raises(CheckFailed) as caught:
        compare(partial(fit, flaw="no step"))
    assert caught.value.actual == "`backward` ran, but no update used the gradients"


def test_a_needless_graph_costs_only_where_the_check_asks():
    compare(partial(fit, flaw="graph"))
    with pytest.raises(CheckFailed, match="built a graph"):
        compare(partial(fit, flaw="graph"), only="held-out graph")
    with pytest.raises(AuthorError, match="no clause `graph`"):
        compare(fit, only="graph")
    with pytest.raises(AuthorError, match="function of the data"):
        compare(fit, model=nn.Linear(3, 1))


def descend(x, y, rate, steps, bias_rate=1):
    weight, bias, losses = x.new_ones(x.shape[1], 1), 0.0, []
    for _ in range(steps):
        errors = x @ weight + bias - y
        losses.append(errors.square().mean().item())
        weight -= rate * 2 * x.T @ errors / len(x)
        bias -= bias_rate * rate * 2 * errors.mean().item()
    return weight, bias, losses


def test_a_loop_with_its_own_parameters_and_signature():
    def adapter(code, x, y, lr, epochs):
        weight, bias, losses = code.train(x, y, rate=lr, steps=epochs)
        return losses, {"weight": weight, "bias": bias}

    def compare_with(answer):
        rng = rng_of(0)
        student, reference = InProcess(train=answer), InProcess(train=descend)
        data = rng.tensor(7, 2), 3 + rng.tensor(7, 1)
        assert_training(student, reference, rng, "train", *data, call=adapter)

    compare_with(descend)
    with pytest.raises(CheckFailed, match=r"first step of `bias` .* half as large"):
        compare_with(partial(descend, bias_rate=0.5))


@pytest.mark.parametrize(("earned", "credit"), [(3, 0.75), (-1, 0), (float("nan"), 0)])
def test_a_score_keeps_its_share(earned, credit):
    assert_score(4, 4)
    with pytest.raises(CheckFailed) as caught:
        assert_score(earned, 4)
    assert caught.value.credit == credit
