"""Tensors. The task is in README.md; check your answer with `grade ex00`."""

import numpy as np
import torch
from torch import Tensor


def long_zeros(rows: int, cols: int) -> Tensor:
    """A (rows, cols) tensor of int64 zeros."""
    raise NotImplementedError


def ones_as(like: Tensor, rows: int, cols: int) -> Tensor:
    """A (rows, cols) tensor of ones, with the dtype and the device of `like`."""
    raise NotImplementedError


def add_into(target: Tensor, other: Tensor) -> Tensor:
    """Add `other` to `target` in place, and return `target` itself."""
    raise NotImplementedError


def row_view(x: Tensor, i: int) -> Tensor:
    """Row `i` of `x`, sharing its memory."""
    raise NotImplementedError


def flat_copy(x: Tensor) -> Tensor:
    """The elements of `x` along one axis, sharing nothing with it."""
    raise NotImplementedError


def broadcast_shape(a: tuple[int, ...], b: tuple[int, ...]) -> tuple[int, ...]:
    """The shape that `a` and `b` broadcast to. Raises ValueError if they do not fit."""
    raise NotImplementedError


def to_numpy(x: Tensor) -> np.ndarray:
    """An array that shares its memory with `x`, which may require gradients."""
    raise NotImplementedError


def from_numpy(a: np.ndarray) -> Tensor:
    """A tensor that shares its memory with `a`."""
    raise NotImplementedError
