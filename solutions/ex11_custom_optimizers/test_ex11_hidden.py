"""Hidden checks for ex11."""

import copy

import pytest
import torch
from test_ex11 import (
    assert_same_moves,
    build,
    parameters_at,
    random_run,
    random_settings,
    stepping,
    take_steps,
)

each_class = pytest.mark.parametrize("name", ["Momentum", "RMSprop", "Adam"])


@pytest.mark.points(0.6)
@each_class
def test_long_run(student, reference, rng, name):
    """A long run is right for tensors of any shape, with zero and missing gradients on the way."""
    shapes = {"scalar": (), "twin": (3, 2), "other twin": (3, 2), "kernel": (2, 1, 4)}
    start, *gradients = (
        {part: rng.nonzero(*shape) for part, shape in shapes.items()} for _ in range(26)
    )
    gradients[0]["kernel"][0] = 0
    gradients[3]["twin"].zero_()
    gradients[5].clear()
    del gradients[8]["twin"]
    settings = random_settings(rng, name)
    assert_same_moves(student, reference, stepping, name, settings, start, gradients)


@pytest.mark.points(0.6)
@each_class
def test_resume_groups(student, reference, rng, name):
    """A checkpoint brings back every group's settings, and a parameter that joins late is right."""

    def resuming(code, name, settings, start, gradients, for_weight):
        def grouped(params, own):
            groups = [{"params": [params["weight"]], **own}, {"params": [params["bias"]]}]
            return build(code, name, groups, settings)

        params = parameters_at(start)
        saved = grouped(params, for_weight)
        moves = take_steps(saved, params, gradients[:3])
        copies = parameters_at(params)
        optimizer = grouped(copies, {})
        optimizer.load_state_dict(copy.deepcopy(saved.state_dict()))
        return moves | take_steps(optimizer, copies, gradients[3:], first=4)

    run = *_, gradients = random_run(rng, name, steps=6)
    for given in gradients[:3]:
        del given["bias"]
    for_weight = random_settings(rng, name) | ({} if name == "Momentum" else {"eps": 0.5})
    assert_same_moves(student, reference, resuming, *run, for_weight)


@pytest.mark.points(0.3)
@each_class
def test_float64(student, reference, rng, device, name):
    """The state is kept in the parameter's dtype."""
    _, settings, start, gradients = random_run(rng, name)
    # Beyond the range of float32, on a device that has float64.
    scale = 1.0 if device == "mps" else 1e40
    if name == "Momentum":
        settings["lr"] /= scale
    start = {part: value.to(torch.float64) for part, value in start.items()}
    gradients = [{part: scale * g.double() for part, g in given.items()} for given in gradients]
    assert_same_moves(student, reference, stepping, name, settings, start, gradients)
