"""Seeded random inputs: the `rng` fixture."""

import hashlib

import numpy as np
import torch
from numpy.typing import NDArray


def derive_seed(*parts: object) -> bytes:
    """One-way, so that nothing a worker sees leads back to the seed of a class."""
    return hashlib.sha256(repr(parts).encode()).digest()


class Inputs:
    """Each check has a stream of its own, so adding or skipping one changes no other."""

    def __init__(self, seed: bytes) -> None:
        # Unlike torch's generators, RandomState gives the same numbers in every version.
        self._random = np.random.RandomState(np.random.PCG64(int.from_bytes(seed)))

    def sizes(self, count: int, low: int = 2, high: int = 9) -> list[int]:
        """Distinct sizes from low to high inclusive, so that swapped axes show."""
        return [int(n) for n in self._random.choice(np.arange(low, high + 1), count, replace=False)]

    def integer(self, low: int, high: int) -> int:
        """From low to high inclusive."""
        return int(self._random.randint(low, high + 1, dtype=np.int64))

    def number(self, low: float, high: float) -> float:
        """Uniform, and rounded to four significant digits so that it reads well in feedback."""
        return float(f"{self._random.uniform(low, high):.4g}")

    def permutation(self, count: int) -> torch.Tensor:
        return torch.tensor(self._random.permutation(count), dtype=torch.int64)

    def tensor(self, *shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
        """Standard normal values."""
        return torch.tensor(self._random.standard_normal(shape), dtype=dtype)

    def array(self, *shape: int) -> NDArray[np.float64]:
        """Standard normal values, for exercises in NumPy."""
        return self._random.standard_normal(shape)

    def uniform(
        self, *shape: int, low: float = 0, high: float = 1, dtype: torch.dtype = torch.float32
    ) -> torch.Tensor:
        return torch.tensor(self._random.uniform(low, high, shape), dtype=dtype)

    def nonzero(self, *shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
        """Values 0.5 to 2 away from zero. Both signs occur whenever there are two values."""
        values = self._random.uniform(0.5, 2, shape)
        signs = 1 - 2 * (self._random.permutation(values.size) % 2)
        return torch.tensor(values * signs.reshape(shape), dtype=dtype)
