"""Makes the worker a place in which students' scripts run as they do at home, and repeatably."""

import builtins
import copy
import multiprocessing.synchronize
import os
import pdb
import random
import sys
import threading
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy.random  # NumPy would leave this to each worker
import torch
from torch.utils.data import DataLoader

_entropy = random.Random()  # for generators that the code makes without a seed


class ProcessSettings(NamedTuple):
    """What top-level code can set for every call, and calls must not pass on to each other."""

    working_folder: str
    gradient_mode: bool
    default_dtype: torch.dtype
    default_device: torch.device
    anomaly_detection: bool

    @classmethod
    def current(cls) -> Self:
        return cls(
            os.getcwd(),
            torch.is_grad_enabled(),
            torch.get_default_dtype(),
            torch.get_default_device(),
            torch.is_anomaly_enabled(),
        )

    def apply(self) -> None:
        os.chdir(self.working_folder)
        torch.set_grad_enabled(self.gradient_mode)
        torch.set_default_dtype(self.default_dtype)
        torch.set_anomaly_enabled(self.anomaly_detection, True)
        if torch.get_default_device() != self.default_device:
            torch.set_default_device(self.default_device)

    def differences(self, other: Self) -> list[str]:
        pairs = zip(self._fields, self, other, strict=True)
        return [name for name, ours, theirs in pairs if ours != theirs]


def seed_everything(seed: int, device: torch.device) -> None:
    random.seed(seed)
    numpy.random.seed(seed)
    _entropy.seed(seed + 1)
    if device.type == "cpu":
        torch.default_generator.manual_seed(seed)  # a tenth of the cost of seeding them all
    else:
        torch.manual_seed(seed)


def random_states() -> tuple[object, ...]:
    """Differs from an earlier result if anything has drawn from a global generator since."""
    _, keys, *position = numpy.random.get_state()
    from_torch = torch.get_rng_state().numpy().tobytes()
    return random.getstate(), numpy.asarray(keys).tobytes(), position, from_torch


def prepare_process() -> None:
    _load_data_in_this_process()
    _seed_new_generators()
    # A notebook imports `check`, perhaps with a star. The rest of the package is out of reach.
    vars(sys.modules["grader"]).update(check=_do_nothing, __all__=["check"])
    vars(builtins)["display"] = _do_nothing  # Jupyter has it without an import
    # There is no other process to lock out, and the sandbox has no shared memory. ThreadPool asks.
    locks: Any = multiprocessing.synchronize
    locks.Lock = lambda ctx: threading.Lock()
    locks.RLock = lambda ctx: threading.RLock()


def ignore_breakpoints() -> None:
    """Nobody is there to answer a debugger."""
    sys.breakpointhook = pdb.set_trace = _do_nothing


def _do_nothing(*args: object, **kwargs: object) -> None:
    return None


def _seed_new_generators() -> None:
    """`default_rng()` and `Random()` would draw on the system, so that no two records agreed."""
    bit_generator: Any = numpy.random.bit_generator
    bit_generator.randbits = _entropy.getrandbits
    seed = random.Random.seed

    def seed_repeatably(generator: random.Random, a: Any = None, version: int = 2) -> None:
        seed(generator, _entropy.getrandbits(128) if a is None else a, version)

    random.Random.seed = seed_repeatably  # type: ignore[method-assign, assignment]
    random.seed = random._inst.seed


def _load_data_in_this_process() -> None:
    """A worker may start no process, so `num_workers` is honoured in name only."""
    iterate: Callable[[Any], Any] = DataLoader.__iter__

    def iterate_here(loader: Any) -> Any:
        if loader.num_workers:
            loader = copy.copy(loader)
            vars(loader).update(num_workers=0, timeout=0)
        return iterate(loader)

    DataLoader.__iter__ = iterate_here  # type: ignore[method-assign]
