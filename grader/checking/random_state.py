"""The random generators of the judge, which a check may seed and draw from."""

import contextlib
import pickle
import random
from collections.abc import Callable
from unittest import mock

import numpy as np
import torch

_SEEDERS = ((random, "seed"), (np.random, "seed"), (torch, "manual_seed"))


def reset_generators(seed: bytes) -> None:
    """Start a check alike for every submission, whatever earlier checks left behind."""
    number = int.from_bytes(seed[:4])
    random.seed(number)
    np.random.seed(number)
    torch.default_generator.manual_seed(number)
    torch.set_grad_enabled(True)
    torch.set_default_dtype(torch.float32)


class RandomStates:
    """Tells a worker the generators' state whenever the check has seeded them or drawn from them.

    Nothing is taken back: a worker could then choose the check's next random inputs.
    """

    def __init__(self) -> None:
        self._seeders: list[mock.Mock] = []
        self._last_sent: dict[object, tuple[int, bytes]] = {}

    def watch(self) -> Callable[[], None]:
        """Count the seedings, since the same seed twice must reach the worker twice.

        Returns the function that ends the watch.
        """
        self._last_sent.clear()
        patches = contextlib.ExitStack()
        self._seeders = [
            patches.enter_context(mock.patch.object(module, name, wraps=getattr(module, name)))
            for module, name in _SEEDERS
        ]
        return patches.close

    def news_for(self, receiver: object) -> bytes:
        of_torch = torch.initial_seed(), torch.get_rng_state().numpy()
        state = pickle.dumps((random.getstate(), np.random.get_state(), *of_torch))
        now = sum(seeder.call_count for seeder in self._seeders), state
        if self._last_sent.get(receiver) == now:
            return b""
        self._last_sent[receiver] = now
        return state
